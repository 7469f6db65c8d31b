//go:build unix

package hooks

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"egg-checkpoint/gitinfo"
	"egg-checkpoint/internal/testkit"
)

func newCheckout(t *testing.T) (top, hook string) {
	t.Helper()
	top = filepath.Join(testkit.Must(filepath.EvalSymlinks(testkit.Isolate(t))), "shop")
	testkit.Git(t, ".", "init", "--quiet", "--template=", top)
	return top, filepath.Join(top, ".git", "hooks", PostCommit)
}

func setGit(t *testing.T, top, command, wantOutcome string) Change {
	t.Helper()
	change, err := SetGit(t.Context(), gitinfo.Git{}, top, command)
	if err != nil || change.Outcome != wantOutcome {
		t.Fatalf("setting %q gives %+v, %v; want %s", command, change, err, wantOutcome)
	}
	return change
}

func TestOurLineRunsFirstAndTheUsersHookComesBack(t *testing.T) {
	for name, c := range map[string]struct {
		theirs  string
		mode    os.FileMode
		printed string
	}{
		"no hook":            {"", 0, "ours\n"},
		"a script":           {"#!/usr/bin/env sh\necho theirs\nexit 0\n", 0o750, "ours\ntheirs\n"},
		"another language":   {"#!/bin/cat\n", 0o700, "ours\n#!/bin/cat\n"},
		"one that is unused": {"#!/bin/sh\necho theirs\n", 0o600, "ours\n"},
	} {
		t.Run(name, func(t *testing.T) {
			top, hook := newCheckout(t)
			if c.theirs != "" {
				testkit.WriteFile(t, hook, c.theirs)
				testkit.Check(t, os.Chmod(hook, c.mode))
			}
			setGit(t, top, "", Unchanged)
			setGit(t, top, "echo earlier", Installed)
			setGit(t, top, "echo ours", Installed)
			setGit(t, top, "echo ours", Unchanged)
			if printed, err := exec.Command(hook).Output(); err != nil || string(printed) != c.printed {
				t.Errorf("the hook prints %q, %v", printed, err)
			}
			setGit(t, top, "", Removed)
			left := testkit.Must(filepath.Glob(hook + "*"))
			if c.theirs == "" {
				if len(left) > 0 {
					t.Errorf("%v is left", left)
				}
				return
			}
			content, mode := testkit.Must(os.ReadFile(hook)), testkit.Must(os.Stat(hook)).Mode()
			if string(content) != c.theirs || mode != c.mode || len(left) != 1 {
				t.Errorf("the hook comes back as %q with mode %v, among %v", content, mode, left)
			}
		})
	}
}

func TestAHookThatWasMovedAsideIsNeverOverwritten(t *testing.T) {
	top, hook := newCheckout(t)
	testkit.WriteFile(t, hook, "#!/bin/cat\n")
	testkit.WriteFile(t, hook+movedSuffix, "precious")
	_, err := SetGit(t.Context(), gitinfo.Git{}, top, "echo ours")
	if err == nil || string(testkit.Must(os.ReadFile(hook+movedSuffix))) != "precious" {
		t.Errorf("got %v", err)
	}
}

func TestAHookThatOtherRepositoriesMayShareIsLeftAlone(t *testing.T) {
	top, hook := newCheckout(t)
	shared := filepath.Join(filepath.Dir(top), "shared")
	testkit.Check(t, os.MkdirAll(filepath.Dir(hook), 0o700))
	testkit.Check(t, os.Symlink(shared, hook))
	if change := setGit(t, top, "echo ours", Unavailable); !strings.Contains(string(change.Why), "is a link") {
		t.Errorf("a link gives %+v", change)
	}
	testkit.Git(t, top, "config", "core.hooksPath", shared)
	if change := setGit(t, top, "echo ours", Unavailable); !strings.Contains(string(change.Why), "core.hooksPath") {
		t.Errorf("a shared folder gives %+v", change)
	}
}

func TestSettingsWithAPathOfThisMachineStayOutOfCommits(t *testing.T) {
	top, _ := newCheckout(t)
	changes := []Change{setGit(t, top, "echo ours", Installed), testkit.Must(setEnd(top, ours))}
	git := func(args ...string) string {
		return testkit.Must(gitinfo.Git{}.Line(t.Context(), gitinfo.Call{Dir: top, Args: args}))
	}
	if got := Exclude(t.Context(), gitinfo.Git{}, top, changes...); len(got) > 0 || git("add", "--all", "--dry-run") != "" {
		t.Errorf("a commit would pick them up: %v", got)
	}
	git("add", "--force", ".claude")
	if got := Exclude(t.Context(), gitinfo.Git{}, top, changes...); !slices.Equal(got, []string{".claude/settings.local.json"}) {
		t.Errorf("once they are tracked: %v", got)
	}
}

func TestACommandQuotesItsWordsAndAlwaysSucceeds(t *testing.T) {
	line := Command("echo", PostCommit, []string{"--store", "it's  $HOME"})
	printed, err := exec.Command("sh", "-c", line).Output()
	if err != nil || string(printed) != "capture hook post-commit --store it's  $HOME\n" {
		t.Errorf("%s prints %q, %v", line, printed, err)
	}
	gone := Command(filepath.Join(t.TempDir(), "gone"), PostCommit, nil)
	if err := exec.Command("sh", "-c", gone).Run(); err != nil {
		t.Errorf("without the program: %v", err)
	}
}
