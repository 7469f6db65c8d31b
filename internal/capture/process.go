package capture

import (
	"fmt"
	"os"
	"slices"
	"strings"
)

// agentProcess returns the process that ran this hook, past any shell. It is 0 on a system that has no /proc.
func agentProcess() int {
	shells := []string{"sh", "bash", "dash", "zsh", "ash", "fish", "env"}
	id := os.Getppid()
	for {
		name, _, parent := processStatus(id)
		if name == "" {
			return 0
		} else if !slices.Contains(shells, name) {
			return id
		}
		id = parent
	}
}

// hasExited is false where that cannot be told.
func hasExited(id int) bool {
	const zombie = "Z"
	name, state, _ := processStatus(id)
	return id != 0 && (name == "" || state == zombie)
}

// processStatus returns no name for a process that does not exist.
func processStatus(id int) (name, state string, parent int) {
	content, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", id))
	status := string(content)
	start, end := strings.IndexByte(status, '('), strings.LastIndexByte(status, ')')
	if start < 0 || end < start {
		return "", "", 0
	}
	_, _ = fmt.Sscan(status[end+1:], &state, &parent)
	return status[start+1 : end], state, parent
}
