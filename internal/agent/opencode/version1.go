package opencode

import (
	"cmp"
	"slices"
	"strings"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/agent/jsonl"
)

// message is a message of OpenCode 1.
type message struct {
	Role     string `json:"role"`
	Model    string `json:"modelID"`
	Provider string `json:"providerID"`
	// Mode is "compaction" for the summary that replaces a long conversation.
	Mode string `json:"mode"`
	spend
	Error *struct {
		Name string `json:"name"`
		Data struct {
			Message string `json:"message"`
		} `json:"data"`
	} `json:"error"`

	id string
	at checkpoint.Time
	// steps counts its parts that have tokens.
	steps int
}

// part is a part of a message.
type part struct {
	Type string `json:"type"`
	Text string `json:"text"`
	// Synthetic marks text that OpenCode put in the person's name.
	Synthetic bool `json:"synthetic"`
	spend
	toolPart
}

// otherParts hold nothing that a checkpoint keeps.
var otherParts = strings.Fields("step-start reasoning patch snapshot file agent subtask retry compaction")

// startMessage returns nil for a message whose parts are not to be read.
func (r *reader) startMessage(s session, id string, created int64, text []byte) *message {
	// A fork's copies keep their times, and their parent paid for them.
	if created < s.created {
		r.isFork = true
		return nil
	}
	if r.IsLate(atMilli(created)) {
		return nil
	}
	m := jsonl.Parse[message](text)
	if m == nil || m.Role != "user" && m.Role != "assistant" {
		r.Skip(text)
		return nil
	}
	m.id, m.at = id, atMilli(created)
	return m
}

// readPart reports whether the part was understood.
func (r *reader) readPart(m *message, id string, text []byte) bool {
	p := jsonl.Parse[part](text)
	switch {
	case p == nil:
		return false
	case p.Type == "tool":
		if result, hasEnded := r.call(p.toolPart, id, m.at); hasEnded {
			r.Result(result)
		}
	case p.Type == "step-finish":
		// Older versions put several responses in one message, which has only the tokens of the last.
		m.steps++
		r.use(id, model{m.Model, m.Provider}, m.at, p.spend)
	case p.Type != "text":
		return slices.Contains(otherParts, p.Type)
	case p.Synthetic:
	case m.Role == "user":
		r.Prompt(p.Text, id, m.at)
	case m.Mode == "compaction":
		r.Notice(p.Text, id, m.at)
	default:
		r.Reply(p.Text, id, m.at)
	}
	return true
}

func (r *reader) endMessage(m *message) {
	if m == nil {
		return
	}
	if m.steps == 0 {
		r.use(m.id, model{m.Model, m.Provider}, m.at, m.spend)
	}
	switch {
	case m.Error == nil:
	case m.Error.Name == "MessageAbortedError":
		r.Interrupted(m.id, m.at)
	default:
		r.Broke(cmp.Or(m.Error.Data.Message, m.Error.Name), m.id, m.at)
	}
}
