package claudecode

import (
	"cmp"
	"slices"
	"strconv"
)

// turns tells apart the responses that share an id. Some gateways give every response the same one, and no request id.
type turns struct {
	// latest has the last response with each id. byLine and byPrompt have the keys of earlier ones, which may be written again.
	latest   map[string]*lastTurn
	byLine   map[string]string
	byPrompt map[sizedID]string
	// heard counts the lines that a model was given, and typed those among them that are no tool's result.
	heard, typed int
}

type sizedID struct {
	id     string
	prompt promptSize
}

type lastTurn struct {
	key, file    string
	prompt       promptSize
	heard, typed int
}

// keyOf names the response of a line, given the id that it goes by.
func (t *turns) keyOf(l *line, id, file string) string {
	m := l.Message
	if l.Type == "user" {
		t.heard++
		if !slices.ContainsFunc(m.Content, func(b block) bool { return b.Type == "tool_result" }) {
			t.typed++
		}
	}
	if m.Usage == nil || m.Usage.counts == (counts{}) || m.ID == "" || l.RequestID != "" {
		return id
	}
	if key, known := t.byLine[l.UUID]; known && l.UUID != "" {
		return key
	}
	if t.latest == nil {
		t.latest, t.byLine, t.byPrompt = map[string]*lastTurn{}, map[string]string{}, map[sizedID]string{}
	}
	now, last := &lastTurn{id, file, m.Usage.promptSize(), t.heard, t.typed}, t.latest[id]
	fresh := id + " turn " + strconv.Itoa(t.heard) + " " + file
	switch {
	case last == nil:
	case last.file == file && last.heard == now.heard:
		now.key = last.key
	case last.file == file && last.typed != now.typed:
		now.key = fresh
	default:
		// Results come between the lines of one response too, and a subagent's lines may be in two files.
		now.key = cmp.Or(t.byPrompt[sizedID{id, now.prompt}], fresh)
	}
	t.latest[id], t.byLine[l.UUID], t.byPrompt[sizedID{id, now.prompt}] = now, now.key, now.key
	return now.key
}
