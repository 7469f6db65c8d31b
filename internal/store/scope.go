package store

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/store/layout"
)

// Scope lists the repositories that someone may see and add to. They read and write as if the store had no others.
// "" stands for the checkpoints that name none, and an empty Scope is the whole store.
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

// Stamp marks a checkpoint as delivered within the scope, in place of any mark that its sender gave it.
// The mark keeps it out of other repositories' runs, whatever session id it claims.
func (s Scope) Stamp(content []byte) ([]byte, error) {
	if !s.Limited() {
		return content, nil
	}
	// "" is left out, since it comes and goes as the server's list of repositories is edited.
	named := slices.DeleteFunc(slices.Clone(s), func(repo string) bool { return repo == "" })
	return layout.Overwrite(content, struct {
		By string `json:"delivered_by"`
	}{named.Key()}, deliveredAsKey)
}
