package view

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"slices"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/session"

	"egg-checkpoint/internal/summary"
	"egg-checkpoint/internal/text"
)

// transcriptBudget keeps a page under 10 MB, which mail and chat programs accept.
const transcriptBudget = 8_000_000

// entry is a conversation's entry as page.js reads it.
type entry struct {
	Number  int                `json:"number"`
	Role    string             `json:"role,omitzero"`
	Tool    string             `json:"tool,omitzero"`
	Subject string             `json:"subject,omitzero"`
	Outcome checkpoint.Outcome `json:"outcome,omitzero"`
	Text    string             `json:"text,omitzero"`
}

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

func (c cut) apply(entries []session.Entry) []entry {
	kept := make([]entry, 0, len(entries))
	for _, e := range entries {
		shown := entry{Number: e.Number, Tool: shareable(e.Tool), Outcome: e.Outcome}
		switch {
		case e.Role != session.RoleTool:
			shown.Role, shown.Text = shareable(e.Role), clip(e.Text, c.message)
		case e.Outcome != "":
			shown.Subject, shown.Text = clip(e.Subject, c.message), clip(e.Text, c.message)
			if len(e.Text) > c.output {
				shown.Text = clip(cmp.Or(e.Excerpt, e.Text), c.message)
			}
		case c.subject == 0:
			continue
		default:
			shown.Subject, shown.Text = clip(e.Subject, c.subject), clip(e.Text, c.output)
		}
		kept = append(kept, shown)
	}
	return kept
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

// transcripts holds each run's entries as JSON, by the id of its last checkpoint.
type transcripts map[string]json.RawMessage

// fitTranscripts keeps as much of the runs' transcripts as fits in budget bytes, and says what it left out.
// If the least of each is too much, the oldest runs have none.
func fitTranscripts(runs []summary.Run, budget int) (fitted transcripts, leftOut string, err error) {
	dropped := 0
	for _, c := range cuts {
		fitted, dropped, err = c.newestWithin(runs, budget)
		leftOut = c.leftOut
		if err != nil || dropped == 0 {
			return fitted, leftOut, err
		}
	}
	return fitted, fmt.Sprintf("%s; the transcripts of the oldest %s are left out", leftOut, text.Plural(dropped, "run")), nil
}

// newestWithin goes back from the newest run until the budget is spent, and counts the runs that it did not reach.
func (c cut) newestWithin(runs []summary.Run, budget int) (fitted transcripts, dropped int, err error) {
	fitted = transcripts{}
	for i, run := range slices.Backward(runs) {
		encoded, err := json.Marshal(c.apply(transcriptOf(&run)))
		if err != nil {
			return nil, 0, err
		}
		budget -= len(encoded)
		if budget < 0 {
			return fitted, i + 1, nil
		}
		fitted[run.LastID] = encoded
	}
	return fitted, 0, nil
}

func transcriptOf(run *summary.Run) []session.Entry {
	for _, row := range slices.Backward(run.Rows) {
		if row.Transcript != nil {
			return row.Transcript
		}
	}
	return nil
}
