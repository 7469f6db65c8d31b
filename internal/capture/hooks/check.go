package hooks

import (
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/base/disk"
	"egg-checkpoint/internal/base/fault"
	"egg-checkpoint/internal/capture/agent/codex"
	"egg-checkpoint/internal/text"
)

var jsonString = text.LazyRegexp(`"(?:[^"\\\n]|\\.)*"`)

// installed returns the command of our hook for an event, or "". In every program's file it is a JSON string.
func (p Program) installed(top, event string) string {
	content, _ := disk.ReadText(p.file(top))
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
	Path    string
	Recalls bool
	// Problem says why they would not run.
	Problem error
}

// Check reads the program's files, and runs nothing.
func (p Program) Check(top string) State {
	command := p.installed(top, SessionEnd)
	if command == "" {
		return State{}
	}
	state := State{Path: p.file(top), Recalls: p.installed(top, Recall) != ""}
	name := strings.ReplaceAll(programOf(command), "$''", "$")
	_, err := exec.LookPath(name)
	switch {
	case err != nil:
		state.Problem = fault.WithNext(fmt.Errorf("its hook runs %s, which is gone", name), installAgain)
	case p.Name == codex.Program && !isReviewed(state.Path, command):
		state.Problem = fault.WithNext(errors.New("its hook has not been trusted yet"), "%s", p.Trust)
	}
	return state
}

// isReviewed reports whether Codex has a decision on record for the place of a hook. Whether the hook has changed since is not checked.
func isReviewed(path, command string) bool {
	var file struct {
		Hooks struct {
			End []hookGroup `json:"SessionEnd"`
		} `json:"hooks"`
	}
	content, _ := disk.ReadText(path)
	_ = checkpoint.Decode(content, &file)
	decisions := contentOf(filepath.Join(filepath.Dir(path), "config.toml"))
	for g, group := range file.Hooks.End {
		for h, hook := range group.Hooks {
			if hook.Command == command {
				return strings.Contains(decisions, fmt.Sprintf("%s:session_end:%d:%d", path, g, h))
			}
		}
	}
	return false
}
