package pi

import (
	_ "embed"
	"path/filepath"

	"egg-checkpoint/internal/agent"
)

//go:embed extension.js
var extension []byte

// Program implements agent.Agent.
func (*Agent) Program() agent.Program {
	return agent.Program{Executable: "pi", Folders: []string{home()}, ShellVariable: "PI_CODING_AGENT", SessionVariable: "PI_SESSION_ID"}
}

// Resume implements agent.Agent.
func (a *Agent) Resume(path string) agent.Resumption { return a.Resumption("pi --session ", path) }

// Hooks implements agent.Agent.
func (*Agent) Hooks() agent.Hooks {
	return agent.Hooks{
		File:     func(top string) string { return filepath.Join(home(), "extensions", agent.OwnFileName(top, ".js")) },
		Render:   func(commands agent.Commands) ([]byte, error) { return commands.In(extension) },
		NewInput: func() agent.HookInput { return &hookInput{} },
	}
}

type hookInput struct{ agent.CommonInput }

func (in *hookInput) Transcript() (string, error) {
	if in.TranscriptPath == "" && in.Session != "" {
		// It was started with --no-session.
		return "", nil
	}
	return in.CommonInput.Transcript()
}
