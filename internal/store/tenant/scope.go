// Package tenant keeps apart the repositories that share one store. Whoever is limited to some of them
// reads and writes as if the others' checkpoints did not exist.
package tenant

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"egg-checkpoint/checkpoint"
)

// Scope lists the repositories that someone may see and add to. "" stands for the checkpoints that name none.
// An empty Scope is the whole store.
type Scope []string

// Limited reports whether the scope is less than the whole store.
func (s Scope) Limited() bool { return len(s) > 0 }

// Sees reports whether a repository's checkpoints are in the scope.
func (s Scope) Sees(repo checkpoint.Label) bool {
	return !s.Limited() || slices.ContainsFunc(s, func(own string) bool { return strings.EqualFold(own, string(repo)) })
}

// Key is equal for scopes with the same repositories, and does not reveal them. It is "" for the whole store.
func (s Scope) Key() string {
	if !s.Limited() {
		return ""
	}
	names := strings.Split(strings.ToLower(strings.Join(s, "\n")), "\n")
	slices.Sort(names)
	sum := sha256.Sum256([]byte(strings.Join(slices.Compact(names), "\n")))
	return fmt.Sprintf("%x", sum[:8])
}

// named returns the scope without "", which comes and goes as the server's list of repositories is edited.
func (s Scope) named() Scope {
	return slices.DeleteFunc(slices.Clone(s), func(repo string) bool { return repo == "" })
}
