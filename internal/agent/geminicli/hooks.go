package geminicli

import (
	"encoding/json"
	"path/filepath"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/agent"
)

// Program implements agent.Agent.
func (*Agent) Program() agent.Program {
	return agent.Program{Executable: "gemini", Folders: []string{Home()}, ShellVariable: "GEMINI_CLI"}
}

// Resume implements agent.Agent.
func (a *Agent) Resume(path string) agent.Resumption { return a.Resumption("gemini --resume ", path) }

// Hooks implements agent.Agent.
func (*Agent) Hooks() agent.Hooks {
	return agent.Hooks{
		File: func(string) string { return filepath.Join(Home(), "settings.json") },
		Slots: []agent.Slot{
			agent.EndSlot, agent.StartSlot, agent.BriefSlot, agent.HintSlot("AfterTool", "run_shell_command"),
			{List: "AfterAgent", Event: agent.Verify},
		},
		AllowsComments: true,
		// Gemini CLI puts variables into a command. A dollar sign is between quotes, so the shell drops the empty ones.
		DollarSign: "$''",
		NewInput:   func() agent.HookInput { return &hookInput{} },
	}
}

type hookInput struct{ agent.CommonInput }

func (in *hookInput) Event() agent.Event {
	event := in.CommonInput.Event()
	if in.Hook != "AfterTool" {
		return event
	}
	var response struct {
		Text string `json:"llmContent"`
	}
	_ = json.Unmarshal(in.Response, &response)
	if result := shellResult(response.Text); result.Outcome != checkpoint.Interrupted {
		event.Command, event.Output, event.Failed = in.Input.Command, result.Text, result.Failed
	}
	return event
}
