package disk

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"egg-checkpoint/internal/testkit"
)

func readText(t *testing.T, content string) (string, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	testkit.WriteFile(t, path, content)
	text, err := ReadText(path)
	return string(text), err
}

func TestAnyWayOfSavingGivesTheSameText(t *testing.T) {
	for _, saved := range []string{"é\n", "é\r\n", "é\r", "\ufeffé\n", "\xff\xfe\xe9\x00\r\x00\n\x00", "\xfe\xff\x00\xe9\x00\n"} {
		if got, err := readText(t, saved); got != "é\n" || err != nil {
			t.Errorf("%q gives %q, %v", saved, got, err)
		}
	}
}

func TestWhatIsNoTextOrTooLargeIsRefused(t *testing.T) {
	full := strings.Repeat("a", MaxTextFile)
	for content, want := range map[string]error{
		"": nil, "a": nil, full: nil, full + "a": ErrTooLarge, "a\x00b\x00": ErrNotText, "\x00a\x00b": ErrNotText,
	} {
		if got, err := readText(t, content); !errors.Is(err, want) || err == nil && got != content {
			t.Errorf("%.10q, of %d bytes, gives %v", content, len(content), err)
		}
	}
}

func TestEditFollowsALinkAndKeepsTheMode(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no file modes")
	}
	dir := t.TempDir()
	file, link := filepath.Join(dir, "new", "file"), filepath.Join(dir, "link")
	expect := func(content string, mode os.FileMode) {
		t.Helper()
		got, gotMode := string(testkit.Must(os.ReadFile(file))), testkit.Must(os.Stat(file)).Mode()
		if got != content || gotMode != mode {
			t.Errorf("got %q with mode %v, want %q with %v", got, gotMode, content, mode)
		}
	}
	testkit.Check(t, Edit(file, []byte("one"), 0o755))
	testkit.Check(t, os.Symlink(file, link))
	testkit.Check(t, Edit(link, []byte("two"), 0o644))
	expect("two", 0o755)
	testkit.Check(t, Keep(file, []byte("three")))
	expect("three", 0o600)
}

func TestAFailedWriteLeavesNothingBehind(t *testing.T) {
	dir := t.TempDir()
	testkit.WriteFile(t, filepath.Join(dir, "folder", "file"), "")
	err := Replace(filepath.Join(dir, "folder"), []byte("a"))
	if entries := testkit.Must(os.ReadDir(dir)); err == nil || len(entries) != 1 {
		t.Errorf("got %v, leaving %v", err, entries)
	}
}

func TestOnlyOldPartialsAreSwept(t *testing.T) {
	dir := t.TempDir()
	for name, age := range map[string]time.Duration{".partial-old": time.Hour, ".partial-new": 0, "whole": time.Hour} {
		path := filepath.Join(dir, name)
		testkit.WriteFile(t, path, "")
		testkit.Check(t, os.Chtimes(path, time.Time{}, time.Now().Add(-age)))
	}
	SweepPartials(dir)
	if left := testkit.Must(os.ReadDir(dir)); len(left) != 2 || left[0].Name() != ".partial-new" || left[1].Name() != "whole" {
		t.Errorf("left %v", left)
	}
}

func TestALockKeepsOthersOutUntilItIsReleased(t *testing.T) {
	for _, path := range []string{t.TempDir(), filepath.Join(t.TempDir(), "new", "lock")} {
		first, second := testkit.Must(Share(t.Context(), path)), testkit.Must(Share(t.Context(), path))
		first()
		_, err := TryLock(path)
		if !errors.Is(err, ErrBusy) {
			t.Errorf("beside a shared lock: %v", err)
		}
		second()
		unlock := testkit.Must(Lock(t.Context(), path))
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
		_, err = Share(ctx, path)
		cancel()
		if !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("beside an exclusive lock: %v", err)
		}
		unlock()
		testkit.Must(TryLock(path))()
	}
}

func TestWithin(t *testing.T) {
	for path, want := range map[string]bool{"/a/b": true, "/a/b/..c": true, "/a/bc": false, "/a": false, "/a/b/../c": false} {
		if Within(path, "/a/b") != want {
			t.Errorf("%s is misjudged", path)
		}
	}
}

func TestNameForNeverChanges(t *testing.T) {
	// This is the start of what `printf 'a\0b' | sha256sum` prints.
	if got := NameFor("a", "b"); got != "59b271ae1bbcb1d31d419298" {
		t.Errorf("got %s", got)
	}
}
