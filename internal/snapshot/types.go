// Package snapshot saves the place where an agent works, and rolls it back.
package snapshot

import (
	"slices"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/base/fault"
)

// The types of target.
const (
	Container    = "container-instance"
	Devcontainer = "devcontainer-instance"
	Directory    = "fs-directory"
)

// The ways to save a target: as an image, as a copy of its files, or not at all. None is used only when a user asks for it.
const (
	Commit = "snapshot"
	Copy   = "copy"
	None   = "none"
)

// Type is a kind of target, and how it is saved.
type Type struct {
	Name     string           `json:"name"`
	Inherits checkpoint.Label `json:"inherits"`
	Strategy string           `json:"strategy"`
}

// Types lists every type of target.
func Types() []Type {
	return []Type{
		{Name: Container, Strategy: Commit},
		{Name: Devcontainer, Inherits: Container, Strategy: Commit},
		{Name: Directory, Strategy: Copy},
	}
}

// Strategies lists what --strategy takes.
func Strategies() []string { return []string{Commit, Copy, None} }

func chooseStrategy(typeName, asked string) (string, error) {
	types := Types()
	i := slices.IndexFunc(types, func(t Type) bool { return t.Name == typeName })
	switch declared := types[i].Strategy; asked {
	case "", declared:
		return declared, nil
	case None:
		return None, nil
	default:
		return "", fault.Usagef("invalid --strategy %q for a %s: use %s or %s", asked, typeName, declared, None)
	}
}
