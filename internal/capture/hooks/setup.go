package hooks

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/agent"
	"egg-checkpoint/internal/base/fault"
	"egg-checkpoint/internal/config"
)

// The flags by which a hook says which program runs it, and which repository it is for.
const (
	ProgramFlag = "program"
	OnlyInFlag  = "only-in"
)

// Setup says what the hooks run. The zero Setup removes them.
type Setup struct {
	Executable     string
	Flags          []string
	Recall, Verify bool
}

// Command returns the shell line for an event, or "" if it is to have no hook.
func (s Setup) Command(event string, firstFlags ...string) string {
	flags := slices.Concat(firstFlags, s.Flags)
	switch {
	case s.Executable == "" || event == agent.Recall && !s.Recall || event == agent.Verify && !s.Verify:
		return ""
	case (s.Recall || s.Verify) && (event == agent.SessionEnd || event == PostCommit):
		// Both read only the cache, which this flag has the hook fill.
		flags = append(flags, "--recall")
	}
	return Command(s.Executable, event, flags)
}

// scope returns the flags that tell this checkout's hooks from those of others in the same file.
func (p Program) scope(top string) []string {
	if p.InCheckout {
		return nil
	}
	return []string{"--" + ProgramFlag + "=" + p.Name, "--" + OnlyInFlag + "=" + config.MainCheckout(top)}
}

// mark is the part of a command that is the same in every hook of ours for an event and a checkout.
func (p Program) mark(top, event string) string {
	if p.InCheckout {
		return " capture hook " + event
	}
	return p.protect(" capture hook " + event + " " + shellWords(p.scope(top)) + " ")
}

// protect keeps the program from putting variables into a command.
func (p Program) protect(command string) string {
	return strings.ReplaceAll(command, "$", cmp.Or(p.DollarSign, "$"))
}

// Set gives the program the hooks of a setup for a checkout, and no others of ours. It returns a Change for SessionEnd,
// which also stands for SessionStart, and one for each of Recall and Verify that is on or was.
func (p Program) Set(top string, setup Setup) ([]Change, error) {
	path := p.File(top)
	command := func(event string) string {
		// Recall's hook notes a session's start too, but it is not told of each turn.
		if event == agent.SessionStart && setup.Recall && !p.EachTurn {
			return ""
		}
		return p.protect(setup.Command(event, p.scope(top)...))
	}
	changed, err := p.write(top, command)
	if err != nil {
		return nil, fault.WithNext(fmt.Errorf("cannot change %s: %w", path, err), "Correct that file, which was left as it is.")
	}
	if len(changed) > 0 && (p.InCheckout || p.Render != nil) {
		// The folder goes only if it is empty.
		removeEmptyFolder(filepath.Dir(path))
	}
	var changes []Change
	for _, event := range []string{agent.SessionEnd, agent.Recall, agent.Verify} {
		change := Change{Program: p.Name, Hook: event, Outcome: Unchanged, Path: checkpoint.Label(path), inCheckout: p.InCheckout}
		isChanged := slices.Contains(changed, event) || event == agent.SessionEnd && slices.Contains(changed, agent.SessionStart)
		switch isWanted := command(event) != ""; {
		case isChanged && isWanted:
			change.Outcome = Installed
		case isChanged:
			change.Outcome = Removed
		case !isWanted && event != agent.SessionEnd:
			continue
		}
		changes = append(changes, change)
	}
	return changes, nil
}

// write returns the events whose hooks changed.
func (p Program) write(top string, command func(event string) string) (changed []string, err error) {
	if command(agent.SessionEnd) == "" && !p.InCheckout && !strings.Contains(contentOf(p.File(top)), " capture hook ") {
		// What is wrong with a file that we never touched must not stop an uninstall.
		return nil, nil
	}
	if p.Render != nil {
		return p.writeOwnFile(top, command)
	}
	var hooks []settingsHook
	for _, slot := range p.Slots {
		hooks = append(hooks, settingsHook{slot, command(slot.Event), p.mark(top, slot.Event), p.AllowsComments})
	}
	return editSettings(p.File(top), hooks)
}

// removeEmptyFolder leaves a link to a folder, which os.Remove would take whatever the folder holds.
func removeEmptyFolder(dir string) {
	info, err := os.Lstat(dir)
	if err == nil && info.IsDir() {
		_ = os.Remove(dir)
	}
}
