package codex

import (
	"bytes"
	"encoding/json"
	"fmt"
	"path/filepath"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/agent"
	"egg-checkpoint/internal/base/disk"
)

// Program implements agent.Agent.
func (*Agent) Program() agent.Program {
	return agent.Program{
		Executable: "codex", Folders: []string{Home()},
		ShellVariable: "CODEX_THREAD_ID", SessionVariable: "CODEX_SESSION_ID",
	}
}

// Resume implements agent.Agent.
func (a *Agent) Resume(path string) agent.Resumption { return a.Resumption("codex resume ", path) }

// Hooks implements agent.Agent.
func (*Agent) Hooks() agent.Hooks {
	return agent.Hooks{
		File: func(string) string { return filepath.Join(Home(), "hooks.json") },
		Slots: []agent.Slot{
			// Codex stops the hook for a session's end after one second, unless it asks for more. Three is the most.
			{List: "SessionEnd", Event: agent.SessionEnd, Timeout: 3},
			agent.StartSlot, agent.BriefSlot, agent.HintSlot("PostToolUse", "Bash"), agent.StopSlot,
		},
		Trust:     "Codex skips a new or changed hook until you trust it: start `codex`, and review it under /hooks.",
		IsTrusted: isReviewed,
		NewInput:  func() agent.HookInput { return &hookInput{} },
	}
}

// isReviewed reports whether Codex has a decision on record for the place of a hook. Whether the hook has changed since is not checked.
func isReviewed(path, command string) bool {
	type group struct {
		Hooks []struct {
			Command string `json:"command"`
		} `json:"hooks"`
	}
	var file struct {
		Hooks struct {
			End []group `json:"SessionEnd"`
		} `json:"hooks"`
	}
	content, _ := disk.ReadText(path)
	_ = checkpoint.Decode(content, &file)
	decisions, _ := disk.ReadText(filepath.Join(filepath.Dir(path), "config.toml"))
	for g, group := range file.Hooks.End {
		for h, hook := range group.Hooks {
			if hook.Command == command {
				return bytes.Contains(decisions, fmt.Appendf(nil, "%s:session_end:%d:%d", path, g, h))
			}
		}
	}
	return false
}

type hookInput struct {
	agent.CommonInput
	CallID string `json:"tool_use_id"`
}

func (in *hookInput) Transcript() (string, error) {
	if in.TranscriptPath == "" && in.Session != "" {
		// It was started with --ephemeral.
		return "", nil
	}
	return in.CommonInput.Transcript()
}

func (in *hookInput) Event() agent.Event {
	event := in.CommonInput.Event()
	if in.Hook == "PostToolUse" {
		_ = json.Unmarshal(in.Response, &event.Output)
		event.Failed = in.CallID != "" && justFailed(in.TranscriptPath, in.CallID)
	}
	return event
}
