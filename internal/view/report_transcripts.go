package view

import (
	"cmp"
	"fmt"
	"html/template"
	"math"
	"slices"
	"strings"

	"egg-checkpoint/internal/session"
	"egg-checkpoint/internal/summary"
	"egg-checkpoint/internal/text"
)

// cut says how many characters are kept of each kind of text. A call that did not pass is kept like a message.
type cut struct {
	message, subject, output int
	// leftOut tells the reader, and is "" if nothing is.
	leftOut string
}

// cuts go from the whole to the least. What people and agents said is given up last.
var cuts = []cut{
	{math.MaxInt, math.MaxInt, math.MaxInt, ""},
	{20_000, 1_000, 1_000, "tools' output is cut at 1,000 characters, and messages at 20,000"},
	{8_000, 300, 200, "tools' output is cut at 200 characters, and messages at 8,000"},
	{4_000, 160, 0, "the output of tool calls that passed is left out, and messages are cut at 4,000 characters"},
	{2_000, 0, 0, "tool calls that passed are left out, and messages are cut at 2,000 characters"},
}

// escape makes stored text safe between tags, where quotes may stay as they are.
var escape = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace

// apply writes the items of a list by hand, since the template would take seconds for so many.
func (c cut) apply(entries []session.Entry) template.HTML {
	var items strings.Builder
	for _, e := range entries {
		name, kind, subject, said := e.Tool, "call", clip(e.Subject, c.subject), ""
		switch {
		case e.Role != session.RoleTool:
			name, kind, said = e.Role, "message", clip(e.Text, c.message)
		case e.Outcome != "":
			if len(e.Text) > c.output {
				e.Text = cmp.Or(e.Excerpt, e.Text)
			}
			name, kind = e.Tool+", "+strings.ReplaceAll(string(e.Outcome), "_", " "), "stopped"
			subject, said = clip(e.Subject, c.message), clip(e.Text, c.message)
		case c.subject == 0:
			continue
		default:
			said = clip(e.Text, c.output)
		}
		fmt.Fprintf(&items, `<li value=%d class=%s><b>%s</b>`, e.Number, kind, escape(shareable(name)))
		if subject != "" {
			items.WriteString(" <code>" + escape(subject) + "</code>")
		}
		if said != "" {
			items.WriteString("<pre>" + escape(said) + "</pre>")
		}
	}
	return template.HTML(items.String())
}

func clip(content string, limit int) string {
	switch {
	case limit == 0:
		return ""
	case len(content) > limit:
		content = text.Clip(content, limit)
	}
	return shareable(content)
}

// fitTranscripts keeps as much of the runs' transcripts as fits in budget bytes, and says what it left out.
// If the least of each is too much, the oldest runs have none. They are keyed by the id of their run's last checkpoint.
func fitTranscripts(runs []summary.Run, budget int) (fitted map[string]template.HTML, leftOut string) {
	dropped := 0
	for _, c := range cuts {
		fitted, dropped = c.newestWithin(runs, budget)
		if leftOut = c.leftOut; dropped == 0 {
			return fitted, leftOut
		}
	}
	return fitted, fmt.Sprintf("%s; the transcripts of the oldest %s are left out", leftOut, text.Plural(dropped, "session"))
}

// newestWithin goes back from the newest run until the budget is spent, and counts the runs that it did not reach.
func (c cut) newestWithin(runs []summary.Run, budget int) (fitted map[string]template.HTML, dropped int) {
	fitted = map[string]template.HTML{}
	for i, run := range slices.Backward(runs) {
		items := c.apply(transcriptOf(&run))
		if budget -= len(items); budget < 0 {
			return fitted, i + 1
		}
		fitted[run.LastID] = items
	}
	return fitted, 0
}

func transcriptOf(run *summary.Run) []session.Entry {
	for _, row := range slices.Backward(run.Rows) {
		if row.Transcript != nil {
			return row.Transcript
		}
	}
	return nil
}
