package search

import (
	"bytes"
	"iter"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/session"
)

// Passage is one text of a checkpoint.
type Passage struct {
	Field Field
	// Entry is its number in the conversation, or 0 for what stands outside it, such as the title.
	Entry int
	Text  string
}

// InCall reports whether the passage is part of a tool call, or what a tool printed.
func (p Passage) InCall() bool { return p.Entry > 0 && p.Field >= Intent }

// PassagesOf returns what can be found of a checkpoint. A text that is repeated in one field is given once.
func PassagesOf(c *session.Conversation, title checkpoint.Label) []Passage {
	found := collector{seen: map[Passage]bool{}, tops: c.Checkouts}
	found.add(Title, 0, string(title))
	calls := c.ToolCalls
	rolesAreTrue := hasOwnRoleForResults(c.Checkpoint)
	followsCall := false
	for _, entry := range c.Entries() {
		isCall := len(calls) > 0 && entry.Role == session.RoleTool && entry.Tool == calls[0].Name
		switch {
		case isCall:
			found.addCall(&entry, &calls[0])
			calls = calls[1:]
		case entry.Role == "user" && followsCall && !rolesAreTrue:
			found.add(Output, entry.Number, entry.Text)
		default:
			found.addMessage(&entry)
		}
		followsCall = isCall || followsCall && entry.Role != "assistant"
	}
	for _, file := range c.Files {
		found.add(Path, 0, found.tops.Name(file.Path))
	}
	for _, message := range c.AgentMessages {
		found.add(AgentMessage, 0, strings.TrimSpace(string(message.Subject+"\n"+message.Body)))
	}
	return found.passages
}

// hasOwnRoleForResults is false for egg's recordings, which give tools' results in the user's name, and no message a UUID.
func hasOwnRoleForResults(c *checkpoint.Checkpoint) bool {
	return c.Transcript != nil && slices.ContainsFunc(c.Transcript.Messages, func(m checkpoint.Message) bool { return m.UUID != "" })
}

type collector struct {
	passages []Passage
	seen     map[Passage]bool
	tops     session.Checkouts
}

func (c *collector) add(field Field, entry int, text string) {
	if key := (Passage{Field: field, Text: text}); text != "" && !c.seen[key] {
		c.seen[key] = true
		c.passages = append(c.passages, Passage{field, entry, text})
	}
}

func (c *collector) addMessage(entry *session.Entry) {
	switch entry.Role {
	case "assistant":
		c.add(Answer, entry.Number, entry.Text)
	case "user":
		typed := session.TypedPart(entry.Text)
		if typed == strings.TrimSpace(entry.Text) {
			c.add(Prompt, entry.Number, entry.Text)
			return
		}
		c.add(Prompt, entry.Number, typed)
		c.add(Task, entry.Number, session.TaskPart(entry.Text))
		c.add(Output, entry.Number, entry.Text)
	default:
		c.add(Output, entry.Number, entry.Text)
	}
}

func (c *collector) addCall(entry *session.Entry, call *checkpoint.ToolCall) {
	if call.IsCommand() {
		for _, commit := range session.CommitsBy(call, entry.Text) {
			c.add(Commit, entry.Number, commit.Subject)
		}
		c.add(Command, entry.Number, entry.Subject)
	}
	for name, text := range stringsOf(call.Parameters) {
		switch field := fieldOfParameter(name); {
		case call.IsCommand() && text == entry.Subject:
		case field == Path:
			c.add(Path, entry.Number, c.tops.Name(text))
			c.add(Parameter, entry.Number, text)
		default:
			c.add(field, entry.Number, text)
		}
	}
	c.add(Parameter, entry.Number, call.Name)
	if entry.Outcome == checkpoint.Declined || call.Said != "" {
		c.add(Prompt, entry.Number, entry.Text)
	}
	if entry.Failed {
		c.add(Error, entry.Number, entry.Text)
	} else if !isOwnOutput(entry, call) {
		c.add(Output, entry.Number, entry.Text)
	}
}

// fieldOfParameter goes by the names that agents' tools have in common. The rest are mostly the contents of files.
func fieldOfParameter(name string) Field {
	switch name = strings.ToLower(name); {
	case strings.HasSuffix(name, "path"):
		return Path
	case name == "description" || name == "plan" || name == "prompt" || name == "query" || name == "subject" || name == "question":
		return Intent
	}
	return Parameter
}

// stringsOf yields each string of a JSON value, with the latest name before it.
func stringsOf(value []byte) iter.Seq2[string, string] {
	return func(yield func(name, text string) bool) {
		decoder := jsontext.NewDecoder(bytes.NewBuffer(value), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
		for name := ""; ; {
			token, err := decoder.ReadToken()
			if err != nil {
				return
			}
			container, length := decoder.StackIndex(decoder.StackDepth())
			switch {
			case token.Kind() != '"':
			case container == '{' && length%2 == 1:
				name = token.String()
			case !yield(name, token.String()):
				return
			}
		}
	}
}
