// Package dialect reads what each agent's program gives its hooks, and writes the reply that it understands.
package dialect

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/capture/agent/codex"
	"egg-checkpoint/internal/capture/agent/copilotcli"
	"egg-checkpoint/internal/capture/agent/geminicli"
	"egg-checkpoint/internal/capture/agent/opencode"
	"egg-checkpoint/internal/capture/recall"
	"egg-checkpoint/internal/config"
	"egg-checkpoint/internal/incident"
	"egg-checkpoint/output"
)

// Message is one hook's input. Claude Code's fields are the base: Codex and Gemini CLI follow them, as does our plugin for OpenCode.
type Message struct {
	recall.ClaudeCodeInput
	copilotInput
	Folder         string          `json:"cwd"`
	TranscriptPath string          `json:"transcript_path"`
	CallID         string          `json:"tool_use_id"`
	Timestamp      json.RawMessage `json:"timestamp"`

	program string
}

type copilotInput struct {
	SessionID string `json:"sessionId"`
	// Source says how a session starts.
	Source    string          `json:"source"`
	Arguments json.RawMessage `json:"toolArgs"`
	Result    struct {
		Text string `json:"textResultForLlm"`
	} `json:"toolResult"`
}

// Read does not wait for the end of the input.
func Read(program string, input io.Reader) (*Message, error) {
	message := &Message{program: program}
	err := json.NewDecoder(io.LimitReader(input, incident.MaxOutput)).Decode(message)
	if err != nil {
		return nil, fmt.Errorf("the hook got no JSON of at most %d MB: %w", incident.MaxOutput>>20, err)
	}
	return message, nil
}

// IsForeign reports whether another program ran Claude Code's hook. Copilot CLI does, beside its own.
func (m *Message) IsForeign() bool {
	return m.program == checkpoint.ClaudeCode && m.TranscriptPath == "" && m.Timestamp != nil
}

// Transcript returns the session's transcript. It is "" for a session that has none of its own.
func (m *Message) Transcript() (string, error) {
	switch {
	case m.program == copilotcli.Program && m.SessionID != "":
		return copilotcli.TranscriptOf(m.SessionID), nil
	case m.program == opencode.Program && m.Session != "":
		return opencode.TranscriptOf(m.Session), nil
	case m.TranscriptPath != "":
		return config.ExpandHome(m.TranscriptPath), nil
	case m.program == codex.Program && m.Session != "":
		// It was started with --ephemeral.
		return "", nil
	}
	return "", fmt.Errorf("the hook got no JSON with a transcript_path or a session of %s", m.program)
}

// Project returns the folder that the session belongs to. Claude Code may have wandered off to another checkout since it started.
func (m *Message) Project() string {
	if m.program == checkpoint.ClaudeCode {
		return cmp.Or(os.Getenv("CLAUDE_PROJECT_DIR"), m.Folder)
	}
	return m.Folder
}

// Ends is false where the hook for a session's end runs after each turn, since the program has no better event.
func (m *Message) Ends() bool { return m.program != opencode.Program }

// Event returns what recall is to answer.
func (m *Message) Event() recall.Event {
	event := m.ClaudeCodeInput.Event()
	switch {
	case m.program == copilotcli.Program:
		return m.copilotEvent()
	case m.program == codex.Program && m.Hook == "PostToolUse":
		_ = json.Unmarshal(m.Response, &event.Output)
		event.Failed = m.CallID != "" && codex.JustFailed(m.TranscriptPath, m.CallID)
	case m.program == geminicli.Program && m.Hook == "AfterTool":
		var response struct {
			Text string `json:"llmContent"`
		}
		_ = json.Unmarshal(m.Response, &response)
		result := geminicli.ShellResult(response.Text)
		if result.Outcome != checkpoint.Interrupted {
			event.Command, event.Output, event.Failed = m.Input.Command, result.Text, result.Failed
		}
	}
	return event
}

func (m *Message) copilotEvent() recall.Event {
	var arguments struct {
		Command string `json:"command"`
	}
	// Older versions give the arguments as JSON inside a string.
	encoded := string(m.Arguments)
	_ = json.Unmarshal(m.Arguments, &encoded)
	_ = json.Unmarshal([]byte(encoded), &arguments)
	result := copilotcli.ShellResult(m.Result.Text, nil)
	return recall.Event{Session: m.SessionID, Starts: m.Source != "", Command: arguments.Command, Output: result.Text, Failed: result.Failed}
}

// Reply returns what a hook prints to add a text to the model's context.
func (m *Message) Reply(text string) ([]byte, error) {
	if m.program != copilotcli.Program {
		return m.ClaudeCodeInput.Reply(text)
	}
	return output.Marshal(struct {
		Context string `json:"additionalContext"`
	}{text})
}
