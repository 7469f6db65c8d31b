// Package hooks adds our hooks to git and to the agents' programs, and takes them out again. All else in their files is kept as it is.
package hooks

import (
	"path/filepath"
	"slices"
	"strings"

	"egg-checkpoint/checkpoint"
)

// The events, as `capture hook` takes them.
const (
	SessionEnd = "session-end"
	PostCommit = "post-commit"
	// SessionStart lets a session be stored although its agent is killed. Where Recall is on, its hook does that too.
	SessionStart = "session-start"
	// Recall is any event that recall may answer. Warm is no hook: the others start it, to fill the cache that recall reads.
	Recall = "recall"
	Warm   = "warm"
)

// Git is the Program of the Change to git's hook.
const Git = "git"

// Outcomes of a Change.
const (
	Installed   = "installed"
	Removed     = "removed"
	Unchanged   = "unchanged"
	Unavailable = "unavailable"
)

// Change is what happened to one hook.
type Change struct {
	Hook    string           `json:"hook"`
	Outcome string           `json:"outcome"`
	Path    checkpoint.Label `json:"path"`
	// Why explains an Unavailable hook.
	Why checkpoint.Label `json:"why"`
	// Program is the agent's program, or Git.
	Program string `json:"program"`
}

// Command returns the shell line for an event's hook. The line succeeds whatever happens, even once the program is gone.
func Command(program, event string, flags []string) string {
	return shellWords(slices.Concat([]string{filepath.ToSlash(program), "capture", "hook", event}, flags)) + " || true"
}

func shellWords(words []string) string {
	var quoted []string
	for _, word := range words {
		quoted = append(quoted, checkpoint.ShellWord(word))
	}
	return strings.Join(quoted, " ")
}
