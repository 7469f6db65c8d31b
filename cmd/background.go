package cmd

import (
	"os"
	"os/exec"

	"egg-checkpoint/internal/base/process"
)

// startInBackground runs this program again without waiting for it. If that cannot start, a later command does the work.
// The child has none of our streams, or whoever waits for them would wait for it too.
func startInBackground(args ...string) {
	self, err := os.Executable()
	if err != nil {
		return
	}
	child := exec.Command(self, args...)
	process.Detach(child)
	if child.Start() == nil {
		// The MCP server outlives it.
		go func() { _ = child.Wait() }()
	}
}
