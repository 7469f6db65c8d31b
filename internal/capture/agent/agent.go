// Package agent lists the coding agents whose sessions can be captured. Each has a reader in a package below this one.
package agent

import (
	"egg-checkpoint/internal/capture"
	"egg-checkpoint/internal/capture/agent/claudecode"
	"egg-checkpoint/internal/capture/agent/codex"
	"egg-checkpoint/internal/capture/agent/copilotcli"
	"egg-checkpoint/internal/capture/agent/geminicli"
	"egg-checkpoint/internal/capture/agent/opencode"
)

// Formats returns a reader for each agent. They remember what they find on the disk, so they are for one capture.
func Formats() capture.Formats {
	return capture.Formats{codex.New(), geminicli.New(), copilotcli.New(), opencode.Format{}, &claudecode.Format{}}
}
