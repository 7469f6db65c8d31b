package view

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/session"
	"egg-checkpoint/internal/summary"
	"egg-checkpoint/output"
)

// Transcript puts each entry under a line that says who spoke, and when.
func Transcript(selected session.EntryPage, zone *time.Location) output.Document[session.EntryPage] {
	return output.Document[session.EntryPage]{
		Value: selected,
		Records: func() [][]string {
			records := [][]string{{"number", "role", "timestamp", "tool", "subject", "failed", "text"}}
			for _, e := range selected.Entries {
				records = append(records, []string{
					strconv.Itoa(e.Number), e.Role, e.At.String(), e.Tool, e.Subject, strconv.FormatBool(e.Failed), e.Text,
				})
			}
			return records
		},
		Text: func(page *output.Page) {
			for _, entry := range selected.Entries {
				transcriptEntry(page, entry, zone)
			}
		},
	}
}

func transcriptEntry(page *output.Page, entry session.Entry, zone *time.Location) {
	who, style := entry.Role, output.Bold
	if entry.Role == session.RoleTool {
		who, style = entry.Tool, output.Cyan
	}
	switch {
	case entry.Failed:
		who, style = who+" FAILED", output.Red
	case entry.Outcome.ByPerson():
		who, style = who+" "+string(entry.Outcome)+" by the person", output.Yellow
	case entry.Outcome == checkpoint.NotRun:
		who, style = who+" not run", output.Dim
	}
	at := ""
	if entry.At != 0 {
		at = entry.At.In(zone).Format(time.TimeOnly) + " "
	}
	page.Field(output.In(style, fmt.Sprintf("%3d %s%s  ", entry.Number, at, output.Truncate(output.Safe(who), 60))), output.S(entry.Subject))
	if entry.Text != "" {
		page.Quote("    ", entry.Text)
	}
	lost := slices.ContainsFunc(strings.Split(entry.Excerpt, "\n"), func(line string) bool {
		return !strings.HasPrefix(line, "… and ") && !strings.Contains(entry.Text, strings.TrimSuffix(line, "…"))
	})
	if lost {
		page.Line(dim("    The telling lines of the whole output:"))
		page.Quote("    ", entry.Excerpt)
	}
}

// Brief is its Markdown as it stands, since wrapping it would break its bound.
func Brief(b summary.Brief) output.Document[summary.Brief] {
	return output.Document[summary.Brief]{
		Value:   b,
		Records: func() [][]string { return [][]string{{"markdown"}, {b.Markdown}} },
		Text:    func(page *output.Page) { page.Unwrapped(b.Markdown) },
	}
}
