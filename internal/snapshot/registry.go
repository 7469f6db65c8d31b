// Package snapshot saves the place where an agent works, and rolls it back.
package snapshot

import (
	"context"
	"slices"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/base/fault"
)

// The types of resource.
const (
	Container    = "container-instance"
	Devcontainer = "devcontainer-instance"
	Directory    = "fs-directory"
)

// The strategies. No type has None: it happens only when a user asks for it.
const (
	Commit = "snapshot"
	Copy   = "copy"
	None   = "none"
)

// Type is a kind of resource, and how it is saved.
type Type struct {
	Name     string           `json:"name"`
	Inherits checkpoint.Label `json:"inherits"`
	Strategy string           `json:"strategy"`
}

// registry declares each type's strategy. A type without one has that of the type it inherits from.
var registry = []Type{
	{Name: Container, Strategy: Commit},
	{Name: Devcontainer, Inherits: Container},
	{Name: Directory, Strategy: Copy},
}

// strategies has the function that saves a target and fills in its record, for each strategy.
var strategies = map[string]func(*Manager, context.Context, *Target, *Record) error{
	Commit: (*Manager).saveContainer,
	Copy:   (*Manager).saveFolder,
	None:   func(*Manager, context.Context, *Target, *Record) error { return nil },
}

func strategyOf(typeName string) string {
	declared := registry[slices.IndexFunc(registry, func(t Type) bool { return t.Name == typeName })]
	if declared.Strategy == "" {
		return strategyOf(string(declared.Inherits))
	}
	return declared.Strategy
}

// Types lists the registry, with inherited strategies filled in.
func Types() []Type {
	types := slices.Clone(registry)
	for i := range types {
		types[i].Strategy = strategyOf(types[i].Name)
	}
	return types
}

// Strategies lists what --strategy takes.
func Strategies() []string { return []string{Commit, Copy, None} }

func chooseStrategy(typeName, asked string) (string, error) {
	switch declared := strategyOf(typeName); asked {
	case "", declared:
		return declared, nil
	case None:
		return None, nil
	default:
		return "", fault.Usagef("invalid --strategy %q for a %s: use %s or %s", asked, typeName, declared, None)
	}
}
