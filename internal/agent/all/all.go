// Package all lists the coding agents whose sessions can be captured.
package all

import (
	"egg-checkpoint/internal/agent"
	"egg-checkpoint/internal/agent/claudecode"
	"egg-checkpoint/internal/agent/codex"
	"egg-checkpoint/internal/agent/copilotcli"
	"egg-checkpoint/internal/agent/geminicli"
	"egg-checkpoint/internal/agent/opencode"
	"egg-checkpoint/internal/agent/pi"
)

// Agents returns every agent. They remember what they find on the disk, so they are for one capture.
func Agents() agent.List {
	return agent.List{
		&claudecode.Agent{},
		codex.New(),
		geminicli.New(),
		opencode.New(),
		copilotcli.New(),
		pi.New(),
	}
}
