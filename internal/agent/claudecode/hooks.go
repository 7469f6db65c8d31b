package claudecode

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"

	"egg-checkpoint/internal/agent"
)

// Program implements agent.Agent.
func (*Agent) Program() agent.Program {
	return agent.Program{
		Executable: "claude", Folders: []string{Home()},
		ShellVariable: "CLAUDECODE", SessionVariable: "CLAUDE_CODE_SESSION_ID",
	}
}

// Resume implements agent.Agent.
func (*Agent) Resume(path string) agent.Resumption {
	folder, _ := firstOf(path, func(l *line) string { return l.Folder })
	return agent.Resumption{Command: "claude --resume ", Session: stem(filepath.Base(path)), Folder: folder}
}

// Hooks implements agent.Agent.
func (*Agent) Hooks() agent.Hooks {
	return agent.Hooks{
		File:       func(top string) string { return filepath.Join(top, ".claude", "settings.local.json") },
		InCheckout: true,
		Slots: []agent.Slot{
			agent.EndSlot, agent.StartSlot, agent.BriefSlot, agent.StopSlot,
			// A command that fails behind a pipe exits with 0, so both outcomes have a hook.
			agent.HintSlot("PostToolUse", "Bash|PowerShell"), agent.HintSlot("PostToolUseFailure", "Bash|PowerShell"),
		},
		NewInput: func() agent.HookInput { return &hookInput{} },
	}
}

type hookInput struct {
	agent.CommonInput
	Timestamp     json.RawMessage `json:"timestamp"`
	CursorVersion json.RawMessage `json:"cursor_version"`
}

// IsForeign knows Cursor and Copilot CLI, which run Claude Code's hooks beside their own.
func (in *hookInput) IsForeign() bool {
	isCopilot := in.Timestamp != nil && (in.TranscriptPath == "" || filepath.Base(in.TranscriptPath) == "events.jsonl")
	return isCopilot || in.CursorVersion != nil
}

// Folder is where the session started, since it may have gone on to another checkout.
func (in *hookInput) Folder() string {
	return cmp.Or(os.Getenv("CLAUDE_PROJECT_DIR"), in.WorkingFolder)
}
