package files

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/base/disk"
	"egg-checkpoint/internal/store"
	"egg-checkpoint/internal/store/cache"
	"egg-checkpoint/internal/store/gitobjects"
	"egg-checkpoint/internal/store/source"
	"egg-checkpoint/internal/testkit"
	"egg-checkpoint/internal/testkit/synth"
)

// digits returns about 64 bytes a line, which compress to no less than half.
func digits(seed string, lines int) string {
	var text strings.Builder
	for i := range lines {
		fmt.Fprintf(&text, "%x ", sha256.Sum256(fmt.Append(nil, seed, i)))
	}
	return text.String()
}

func TestAWriteUploadsNeitherTheIndexNorItsSessionAgain(t *testing.T) {
	dir := filepath.Join(testkit.Isolate(t), "store.git")
	testkit.Must(synth.Store{Count: 600, Turns: 1, TextBytes: 20}.WriteRepository(t.Context(), dir))
	s, other := openRepository(t, dir), openRepository(t, dir)
	add(t, s, said(first, "long", digits("", 2000)))
	testkit.Git(t, dir, "config", "receive.maxInputSize", "8000")
	add(t, other, said(second, "short", "hello"))
	add(t, s, said(third, "long", digits("", 2010)))
	if health := check(t, s, false); !health.OK || health.Checkpoints != 603 {
		t.Errorf("got %+v", health)
	}
}

func TestAReaderThatCatchesUpSeesWhatANewOneDoes(t *testing.T) {
	dir := newRepository(t)
	s, clone := openRepository(t, dir), t.TempDir()
	reader := source.Git{Objects: gitobjects.Local{Dir: dir}}
	add(t, s, said(first, "private", "one"))
	seen := testkit.Must(reader.List(t.Context(), testkit.Must(reader.Head(t.Context()))))
	catchUp := func(change string, wantShortcut bool) {
		t.Helper()
		head, tookShortcut := testkit.Must(reader.Head(t.Context())), false
		earlier := source.Earlier{IndexVersion: seen.IndexVersion, Listing: func() (*source.Listing, error) {
			tookShortcut = true
			return seen, nil
		}}
		seen = testkit.Must(reader.ListAfter(t.Context(), head, earlier))
		difference := cmp.Diff(testkit.Must(reader.List(t.Context(), head)), seen)
		if difference != "" || tookShortcut != wantShortcut {
			t.Errorf("after %s, with the shortcut %v: %s", change, tookShortcut, difference)
		}
	}
	add(t, s, said(second, "public", "two"))
	add(t, s, said(third, "public", "three"))
	catchUp("two writes", true)

	testkit.Git(t, clone, "clone", "--quiet", dir, ".")
	replaceIn(t, filepath.Join(clone, checkpoint.IndexPath), `"two"`, `"edited"`)
	testkit.Git(t, clone, "commit", "--quiet", "--all", "--amend", "--no-edit")
	testkit.Git(t, clone, "push", "--quiet", "--force")
	add(t, s, said("ckpt-aaaa0004", "public", "four"))
	catchUp("another tool's rewrite", false)
	if title := seen.Entries[1].Summary.Title; title != "edited" {
		t.Errorf("the next write put back %q", title)
	}
	forgetPrivateRun(t, s)
	catchUp("forgetting", false)
}

func TestAWriterGoesAheadOfOneThatHasStalled(t *testing.T) {
	remote, folder := &gitobjects.Remote{URL: newRepository(t)}, filepath.Join(t.TempDir(), "writer")
	defer testkit.Must(disk.Lock(t.Context(), folder+".lock"))()
	h := &host{remote: remote, dir: folder, busy: make(chan struct{}, 1), patience: time.Millisecond}
	checkAppend(t, &Store{Cache: cache.New(source.Git{}, ""), limit: readersLimit(), begin: h.begin}, []string{first}, first)
}

func TestAFullIndexIsAnnouncedAndThenRefused(t *testing.T) {
	s, warnings := InFolder("store", t.TempDir(), ""), 0
	s.limit = indexLimit{most: roomToForget + 4000, who: "tests accept", usual: 4000}
	s.Warn = func(string) { warnings++ }
	var err error
	added := 0
	for ; err == nil && added < 100; added++ {
		_, err = store.Add(t.Context(), s, []store.Addition{said(fmt.Sprintf("ckpt-aaaa%04d", added), "private", "words")})
	}
	if !errors.Is(err, ErrFull) || warnings < 2 || warnings >= added-1 {
		t.Fatalf("after %d writes and %d warnings: %v", added, warnings, err)
	}
	forgetPrivateRun(t, s)
	if health := check(t, s, false); !health.OK || health.Checkpoints != added-1 {
		t.Errorf("got %+v", health)
	}
}

func TestGitHubsLimitHoldsOnlyOnGitHub(t *testing.T) {
	for url, want := range map[string]bool{
		"https://github.com/a/b.git": true, "git@github.com:a/b.git": true, "ssh://git@ssh.github.com:443/a/b": true,
		"https://gitlab.example/github.com/b.git": false, "/srv/github.com/b.git": false,
	} {
		if got := limitAt(url).most == gitHubFileLimit; got != want {
			t.Errorf("%s: %v", url, got)
		}
	}
}

func TestSessionsThatGrowSideBySideTakeRoomInStepWithTheirLength(t *testing.T) {
	const sessions, steps, linesPerStep = 5, 6, 1000
	dir := newRepository(t)
	s := openRepository(t, dir)
	add(t, s, said(first, "first", "hello"))
	for step := 1; step <= steps; step++ {
		var batch []store.Addition
		for session := range sessions {
			id, name := fmt.Sprintf("ckpt-%x", sha256.Sum256(fmt.Append(nil, step, session)))[:21], fmt.Sprint("s", session)
			batch = append(batch, said(id, name, digits(name, step*linesPerStep)))
		}
		add(t, s, batch...)
	}
	size := 0
	for field := range strings.FieldsSeq(testkit.Git(t, dir, "cat-file", "--batch-all-objects", "--batch-check=%(objectsize:disk)")) {
		size += testkit.Must(strconv.Atoi(field))
	}
	// Compressed, a line takes about 38 bytes. Whole copies would take 3.5 times as much.
	if once := sessions * steps * linesPerStep * 38; size > once*5/4 {
		t.Errorf("%d bytes hold what takes %d once", size, once)
	}
	testkit.Git(t, dir, "fsck", "--strict")
}
