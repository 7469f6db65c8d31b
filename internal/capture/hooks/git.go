package hooks

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/gitinfo"
	"egg-checkpoint/internal/base/disk"
)

// scriptName is a file in git's own folder that holds the command. It outlives every hook manager, so it also shows
// that a hook which is missing was erased, and not removed on purpose.
const scriptName = "egg-checkpoint-post-commit"

// relay runs that file. It names no path of this machine and does nothing in a clone without the file, so it can be shared.
const relay = `egg_hook="$(git rev-parse --git-common-dir)/` + scriptName + `"; [ ! -f "$egg_hook" ] || sh "$egg_hook"`

// SetGit makes git run command after each commit in the checkout. With "", it removes ours.
func SetGit(ctx context.Context, git gitinfo.Git, top, command string) (Change, error) {
	change := Change{Program: Git, Hook: PostCommit, Outcome: Unchanged}
	c, err := findCheckout(ctx, git, top)
	if err != nil {
		change.Outcome, change.Why = Unavailable, checkpoint.Label(err.Error())
		return change, nil //nolint:nilerr // The change says why, and the agent's hooks work without git's.
	}
	if command == "" {
		return c.uninstall(ctx, change)
	}
	return c.install(change, command)
}

func (c checkout) install(change Change, command string) (Change, error) {
	if script := shebang + command + mark + "\n"; contentOf(c.script()) != script {
		change.Outcome = Installed
		if err := disk.Keep(c.script(), []byte(script)); err != nil {
			return change, err
		}
	}
	at := c.place()
	change.Path = checkpoint.Label(at.path)
	if at.shared != "" {
		if !c.isReached() {
			change.Outcome, change.Why = Unavailable, checkpoint.Label(at.shared)
		}
		return change, nil
	}
	if line := at.lineFor(command); ourLineIn(contentOf(at.path)) != line {
		change.Outcome = Installed
		if err := at.add(line); err != nil {
			return change, err
		}
	}
	if at.path == c.hook() || c.whyShared(c.hook()) != "" {
		return change, nil
	}
	// A line that is still in the manager's own hook would run the command a second time.
	_, err := removeLine(c.hook())
	return change, err
}

func (c checkout) uninstall(ctx context.Context, change Change) (Change, error) {
	change.Path = checkpoint.Label(c.place().path)
	for _, path := range c.everyPlace() {
		if !strings.Contains(contentOf(path), mark) || c.whyShared(path) != "" || c.hasCommittedRelay(ctx, path) {
			continue
		}
		removed, err := removeLine(path)
		if err != nil {
			return change, err
		}
		if removed {
			change.Outcome, change.Path = Removed, checkpoint.Label(path)
		}
	}
	err := os.Remove(c.script())
	if errors.Is(err, fs.ErrNotExist) {
		return change, nil
	}
	change.Outcome = Removed
	return change, err
}

// hasCommittedRelay reports whether the line in a file is the team's by now. Others rely on it, so it stays.
func (c checkout) hasCommittedRelay(ctx context.Context, path string) bool {
	inside, err := filepath.Rel(c.top, path)
	if err != nil {
		return false
	}
	committed, _ := c.git.Line(ctx, gitinfo.Call{Dir: c.top, Args: []string{"show", "HEAD:" + filepath.ToSlash(inside)}})
	return strings.Contains(committed, scriptName)
}

// Exclude has git ignore the changed files that hold a path on this machine, in every worktree. It returns those that git still tracks.
func Exclude(ctx context.Context, git gitinfo.Git, top string, changes ...Change) (exposed []string) {
	exposed = unignored(ctx, git, top, changes...)
	shared := git.CommonDir(ctx, top)
	if len(exposed) == 0 || shared == "" {
		return exposed
	}
	file := filepath.Join(shared, "info", "exclude")
	content := contentOf(file)
	for _, path := range exposed {
		if pattern := "/" + filepath.ToSlash(path) + "\n"; !strings.Contains("\n"+content, "\n"+pattern) {
			content = strings.TrimLeft(strings.TrimRight(content, "\n")+"\n"+pattern, "\n")
		}
	}
	// If that fails, the files are still named.
	_ = disk.Edit(file, []byte(content), disk.FileMode)
	return unignored(ctx, git, top, changes...)
}

// unignored lists the changed files that hold a path on this machine, and that `git add` would pick up.
func unignored(ctx context.Context, git gitinfo.Git, top string, changes ...Change) (paths []string) {
	for _, change := range changes {
		if change.inCheckout && change.Outcome == Installed && disk.Within(string(change.Path), top) {
			inside, _ := filepath.Rel(top, string(change.Path))
			status, _ := git.Line(ctx, gitinfo.Call{Dir: top, Args: []string{"status", "--porcelain", "--", inside}})
			if status != "" {
				paths = append(paths, inside)
			}
		}
	}
	return slices.Compact(paths)
}

// addByHand says how to reach the command from a hook that we do not change.
const addByHand = "Add this line to that hook, where it does nothing for other repositories: " + relay

// Advice says what is left for the user to do or to know after an install, if anything.
func Advice(change Change) string {
	switch {
	case change.Outcome == Unavailable && change.Path != "":
		return addByHand
	case change.Outcome == Unavailable:
		return "Run `egg-checkpoint capture --commit SHA` after each commit instead."
	case change.Outcome == Installed && strings.Contains(contentOf(string(change.Path)), scriptName):
		return fmt.Sprintf("The line in %s is safe to commit: it does nothing for whoever has not run this.", filepath.Base(string(change.Path)))
	}
	return ""
}
