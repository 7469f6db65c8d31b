// Package view lays out answers: for a terminal, for a spreadsheet, and as one self-contained HTML page.
package view

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/output"
)

// shortID has enough digits to be unique in practice, and `show` lists the candidates if it is not.
func shortID(id string) string { return id[:min(len(id), len("ckpt-")+8)] }

func shortSHA(sha checkpoint.Label) string { return fmt.Sprintf("%.7s", string(sha)) }

// id is whole in a pipe, because an agent will pass it on.
func id(page *output.Page, id string) output.Span {
	if page.Width > 0 {
		id = shortID(id)
	}
	return output.In(output.Cyan, id)
}

// when is one word with its zone in a pipe, and short in a terminal.
func when(page *output.Page, t checkpoint.Time, zone *time.Location) string {
	if page.Width > 0 {
		return t.In(zone).Format("2006-01-02 15:04")
	}
	return t.In(zone).Format(time.RFC3339)
}

// outcome is how the session ended, or else the commit that was made.
func outcome(h *checkpoint.Header) output.Span {
	switch {
	case h.Status != "":
		return status(string(h.Status))
	case h.CommitSHA != "":
		return output.S(shortSHA(h.CommitSHA))
	}
	return output.S(h.Trigger)
}

func status(name string) output.Span {
	styles := map[string]output.Style{
		checkpoint.StatusCompleted: output.Green, checkpoint.StatusFailed: output.Red, checkpoint.StatusExpired: output.Yellow,
	}
	return output.In(styles[name], name)
}

// work names what a checkpoint was for, as briefly as its labels allow.
func work(h *checkpoint.Header) string {
	switch {
	case h.Pipeline != "":
		return string(h.Pipeline)
	case h.Issue != 0:
		return "#" + h.Issue.String()
	}
	return string(h.Branch)
}

// rough spells a count in at most five characters.
func rough(n int64) string {
	for _, unit := range []struct {
		size   float64
		suffix string
	}{{1e9, "B"}, {1e6, "M"}, {1e3, "k"}} {
		if scaled := float64(n) / unit.size; scaled >= 99.95 {
			return fmt.Sprintf("%.0f%s", scaled, unit.suffix)
		} else if scaled >= 0.9995 {
			return fmt.Sprintf("%.1f%s", scaled, unit.suffix)
		}
	}
	return strconv.FormatInt(n, 10)
}

// join lists the parts that are not empty.
func join(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ", ")
}

// labelled is label and value, or "" without a value.
func labelled(label, value string) string {
	if value == "" {
		return ""
	}
	return label + value
}

func dim(text string) output.Span { return output.In(output.Dim, text) }

// knownRole is "" for the role of a session that has none.
func knownRole(role string) string {
	if role == checkpoint.UnknownAgent {
		return ""
	}
	return role
}
