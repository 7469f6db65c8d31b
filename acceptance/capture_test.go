//go:build unix

package acceptance

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/testkit"
)

// checkStore checks that each checkpoint arrived exactly once, and that the index matches the files.
func (w *world) checkStore(store string, checkpoints int, used checkpoint.Tokens) {
	w.t.Helper()
	w.ok("fsck", "--store", store)
	want := fmt.Sprintf("[%d,%d,%d]\n", checkpoints, used.Output, used.CacheRead)
	got := w.ok("cost", "--store", store, "--strict", "--jq", "[.checkpoint_count, .total_output_tokens, .total_cache_read_tokens]")
	if got != want {
		w.t.Errorf("the store holds %s, want %s", got, want)
	}
}

func TestSixteenWritersAtOnce(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	var used checkpoint.Tokens
	var writers sync.WaitGroup
	for i := range 16 {
		path, tokens := writeSession(t, w.root, "s"+strconv.Itoa(i), 2)
		used = used.Plus(tokens)
		// Folders of their own make them race as separate machines do, to a store that does not exist yet.
		command := w.command("capture", path, "--store", w.path("store.git"))
		command.Env = append(slices.Clone(w.env), "HOME="+w.path("writer", strconv.Itoa(i)))
		writers.Go(func() {
			if done := finish(command); done.code != 0 {
				t.Errorf("writer %d: %s", i, done.stderr)
			}
		})
	}
	writers.Wait()
	w.checkStore(w.path("store.git"), 16, used)
}

func TestKillAtAnyStepOfACaptureLosesNothing(t *testing.T) {
	t.Parallel()
	w, random := newWorld(t), rand.New(rand.NewPCG(3, 4))
	w.setenv("EGG_CHECKPOINT_STORE="+w.path("store.git"), "EGG_CHECKPOINT_BACKGROUND=false")
	var used checkpoint.Tokens
	var whole time.Duration
	const sessions = 14
	for i := range sessions {
		path, tokens := writeSession(t, w.root, "s"+strconv.Itoa(i), 2)
		used = used.Plus(tokens)
		hook := w.command("capture", "hook", "session-end")
		hook.Stdin = strings.NewReader(fmt.Sprintf(`{"transcript_path":%q}`, path))
		testkit.Check(t, hook.Run())
		if started := time.Now(); i < 2 {
			w.ok("capture", "flush")
			whole = time.Since(started)
		} else {
			killAfter(t, w.command("capture", "flush"), time.Duration(random.Float64()*1.2*float64(whole)))
		}
	}
	w.ok("capture", "flush")
	w.checkStore(w.path("store.git"), sessions, used)
}

func TestAFullDiskLosesNothing(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	_, used := writeSession(t, w.root, "s1", 40)
	tiny := w.path("tiny")
	// The disk under the spool, the cache or the store is filled, and then freed.
	for _, setting := range []string{"EGG_CHECKPOINT_DATA_DIR", "EGG_CHECKPOINT_CACHE_DIR", "EGG_CHECKPOINT_STORE"} {
		testkit.Check(t, os.RemoveAll(w.path("store.git")))
		done := w.onTinyDisk(tiny, "2m", fmt.Sprintf(`export EGG_CHECKPOINT_STORE=%s; export %s=%s/in
			head -c 2080000 /dev/zero >%[3]s/ballast
			! egg-checkpoint capture >&2 && rm %[3]s/ballast && egg-checkpoint capture flush >&2 && egg-checkpoint capture >&2 &&
			egg-checkpoint fsck >&2 && egg-checkpoint cost --jq '[.checkpoint_count, .total_output_tokens]'`,
			w.path("store.git"), setting, tiny))
		if want := fmt.Sprintf("[1,%d]\n", used.Output); done.stdout != want {
			t.Errorf("with %s full: got %q, want %q: %s", setting, done.stdout, want, done.stderr)
		}
	}
}

func TestACommitIsDeliveredInTheBackground(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	writeSession(t, w.root, "s1", 1)
	w.ok("capture", "install", "--store", w.path("store.git"))
	if done := finish(w.program("git", "commit", "--quiet", "--allow-empty", "--message", "work")); done.code != 0 || done.stderr != "" {
		t.Fatalf("%+v", done)
	}
	sha := testkit.Git(t, w.path("repos/shop"), "rev-parse", "HEAD")
	if !eventually(func() bool { return finish(w.command("show", sha, "--store", w.path("store.git"))).code == 0 }) {
		t.Error("the commit never arrived")
	}
	// This waits for the background process to let go of the spool.
	w.ok("capture", "flush")
}
