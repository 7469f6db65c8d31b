// Package hooks adds our hooks to git and to the agents' programs, and takes them out again. All else in their files is kept as it is.
package hooks

import (
	"path/filepath"
	"slices"
	"strings"

	"egg-checkpoint/checkpoint"
)

// The events that `capture hook` takes beside those of an agent.
const (
	PostCommit = "post-commit"
	// Warm is no hook: the others start it, to fill the cache that recall and verify read.
	Warm = "warm"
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

	inCheckout bool
}

// InCheckout reports whether the hook is an agent's that lies in the checkout.
func (c Change) InCheckout() bool { return c.inCheckout }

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
