package hooks

import (
	"os/exec"
	"path/filepath"
	"slices"

	"egg-checkpoint/internal/agent"
	"egg-checkpoint/internal/agent/all"
)

// Program is an agent's program, and where it takes its hooks.
type Program struct {
	Name string
	agent.Program
	agent.Hooks
}

// Programs lists those that can be set up.
func Programs() (programs []Program) {
	for _, one := range all.Agents() {
		programs = append(programs, Program{one.Name(), one.Program(), one.Hooks()})
	}
	return programs
}

// IsPresent reports whether the program is on the PATH, has been used, or has our hooks for a checkout.
func (p Program) IsPresent(top string) bool {
	_, err := exec.LookPath(p.Executable)
	return err == nil || slices.ContainsFunc(p.Folders, exists) || exists(filepath.Dir(p.File(top)))
}

// Present lists the programs that are present. With none it gives the default, whose hook lies in the checkout and can wait for it.
func Present(top string) []Program {
	present := slices.DeleteFunc(Programs(), func(p Program) bool { return !p.IsPresent(top) })
	if len(present) == 0 {
		return Programs()[:1]
	}
	return present
}
