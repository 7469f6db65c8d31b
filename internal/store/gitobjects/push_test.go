package gitobjects

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"egg-checkpoint/gitinfo"
	"egg-checkpoint/internal/testkit"
)

func noise(seed byte, size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(data)
	return data
}

func fileWith(path string, content, base []byte) NewFile {
	return NewFile{Path: path, Content: func() ([]byte, error) { return content, nil }, Base: func() []byte { return base }}
}

// pushTo commits files on top of what a repository has.
func pushTo(t *testing.T, hub string, commit Commit) error {
	t.Helper()
	remote := &Remote{URL: hub, Dir: filepath.Join(t.TempDir(), "mirror.git")}
	commit.Parent, commit.Message = testkit.Must(remote.Tip(t.Context())), "Add"
	if commit.Parent != "" {
		testkit.Must(remote.Tree(t.Context(), commit.Parent))
	}
	_, err := remote.Push(t.Context(), commit)
	return err
}

func emptyHub(t *testing.T, initArgs ...string) string {
	t.Helper()
	hub := filepath.Join(testkit.Isolate(t), "hub.git")
	testkit.InitHub(t, hub, initArgs...)
	return hub
}

func TestOnlyTheDifferenceOfAFileIsSent(t *testing.T) {
	base := noise(1, 2_000_000)
	grown := slices.Concat(base[:1000], noise(2, 300), base[1000:1_500_000], base[1_600_000:], noise(3, 300))
	for _, format := range []string{"sha1", "sha256"} {
		hub := emptyHub(t, "--object-format="+format)
		testkit.Check(t, pushTo(t, hub, Commit{Files: []NewFile{fileWith("file", base, nil)}}))
		testkit.Git(t, hub, "config", "receive.maxInputSize", "2000")
		testkit.Check(t, pushTo(t, hub, Commit{Files: []NewFile{fileWith("file", grown, base)}}))
		testkit.Git(t, hub, "fsck", "--strict")
		if got := testkit.Git(t, hub, "rev-parse", BranchRef+":file"); got != BlobName(got, grown) {
			t.Errorf("with %s another file arrived", format)
		}
		whole := pushTo(t, hub, Commit{Files: []NewFile{fileWith("file", noise(4, 3000), grown)}})
		if _, refused := errors.AsType[*Refusal](whole); !refused {
			t.Errorf("a push over the host's limit gives %v", whole)
		}
	}
}

func leaveLocks(t *testing.T, hub string, names ...string) {
	t.Helper()
	for _, name := range names {
		lock, longAgo := filepath.Join(hub, name+".lock"), time.Now().Add(-time.Minute)
		testkit.WriteFile(t, lock, "")
		testkit.Check(t, os.Chtimes(lock, longAgo, longAgo))
	}
}

func TestALockThatAKilledGitLeftIsPassed(t *testing.T) {
	hub := emptyHub(t)
	testkit.Check(t, pushTo(t, hub, Commit{Files: []NewFile{fileWith("a", []byte("a"), nil)}}))
	leaveLocks(t, hub, BranchRef, "HEAD")
	testkit.Check(t, pushTo(t, hub, Commit{Files: []NewFile{fileWith("b", []byte("b"), nil)}}))
	if files := testkit.Git(t, hub, "ls-tree", "--name-only", BranchRef); files != "a\nb" {
		t.Errorf("it has %q", files)
	}
}

func TestEraseLeavesNothingOfAReplacedHistory(t *testing.T) {
	hub, secret := emptyHub(t), []byte("the words")
	testkit.Git(t, hub, "config", "receive.unpackLimit", "1")
	testkit.Git(t, hub, "config", "core.logAllRefUpdates", "true")
	testkit.Git(t, hub, "config", "gc.bigPackThreshold", "1")
	testkit.Check(t, pushTo(t, hub, Commit{Files: []NewFile{fileWith("a", secret, nil), fileWith("b", []byte("b"), nil)}}))
	// A push that is killed leaves its pack marked to be kept, or its objects in quarantine.
	pack := testkit.Must(filepath.Glob(filepath.Join(hub, "objects/pack/*.pack")))[0]
	testkit.WriteFile(t, strings.TrimSuffix(pack, "pack")+"keep", "receive-pack 4242 on laptop\n")
	quarantined := filepath.Join(hub, "objects/tmp_objdir-incoming-abc123/pack/tmp_pack_abc123")
	testkit.WriteFile(t, quarantined, string(secret))

	testkit.Check(t, pushTo(t, hub, Commit{Removed: []string{"a"}, ReplacesHistory: true}))
	leaveLocks(t, hub, "packed-refs", "gc.pid", "objects/info/commit-graph")
	testkit.Check(t, (&Remote{URL: hub}).Erase(t.Context()))
	objects := testkit.Git(t, hub, "cat-file", "--batch", "--batch-all-objects")
	_, err := os.Stat(quarantined)
	if bytes.Contains([]byte(objects), secret) || err == nil {
		t.Errorf("the words are still there; the quarantine gives %v", err)
	}
	testkit.Git(t, hub, "fsck", "--strict")

	testkit.Git(t, hub, "branch", "main", BranchRef)
	if err := (&Remote{URL: hub}).Erase(t.Context()); !errors.Is(err, ErrNotOurs) {
		t.Errorf("a repository with other branches gives %v", err)
	}
}

func TestARefusalIsToldFromALostRace(t *testing.T) {
	const status = "To https://example.com/a.git\n ! [remote rejected] 1a2b -> egg/checkpoints/v2 "
	for stderr, want := range map[string]string{
		"remote: error:\nremote: error: No.\nremote: --\nremote: To go on, ask.\n" + status + "(hook)\n": "No.\nTo go on, ask.\n(hook)",

		status + "(cannot lock ref 'refs/heads/egg/checkpoints/v2': is at 1 but expected 2)\n": "",
		" ! [rejected] 1a2b -> egg/checkpoints/v2 (fetch first)\n":                             "",
		"fatal: unable to access 'https://example.com/a.git/': Could not resolve host\n":       "",
	} {
		got := ""
		if refusal, refused := errors.AsType[*Refusal](asRefusal(&gitinfo.Error{ExitCode: 1, Stderr: stderr})); refused {
			got = refusal.Reason
		}
		if got != want {
			t.Errorf("%q gives %q", stderr, got)
		}
	}
}
