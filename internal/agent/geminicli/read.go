package geminicli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/agent"
	"egg-checkpoint/internal/agent/jsonl"
	"egg-checkpoint/internal/base/disk"
)

// record is a line of a chat's log, or the whole of a chat in the older layout.
type record struct {
	message
	chat
	Set *chat `json:"$set"`
	// These change what the model is shown next. What was said and spent stands.
	Patch *struct {
		Removed []string `json:"removeIds"`
	} `json:"$patch"`
	Rewind string `json:"$rewindTo"`
}

type chat struct {
	SessionID string           `json:"sessionId"`
	Summary   string           `json:"summary"`
	Messages  []jsontext.Value `json:"messages"`
}

// message is written again, under the same id, whenever it changes.
type message struct {
	ID        string          `json:"id"`
	Timestamp checkpoint.Time `json:"timestamp"`
	Type      string          `json:"type"`
	Content   agent.Text      `json:"content"`
	// Typed is what the person wrote, if Content has files or a command's text put into it.
	Typed  agent.Text `json:"displayContent"`
	Model  string     `json:"model"`
	Tokens *tokens    `json:"tokens"`
	Calls  []toolCall `json:"toolCalls"`
}

// tokens are as Google counts them: the input has the cache in it, and the output leaves out the thoughts.
type tokens struct {
	Input    int64 `json:"input"`
	Output   int64 `json:"output"`
	Cached   int64 `json:"cached"`
	Thoughts int64 `json:"thoughts"`
	Tool     int64 `json:"tool"`
}

// reader reads one file of a chat.
type reader struct {
	*agent.Thread
	// imported is when the chat took over the messages of another, if it did.
	imported checkpoint.Time
	// seen has the messages of the session's files so far.
	seen map[string]bool
	// held are the messages that the next record may show to be copies. copies has the ids of those that were.
	held   []*message
	copies map[string]bool
}

// Read implements agent.Agent.
func (f *Agent) Read(extent agent.Extent, into *agent.Reading) error {
	seen, copies := map[string]bool{}, map[string]bool{}
	return f.ReadFamily(extent, into, func(t *agent.Thread) error {
		t.FollowGit()
		r := &reader{Thread: t, seen: seen, copies: copies}
		if isDocument(t.File) {
			return r.readDocument()
		}
		defer r.readHeld()
		return t.EachLine(func(text []byte) error {
			r.visit(text)
			return nil
		})
	})
}

// largestDocument bounds a chat of the older layout, which is read whole.
const largestDocument = 256 << 20

// readDocument keeps the messages that stand before any damage.
func (r *reader) readDocument() error {
	file, err := os.Open(r.File)
	if err != nil {
		return err
	}
	defer file.Close()
	content, err := disk.ReadAtMost(disk.AsUTF8(file), largestDocument)
	if errors.Is(err, disk.ErrTooLarge) {
		return fmt.Errorf("it is %w", err)
	} else if err != nil {
		return err
	}
	var whole chat
	err = checkpoint.Decode(content, &whole)
	if err != nil {
		r.Skip(content)
	}
	r.readChat(&whole, false)
	return nil
}

func (r *reader) visit(text []byte) {
	line := jsonl.Parse[record](text)
	if line != nil && r.mayBeCopy(&line.message) {
		r.held = append(r.held, &line.message)
		return
	}
	if line != nil && line.Patch != nil && len(line.Patch.Removed) > 0 {
		r.dropHeld()
	}
	r.readHeld()
	switch {
	case line == nil:
		r.Skip(text)
	case line.Patch != nil || line.Rewind != "":
	case line.Set != nil:
		r.readChat(line.Set, len(r.seen) > 0)
	case line.SessionID != "":
		r.readChat(&line.chat, false)
	case !r.readMessage(&line.message):
		r.Skip(text)
	}
}

// readChat is told whether the messages take the place of ones that have been read.
func (r *reader) readChat(c *chat, replaces bool) {
	if c.Summary != "" && !r.Subagent {
		r.Session.Name = c.Summary
		r.Session.Unrecorded("the call that names a session")
	}
	for _, text := range c.Messages {
		m := jsonl.Parse[message](text)
		if m != nil && replaces && r.mayBeCopy(m) {
			r.held = append(r.held, m)
		} else if len(text) > 0 && (m == nil || !r.readMessage(m)) {
			r.Skip(text)
		}
	}
	r.dropHeld()
}

var messageTypes = []string{"user", "gemini", "info", "warning", "error"}

// readMessage reports whether the message was understood.
func (r *reader) readMessage(m *message) bool {
	if m.ID == "" || !slices.Contains(messageTypes, m.Type) {
		return false
	}
	if m.Type == "info" && strings.HasPrefix(m.ID, "import-") {
		r.imported = m.Timestamp
	}
	if r.IsLate(m.Timestamp) || m.Timestamp < r.imported || r.copies[m.ID] && m.Tokens == nil && m.Calls == nil {
		return true
	}
	text, isNew := m.Content.String(), !r.seen[m.ID]
	r.seen[m.ID] = true
	switch {
	case m.Type == "gemini":
		r.answer(m)
	case !isNew || text == "" || strings.HasPrefix(text, "<session_context>"):
		// The harness's description of the folder is left out, and a tool's result is read with its call.
	case m.Type == "user":
		r.Prompt(typedIn(cmp.Or(m.Typed.String(), text)), m.ID, m.Timestamp)
	case m.Type == "error":
		r.Broke(text, m.ID, m.Timestamp)
	case text == "Request cancelled.":
		r.Interrupted(m.ID, m.Timestamp)
	}
	return true
}

// typedIn leaves out a hook's words, and the files that a prompt names with @.
func typedIn(text string) string {
	text, _, _ = strings.Cut(withoutHookContext(text), "--- Content from referenced files ---")
	return text
}

// withoutHookContext keeps what a hook recalled of other sessions from being stored as this one's.
func withoutHookContext(text string) string {
	before, rest, found := strings.Cut(text, "<hook_context>")
	_, after, isClosed := strings.Cut(rest, "</hook_context>")
	if !found || !isClosed {
		return text
	}
	return strings.TrimSpace(before + after)
}

func (r *reader) answer(m *message) {
	r.Reply(m.Content.String(), m.ID, m.Timestamp)
	if n := m.Tokens; n != nil {
		response := checkpoint.Response{At: m.Timestamp}
		response.Model = m.Model
		response.Tokens = checkpoint.Tokens{Input: n.Input - n.Cached + n.Tool, Output: n.Output + n.Thoughts, CacheRead: n.Cached}
		r.Use(m.ID, response)
	}
	for i, call := range m.Calls {
		r.call(call, cmp.Or(call.ID, fmt.Sprint(m.ID, " ", i)), m.Timestamp)
	}
}
