package recall

import (
	"encoding/json"

	"egg-checkpoint/output"
)

// ClaudeCodeInput is what Claude Code gives its hooks SessionStart, PostToolUse and PostToolUseFailure.
type ClaudeCodeInput struct {
	Hook     string `json:"hook_event_name"`
	Session  string `json:"session_id"`
	Subagent string `json:"agent_id"`
	Input    struct {
		Command string `json:"command"`
	} `json:"tool_input"`
	// Response is there if the command exited with 0, and Error if it did not.
	Response    json.RawMessage `json:"tool_response"`
	Error       string          `json:"error"`
	Interrupted bool            `json:"is_interrupt"`
}

// Event returns an event that gets no answer for any other hook, and for a command that the person stopped.
func (in ClaudeCodeInput) Event() Event {
	var response struct {
		Stdout      string `json:"stdout"`
		Stderr      string `json:"stderr"`
		Interrupted bool   `json:"interrupted"`
	}
	// Another tool's response has another shape, and no command either.
	_ = json.Unmarshal(in.Response, &response)
	event := Event{Session: in.Session, Subagent: in.Subagent, Starts: in.Hook == "SessionStart"}
	switch {
	case in.Interrupted || response.Interrupted:
	case in.Hook == "PostToolUseFailure":
		event.Command, event.Output, event.Failed = in.Input.Command, in.Error, true
	case in.Hook == "PostToolUse":
		event.Command, event.Output = in.Input.Command, response.Stdout+"\n"+response.Stderr
	}
	return event
}

// Reply returns what a hook prints to add a text to the model's context.
func (in ClaudeCodeInput) Reply(text string) ([]byte, error) {
	type added struct {
		Hook    string `json:"hookEventName"`
		Context string `json:"additionalContext"`
	}
	return output.Marshal(struct {
		Output added `json:"hookSpecificOutput"`
	}{added{in.Hook, text}})
}
