package synth

import (
	"encoding/json"
	"fmt"
	"time"
)

// Scribe spells the lines of a made-up Claude Code transcript, for a conversation that a test lays down step by step.
type Scribe struct {
	Session, Folder string
	// At is the time of the next lines. It also names a call, so there can be one call at a time.
	At time.Time
	// Branch is the one that is checked out. Output, if set, is the tokens of each reply and call.
	Branch string
	Output int
}

type scribedBlock struct {
	Type    string            `json:"type"`
	Text    string            `json:"text,omitzero"`
	ID      string            `json:"id,omitzero"`
	Name    string            `json:"name,omitzero"`
	Input   map[string]string `json:"input,omitzero"`
	CallID  string            `json:"tool_use_id,omitzero"`
	Content string            `json:"content,omitzero"`
	Failed  bool              `json:"is_error,omitzero"`
}

func (s Scribe) line(role string, block scribedBlock) string {
	content, _ := json.Marshal(block)
	usage := ""
	if role == "assistant" && s.Output > 0 {
		usage = fmt.Sprintf(`,"id":"msg_%s_%d","model":"claude-sonnet-4-5","stop_reason":"end_turn","usage":{"output_tokens":%d}`,
			s.Session, s.At.Unix(), s.Output)
	}
	const line = `{"type":%q,"sessionId":%q,"cwd":%q,"gitBranch":%q,"timestamp":%q,"message":{"role":%[1]q,"content":[%[6]s]%s}}`
	return fmt.Sprintf(line+"\n", role, s.Session, s.Folder, s.Branch, s.At.UTC().Format(time.RFC3339), content, usage)
}

func (s Scribe) callID() string { return fmt.Sprint("toolu_", s.At.Unix()) }

// Say is a message of the role "user" or "assistant".
func (s Scribe) Say(role, text string) string {
	return s.line(role, scribedBlock{Type: "text", Text: text})
}

// Call is the use of a tool.
func (s Scribe) Call(tool string, input map[string]string) string {
	return s.line("assistant", scribedBlock{Type: "tool_use", ID: s.callID(), Name: tool, Input: input})
}

// Result answers the Call of the same time.
func (s Scribe) Result(text string, failed bool) string {
	return s.line("user", scribedBlock{Type: "tool_result", CallID: s.callID(), Content: text, Failed: failed})
}
