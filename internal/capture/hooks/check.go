package hooks

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"strings"

	"egg-checkpoint/internal/agent"
	"egg-checkpoint/internal/base/disk"
	"egg-checkpoint/internal/base/fault"
	"egg-checkpoint/internal/text"
)

var jsonString = text.LazyRegexp(`"(?:[^"\\\n]|\\.)*"`)

// installed returns the command of our hook for an event, or "". In every program's file it is a JSON string.
func (p Program) installed(top, event string) string {
	content, _ := disk.ReadText(p.File(top))
	mark := p.mark(top, event)
	for _, literal := range jsonString().FindAll(content, -1) {
		var command string
		if json.Unmarshal(literal, &command) == nil && strings.Contains(command, mark) {
			return command
		}
	}
	return ""
}

// State is what a program's file says of our hooks for a checkout.
type State struct {
	// Path is "" if there are none.
	Path              string
	Recalls, Verifies bool
	// Problem says why they would not run.
	Problem error
}

// Check reads the program's files, and runs nothing.
func (p Program) Check(top string) State {
	command := p.installed(top, agent.SessionEnd)
	if command == "" {
		return State{}
	}
	state := State{Path: p.File(top), Recalls: p.installed(top, agent.Recall) != "", Verifies: p.installed(top, agent.Verify) != ""}
	name := strings.ReplaceAll(programOf(command), cmp.Or(p.DollarSign, "$"), "$")
	_, err := exec.LookPath(name)
	switch {
	case err != nil:
		state.Problem = fault.WithNext(fmt.Errorf("its hook runs %s, which is gone", name), installAgain)
	case p.IsTrusted != nil && !p.IsTrusted(state.Path, command):
		state.Problem = fault.WithNext(errors.New("its hook has not been trusted yet"), "%s", p.Trust)
	}
	return state
}
