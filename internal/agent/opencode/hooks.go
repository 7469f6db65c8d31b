package opencode

import (
	"cmp"
	_ "embed"
	"os"
	"path/filepath"

	"egg-checkpoint/internal/agent"
	"egg-checkpoint/internal/config"
)

// Program implements agent.Agent.
func (*Agent) Program() agent.Program {
	return agent.Program{Executable: "opencode", Folders: []string{Home(), settingsFolder()}, ShellVariable: "OPENCODE"}
}

// Resume implements agent.Agent.
func (*Agent) Resume(path string) agent.Resumption {
	_, session := splitName(path)
	return agent.Resumption{Command: "opencode --session ", Session: session}
}

// Hooks implements agent.Agent.
func (*Agent) Hooks() agent.Hooks {
	return agent.Hooks{
		File: func(top string) string {
			return filepath.Join(settingsFolder(), "plugins", agent.OwnFileName(top, ".js"))
		},
		Render:      func(commands agent.Commands) ([]byte, error) { return commands.In(plugin) },
		EachTurn:    true,
		VerifyLimit: "--verify works in OpenCode 2. OpenCode 1 has no hook that can send its agent back.",
		NewInput:    func() agent.HookInput { return &hookInput{} },
	}
}

//go:embed plugin.js
var plugin []byte

func settingsFolder() string {
	return filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(config.Home(), ".config")), "opencode")
}

type hookInput struct{ agent.CommonInput }

func (in *hookInput) Transcript() (string, error) {
	if in.Session == "" {
		return in.CommonInput.Transcript()
	}
	return transcriptOf(in.Session), nil
}
