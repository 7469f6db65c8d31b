package hooks

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/gitinfo"
	"egg-checkpoint/internal/base/disk"
	"egg-checkpoint/internal/store/locate"
)

const (
	// ourLine is the comment that ends the one line that we add, by which we find it again.
	ourLine = " # added by `egg-checkpoint capture install`\n"
	shebang = "#!/bin/sh\n"
	// A hook that we cannot add a line to is moved aside under this suffix, and run after ours.
	movedSuffix = ".before-egg-checkpoint"
	runMoved    = `[ ! -x "$0` + movedSuffix + `" ] || exec "$0` + movedSuffix + `" "$@"` + "\n"
)

// SetGit makes command part of the checkout's post-commit hook. With "", it removes ours.
func SetGit(ctx context.Context, git gitinfo.Git, top, command string) (Change, error) {
	change := Change{Hook: PostCommit, Outcome: Unchanged}
	hook, why := hookPath(ctx, git, top)
	if why != "" {
		change.Outcome, change.Why = Unavailable, checkpoint.Label(why)
		return change, nil
	}
	change.Path = checkpoint.Label(hook)
	content, err := os.ReadFile(hook)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return change, err
	}
	before := string(content)
	isOurs := func(line string) bool { return strings.HasSuffix(line, ourLine) }
	others := strings.Join(slices.DeleteFunc(slices.Collect(strings.Lines(before)), isOurs), "")
	switch {
	case command != "" && !strings.Contains(before, "\n"+command+ourLine):
		change.Outcome = Installed
		return change, install(hook, others, command)
	case command == "" && others != before:
		change.Outcome = Removed
		return change, uninstall(hook, others)
	}
	return change, nil
}

// hookPath returns the checkout's post-commit hook, or else why it must not be changed.
func hookPath(ctx context.Context, git gitinfo.Git, top string) (hook, why string) {
	if err := git.CheckVersion(ctx); err != nil {
		return "", err.Error()
	}
	args := []string{"rev-parse", "--path-format=absolute", "--git-common-dir", "--git-path", "hooks"}
	folders, err := git.Line(ctx, gitinfo.Call{Dir: top, Args: args})
	gitDir, hooks, _ := strings.Cut(folders, "\n")
	if err != nil || hooks == "" {
		return "", "git does not allow hooks here, as in a sandbox"
	}
	hook = filepath.Join(hooks, PostCommit)
	if !disk.Within(hooks, gitDir) && !disk.Within(hooks, top) && !disk.Within(hooks, locate.MainCheckout(top)) {
		return "", fmt.Sprintf("core.hooksPath is %s, where a hook would record other repositories too", hooks)
	}
	if info, err := os.Lstat(hook); err == nil && !info.Mode().IsRegular() {
		return "", hook + " is a link, and what it leads to may be shared"
	}
	return hook, ""
}

// install writes the hook with our line and the others. Ours comes first, where no `exit` or `exec` of the user's can skip it.
func install(hook, others, command string) error {
	if others == "" {
		_ = os.Remove(hook)
		others = shebang
	} else if info, err := os.Stat(hook); err != nil {
		return err
	} else if !isShellScript(others) || info.Mode()&0o100 == 0 && runtime.GOOS != "windows" {
		if _, err := os.Lstat(hook + movedSuffix); err == nil {
			return fmt.Errorf("cannot move %s aside: %s is in the way", hook, hook+movedSuffix)
		}
		if err := os.Rename(hook, hook+movedSuffix); err != nil {
			return err
		}
		others = shebang + runMoved
	}
	first, rest, _ := strings.Cut(others, "\n")
	return disk.Edit(hook, []byte(first+"\n"+command+ourLine+rest), 0o755)
}

func isShellScript(content string) bool {
	first, _, _ := strings.Cut(content, "\n")
	return strings.HasPrefix(first, "#!") && slices.ContainsFunc(strings.Split(first[2:], " "), func(word string) bool {
		return slices.Contains([]string{"sh", "bash", "dash", "zsh", "ksh"}, path.Base(word))
	})
}

func uninstall(hook, others string) error {
	switch others {
	case shebang:
		return os.Remove(hook)
	case shebang + runMoved:
		return os.Rename(hook+movedSuffix, hook)
	}
	return disk.Edit(hook, []byte(others), 0o755)
}

// Unignored lists the changed files that `git add` would pick up.
func Unignored(ctx context.Context, git gitinfo.Git, top string, changes ...Change) (paths []string) {
	for _, change := range changes {
		if change.Outcome == Installed && disk.Within(string(change.Path), top) {
			inside, _ := filepath.Rel(top, string(change.Path))
			status, _ := git.Line(ctx, gitinfo.Call{Dir: top, Args: []string{"status", "--porcelain", "--", inside}})
			if status != "" {
				paths = append(paths, inside)
			}
		}
	}
	return paths
}
