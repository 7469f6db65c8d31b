package hooks

import (
	"context"
	"os"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/shell"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/gitinfo"
	"egg-checkpoint/internal/agent"
)

// Flags returns the store and the labels that the program's hooks for a checkout were installed with, and whether it has any hooks.
func (p Program) Flags(top string) (flags []string, isInstalled bool) {
	command := p.installed(top, agent.SessionEnd)
	return flagsIn(command), command != ""
}

// GitFlags is Program.Flags for git's hook.
func GitFlags(ctx context.Context, git gitinfo.Git, top string) (flags []string, isInstalled bool) {
	c, err := findCheckout(ctx, git, top)
	if err != nil {
		return nil, false
	}
	command := ourLineIn(contentOf(c.script()))
	if command == "" {
		_, command = c.reach()
	}
	return flagsIn(command), command != ""
}

// Written returns when the file with the program's hooks for a checkout was last changed, or 0.
func (p Program) Written(top string) checkpoint.Time {
	info, err := os.Stat(p.File(top))
	if err != nil {
		return 0
	}
	return checkpoint.At(info.ModTime())
}

// flagsIn undoes Command, and leaves out the flags that Setup adds by itself.
func flagsIn(command string) []string {
	_, arguments, _ := strings.Cut(command, " capture hook ")
	if end := strings.LastIndex(arguments, " || true"); end >= 0 {
		arguments = arguments[:end]
	}
	words, _ := shell.Fields(arguments, func(string) string { return "" })
	return slices.DeleteFunc(words, func(word string) bool {
		name, _, hasValue := strings.Cut(word, "=")
		return !hasValue || name == "--"+ProgramFlag || name == "--"+OnlyInFlag
	})
}

// Over returns the flags of an earlier install, with those that are given now in their place.
func Over(earlier, given []string) []string {
	setting := func(flag string) string {
		name, _, _ := strings.Cut(flag, "=")
		return strings.Replace(name, "--checkpoint-repo", "--store", 1)
	}
	flags := slices.Clone(earlier)
	for _, flag := range given {
		if at := slices.IndexFunc(flags, func(old string) bool { return setting(old) == setting(flag) }); at >= 0 {
			flags[at] = flag
		} else {
			flags = append(flags, flag)
		}
	}
	return flags
}
