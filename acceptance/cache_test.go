//go:build unix

package acceptance

import (
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"egg-checkpoint/internal/testkit"
	"egg-checkpoint/internal/testkit/synth"
)

// questions read every part of the cache between them.
var questions = [][]string{
	{"cost", "--json"},
	{"search", "--text", "segmentation FAULT", "--limit", "0", "--json"},
	{"context", "--agent-type", "reviewer_code", "--files", "--json"},
}

// The store of the cache's tests, and its answers, are made once.
var (
	syntheticMade    sync.Once
	syntheticAnswers []string
	syntheticHub     = sharedHub{name: "synthetic.git"}
)

// cachedWorld returns a world with a store on the hub, and the true answers to the questions.
func cachedWorld(t *testing.T) (w *world, answers []string) {
	t.Helper()
	t.Parallel()
	w = newWorld(t)
	store := filepath.Join(sharedDir, "synthetic")
	syntheticMade.Do(func() {
		testkit.WriteFolder(t, store, testkit.Synthetic(t, synth.Store{Count: 120, Turns: 3, TextBytes: 600, Seed: 7}))
		for _, question := range questions {
			answer := w.ok(append(question, "--store", store)...)
			if !strings.Contains(answer, "coder") && !strings.Contains(answer, "ckpt-") {
				t.Fatalf("%v finds nothing, so it would prove nothing", question)
			}
			syntheticAnswers = append(syntheticAnswers, answer)
		}
	})
	if len(syntheticAnswers) != len(questions) {
		t.Fatal("another test failed to make the shared store")
	}
	syntheticHub.publishTo(w, store)
	w.setenv("EGG_CHECKPOINT_CACHE_DIR=" + w.path("cache"))
	return w, syntheticAnswers
}

func (w *world) checkAnswers(after string, answers []string) {
	w.t.Helper()
	for i, question := range questions {
		if done := finish(w.command(append(question, "--strict")...)); done.stdout != answers[i] {
			w.t.Fatalf("after %s, %v gives another answer: exit %d: %s", after, question, done.code, done.stderr)
		}
	}
}

func filesUnder(t *testing.T, dir string) (paths []string) {
	t.Helper()
	testkit.Check(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			paths = append(paths, path)
		}
		return err
	}))
	return paths
}

func TestDamageToAnyCacheFileChangesNoAnswer(t *testing.T) {
	w, answers := cachedWorld(t)
	w.ok("sync")
	testkit.Check(t, os.Rename(w.path("cache"), w.path("whole")))
	damages := map[string]func([]byte) []byte{
		"cutting": func(content []byte) []byte { return content[:len(content)/2] },
		"flipping bits in": func(content []byte) []byte {
			for at := len(content) / 20; at < len(content)*9/10; at += 997 {
				content[at] ^= 0x10
			}
			return content
		},
	}
	for _, whole := range filesUnder(t, w.path("whole")) {
		content := testkit.Must(os.ReadFile(whole))
		for name, damage := range damages {
			if len(content) == 0 {
				continue
			}
			testkit.WriteFolder(t, w.path("cache"), os.DirFS(w.path("whole")))
			path := strings.Replace(whole, "whole", "cache", 1)
			testkit.WriteFile(t, path, string(damage([]byte(string(content)))))
			if strings.Contains(path, "mirror.git") {
				// Otherwise the mirror would not be read at all.
				testkit.Check(t, os.RemoveAll(testkit.Must(filepath.Glob(w.path("cache/stores/*/v*")))[0]))
			}
			w.checkAnswers(name+" "+path, answers)
		}
	}
}

func TestAnotherVersionsCacheIsLeftAlone(t *testing.T) {
	w, answers := cachedWorld(t)
	w.ok("sync")
	ours := testkit.Must(filepath.Glob(w.path("cache/stores/*/v*")))[0]
	theirs := ours + "0"
	testkit.Check(t, os.Rename(ours, theirs))
	before := len(filesUnder(t, theirs))
	w.checkAnswers("another version", answers)
	if after := len(filesUnder(t, theirs)); after != before {
		t.Errorf("its %d files became %d", before, after)
	}
}

func TestSixteenFirstRunsAtOnce(t *testing.T) {
	w, answers := cachedWorld(t)
	for _, lost := range []string{"cache", "cache/stores/*/mirror.git", "cache/stores/*/v*/basics-*"} {
		for _, path := range testkit.Must(filepath.Glob(w.path(lost))) {
			testkit.Check(t, os.RemoveAll(path))
		}
		var running sync.WaitGroup
		for i := range 16 {
			running.Go(func() {
				if done := finish(w.command(questions[i%len(questions)]...)); done.stdout != answers[i%len(questions)] {
					t.Errorf("without %s, run %d gives another answer: exit %d: %s", lost, i, done.code, done.stderr)
				}
			})
		}
		running.Wait()
	}
}

// killAfter ends a process as `kill -9` does.
func killAfter(t *testing.T, command *exec.Cmd, delay time.Duration) {
	t.Helper()
	testkit.Check(t, command.Start())
	time.Sleep(delay)
	_ = command.Process.Kill()
	_ = command.Wait()
}

func TestKillAtAnyMomentChangesNoAnswer(t *testing.T) {
	w, answers := cachedWorld(t)
	started := time.Now()
	w.ok("sync")
	whole, random := time.Since(started), rand.New(rand.NewPCG(1, 2))
	for range 10 {
		testkit.Check(t, os.Rename(w.path("cache"), filepath.Join(t.TempDir(), "old")))
		// Squaring favours the start, where git is at work.
		share := random.Float64()
		killAfter(t, w.command("sync"), time.Duration(share*share*float64(whole)))
		w.checkAnswers("a kill", answers)
	}
}

// onTinyDisk runs a shell script with a real file system of the given size mounted on dir.
func (w *world) onTinyDisk(dir, size, script string, args ...string) result {
	w.t.Helper()
	testkit.Check(w.t, os.MkdirAll(dir, 0o700))
	mount := []string{"--user", "--map-root-user", "--mount", "sh", "-c"}
	if done := finish(w.program("unshare", append(mount, "mount -t tmpfs none "+dir)...)); done.code != 0 {
		w.t.Skipf("cannot mount a small disk: %s", done.stderr)
	}
	return finish(w.program("unshare", append(append(mount, "mount -t tmpfs -o size="+size+" none "+dir+" && "+script, "sh"), args...)...))
}

func TestFullDiskChangesNoAnswer(t *testing.T) {
	w, answers := cachedWorld(t)
	for _, size := range []string{"4k", "64k", "256k", "512k"} {
		for i, question := range questions {
			// The first run fills the disk for the second.
			done := w.onTinyDisk(w.path("cache"), size, `egg-checkpoint "$@" && egg-checkpoint "$@"`, question...)
			if done.stdout != answers[i]+answers[i] {
				t.Errorf("on a disk of %s, %v gives another answer: exit %d: %s", size, question, done.code, done.stderr)
			}
		}
	}
	done := w.onTinyDisk(w.path("cache"), "64k", "egg-checkpoint sync")
	if done.code != 1 || !strings.Contains(done.stderr, "no space left") {
		t.Errorf("sync on a full disk: exit %d: %s", done.code, done.stderr)
	}
}
