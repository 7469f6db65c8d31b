package session

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/text"
)

// anchor is an agent's own note of where it stands. Anchors are free-form, so
// each field is read on its own and one of another shape is passed over.
type anchor struct {
	Task      anchorNote  `json:"task"`
	Progress  anchorNotes `json:"progress"`
	Decisions anchorNotes `json:"decisions"`
	Errors    anchorNotes `json:"errors_encountered"`
}

// anchorNote is a string, or an object whose text is under one of the usual keys.
type anchorNote struct {
	text    string
	settled bool
}

type anchorNotes []anchorNote

func (n *anchorNotes) UnmarshalJSON(data []byte) error {
	*n = oneOrMany[anchorNote](data)
	return nil
}

func oneOrMany[T any](data []byte) []T {
	var items []T
	data = bytes.TrimSpace(data)
	if !bytes.HasPrefix(data, []byte("[")) {
		data = slices.Concat([]byte("["), data, []byte("]"))
	}
	// The standard library keeps what fits when part of a value does not.
	_ = json.Unmarshal(data, &items)
	return items
}

func (n *anchorNote) UnmarshalJSON(data []byte) error {
	if json.Unmarshal(data, &n.text) == nil || !bytes.HasPrefix(data, []byte("{")) {
		return nil
	}
	var known struct {
		Description, Decision, Error, Step, Message, Text, Summary string
		Reason, Rationale, Resolution, State, Status               string
		Resolved                                                   bool
	}
	_ = json.Unmarshal(data, &known)
	texts := []string{
		known.Description, known.Decision, known.Error, known.Step, known.Message, known.Text, known.Summary, known.Reason, known.Rationale,
	}
	n.text = strings.Join(slices.DeleteFunc(texts, func(text string) bool { return text == "" }), ": ")
	if n.text == "" {
		var compact bytes.Buffer
		_ = json.Compact(&compact, data)
		n.text = strings.TrimPrefix(compact.String(), "{}")
	}
	state := strings.ToLower(known.State + known.Status)
	n.settled = known.Resolved || known.Resolution != "" || slices.Contains([]string{
		"done", "complete", "completed", "resolved", "fixed", "skipped",
	}, state)
	return nil
}

func (d *Digest) addAnchors(stored []byte) {
	if len(stored) == 0 || bytes.Equal(stored, []byte("null")) {
		return
	}
	var decisions, errors, progress anchorNotes
	for _, a := range oneOrMany[anchor](checkpoint.TrimBOM(stored)) {
		d.HasAnchors = true
		if a.Task.text != "" {
			d.Task = text.Clip(a.Task.text, longQuote)
		}
		decisions = append(decisions, a.Decisions...)
		errors = append(errors, a.Errors...)
		progress = append(progress, a.Progress...)
	}
	d.Decisions = decisions.texts()
	d.Errors = errors.open().texts()
	d.Remaining = progress.open().texts()
}

// open leaves out each note that is settled, and the earlier ones with its text.
func (n anchorNotes) open() (open anchorNotes) {
	settled := map[string]bool{}
	for _, one := range slices.Backward(n) {
		content := text.Clip(one.text, shortQuote)
		settled[content] = settled[content] || one.settled
		if !settled[content] {
			open = append(open, one)
		}
	}
	slices.Reverse(open)
	return open
}

// texts gives each text once, in order.
func (n anchorNotes) texts() (texts []string) {
	seen := map[string]bool{"": true}
	for _, one := range n {
		if content := text.Clip(one.text, shortQuote); !seen[content] {
			seen[content] = true
			texts = append(texts, content)
		}
	}
	return texts
}
