//go:build unix

package gitinfo_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"egg-checkpoint/gitinfo"
	"egg-checkpoint/internal/testkit"
)

// standIn puts a shell script on the path, in the place of git.
func standIn(t *testing.T, script string) {
	t.Helper()
	bin := t.TempDir()
	testkit.Check(t, os.WriteFile(filepath.Join(bin, "git"), []byte("#!/bin/sh\n"+script), 0o700))
	t.Setenv("PATH", bin+":"+os.Getenv("PATH"))
}

func TestOpenTellsWhyAFolderHasNoRepository(t *testing.T) {
	home := testkit.Must(filepath.EvalSymlinks(testkit.Isolate(t)))
	top := filepath.Join(home, "shop")
	_, err := gitinfo.Git{}.Open(t.Context(), home)
	if !errors.Is(err, gitinfo.ErrNotRepository) {
		t.Errorf("a plain folder gives %v", err)
	}
	testkit.Git(t, home, "init", "--quiet", top)
	got, err := gitinfo.Git{}.Open(t.Context(), top)
	if !errors.Is(err, gitinfo.ErrNoOrigin) || got.Dir != top {
		t.Errorf("a checkout without origin gives %+v, %v", got, err)
	}
	testkit.Git(t, top, "remote", "add", "origin", "git@git.example:acme/shop.git")
	testkit.WriteFile(t, filepath.Join(top, "inside", "file"), "")
	t.Setenv("GIT_DIR", filepath.Join(home, "elsewhere"))
	got, err = gitinfo.Git{}.Open(t.Context(), filepath.Join(top, "inside"))
	if err != nil || got != (gitinfo.Checkout{Dir: top, OriginURL: "git@git.example:acme/shop.git", Repo: "acme/shop"}) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestACallsSettingsAddToTheUsers(t *testing.T) {
	home := testkit.Isolate(t)
	t.Setenv("GIT_CONFIG_COUNT", "1")
	t.Setenv("GIT_CONFIG_KEY_0", "a.b")
	t.Setenv("GIT_CONFIG_VALUE_0", "theirs")
	call := gitinfo.Call{Dir: home, Args: []string{"config", "--get-all", "a.b"}, Config: []gitinfo.Setting{{Key: "a.b", Value: "ours"}}}
	got, err := gitinfo.Git{}.Line(t.Context(), call)
	if got != "theirs\nours" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestAFailureKeepsItsCauseAndLosesItsCredentials(t *testing.T) {
	standIn(t, `printf 'hint: wait\nfatal: cannot reach %s.\n\nGeneral advice\n' "$2" >&2; exit 128`)
	var traced string
	git := gitinfo.Git{Trace: func(call string, _ time.Duration, _ error) { traced = call }}
	_, err := git.Output(t.Context(), gitinfo.Call{Args: []string{"fetch", "https://u:secret@h/a"}})
	if !gitinfo.Said(err, "cannot reach") || err.Error() != "git fetch: cannot reach https://h/a" || traced != "git fetch https://h/a" {
		t.Errorf("got %v, traced as %q", err, traced)
	}
}

func TestACallThatHangsIsStopped(t *testing.T) {
	standIn(t, "sleep 5")
	_, err := gitinfo.Git{Timeout: 20 * time.Millisecond}.Output(t.Context(), gitinfo.Call{Args: []string{"fetch"}})
	if !errors.Is(err, gitinfo.ErrTimeout) {
		t.Errorf("got %v", err)
	}
}

func TestOnlyAGitThatSaysItIsOldIsRefused(t *testing.T) {
	for version, tooOld := range map[string]bool{"1.99.0": true, "2.30.9": true, "2.31.0": false, "3.0.0": false, "unknown": false} {
		standIn(t, "echo git version "+version)
		err := gitinfo.Git{}.CheckVersion(t.Context())
		if (err != nil) != tooOld || tooOld && !strings.Contains(err.Error(), "too old") {
			t.Errorf("%s gives %v", version, err)
		}
	}
}
