package copilotcli

import (
	"bytes"
	"encoding/json"
	"path/filepath"

	"egg-checkpoint/internal/agent"
	"egg-checkpoint/output"
)

// Program implements agent.Agent.
func (*Agent) Program() agent.Program {
	return agent.Program{
		Executable: "copilot", Folders: []string{Home()},
		ShellVariable: "COPILOT_CLI", SessionVariable: "COPILOT_AGENT_SESSION_ID",
	}
}

// Resume implements agent.Agent.
func (a *Agent) Resume(path string) agent.Resumption { return a.Resumption("copilot --resume=", path) }

// Hooks implements agent.Agent.
func (*Agent) Hooks() agent.Hooks {
	return agent.Hooks{
		File:     func(top string) string { return filepath.Join(Home(), "hooks", agent.OwnFileName(top, ".json")) },
		Render:   renderHooks,
		NewInput: func() agent.HookInput { return &hookInput{} },
	}
}

func renderHooks(commands agent.Commands) ([]byte, error) {
	type hook struct {
		Type    string `json:"type"`
		Matcher string `json:"matcher,omitzero"`
		Command string `json:"bash"`
	}
	type events struct {
		End     []hook `json:"sessionEnd"`
		Start   []hook `json:"sessionStart,omitzero"`
		Command []hook `json:"postToolUse,omitzero"`
		Stop    []hook `json:"agentStop,omitzero"`
	}
	hooks := events{Start: []hook{{"command", "", commands.Start}}, End: []hook{{"command", "", commands.End}}}
	if recall := commands.Recall; recall != "" {
		hooks.Start, hooks.Command = []hook{{"command", "", recall}}, []hook{{"command", "bash", recall}}
	}
	if commands.Verify != "" {
		hooks.Stop = []hook{{"command", "", commands.Verify}}
	}
	compact, err := output.Marshal(struct {
		Version int    `json:"version"`
		Hooks   events `json:"hooks"`
	}{1, hooks})
	if err != nil {
		return nil, err
	}
	var indented bytes.Buffer
	err = json.Indent(&indented, bytes.TrimSpace(compact), "", "  ")
	return append(indented.Bytes(), '\n'), err
}

type hookInput struct {
	agent.CommonInput
	SessionID string `json:"sessionId"`
	AgentID   string `json:"agentId"`
	// Source says how a session starts.
	Source    string          `json:"source"`
	Arguments json.RawMessage `json:"toolArgs"`
	Result    struct {
		Text string `json:"textResultForLlm"`
	} `json:"toolResult"`
}

// Transcript goes by the session's id, since Copilot CLI does not tell its hooks the file.
func (in *hookInput) Transcript() (string, error) {
	if in.SessionID == "" {
		return in.CommonInput.Transcript()
	}
	return filepath.Join(Home(), stateFolder, filepath.Base(in.SessionID), eventsFile), nil
}

func (in *hookInput) Event() agent.Event {
	var arguments struct {
		Command string `json:"command"`
	}
	// Older versions give the arguments as JSON inside a string.
	encoded := string(in.Arguments)
	_ = json.Unmarshal(in.Arguments, &encoded)
	_ = json.Unmarshal([]byte(encoded), &arguments)
	result := shellResult(in.Result.Text, nil)
	return agent.Event{Session: in.SessionID, Starts: in.Source != "", Command: arguments.Command, Output: result.Text, Failed: result.Failed}
}

// Stop knows that a subagent's stop comes to the same hook. Its session stops later.
func (in *hookInput) Stop() agent.Stop {
	return agent.Stop{IsAgain: in.WasSentBack, AwaitsSubagent: in.AgentID != ""}
}

func (*hookInput) Reply(text string) ([]byte, error) {
	return output.Marshal(struct {
		Context string `json:"additionalContext"`
	}{text})
}
