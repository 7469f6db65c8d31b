//go:build unix

package snapshot

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"egg-checkpoint/internal/testkit"
)

// workspace is a folder with one file, and a manager of its snapshots. Containers are tested in acceptance, on a real engine.
type workspace struct {
	*Manager
	t        *testing.T
	target   *Target
	warnings string
}

func newWorkspace(t *testing.T) *workspace {
	t.Helper()
	dir := filepath.Join(testkit.Isolate(t), FolderName)
	testkit.Check(t, os.Mkdir(dir, 0o700))
	w := &workspace{Manager: testkit.Must(Open(dir)), t: t}
	w.Note = func(string, ...any) {}
	w.Warn = func(format string, args ...any) { w.warnings += fmt.Sprintf(format, args...) + "\n" }
	w.target = testkit.Must(w.FindFolder(t.TempDir()))
	w.write("good")
	return w
}

func (w *workspace) write(content string) {
	testkit.WriteFile(w.t, filepath.Join(w.target.Folder, "file"), content)
}

func (w *workspace) expect(want, after string) {
	w.t.Helper()
	if got, err := os.ReadFile(filepath.Join(w.target.Folder, "file")); string(got) != want {
		w.t.Errorf("after %s, the file has %q, %v; want %q", after, got, err, want)
	}
}

func (w *workspace) create() *Record { return testkit.Must(w.Create(w.t.Context(), w.target, "")) }

func (w *workspace) restore(id string) *Restored {
	return testkit.Must(w.Restore(w.t.Context(), testkit.Must(w.Find(id)), func([]Change) error { return nil }))
}

func TestARestoreAsksFirstAndCanBeUndone(t *testing.T) {
	w := newWorkspace(t)
	saved := w.create()
	w.write("later")
	_, err := w.Restore(t.Context(), saved, func(changes []Change) error { return fmt.Errorf("not %v", changes) })
	if err == nil || err.Error() != "not [{{modified file} folder}]" {
		t.Errorf("a refusal gives %v", err)
	}
	w.expect("later", "a refusal")
	restored := w.restore(saved.ID)
	w.expect("good", "a restore")
	w.restore(string(restored.Undo))
	w.expect("later", "undoing it")
}

func TestARunIsRolledBackUnlessItSucceeds(t *testing.T) {
	for _, c := range []struct {
		strategy string
		args     []string
		code     int
		want     string
	}{
		{"", []string{"sh", "-c", "printf new >file"}, 0, "new"},
		{"", []string{"sh", "-c", "printf new >file; exit 7"}, 7, "good"},
		{"", []string{"no-such-program"}, exitNotFound, "good"},
		{None, []string{"sh", "-c", "printf new >file; exit 7"}, 7, "new"},
	} {
		w := newWorkspace(t)
		// The command inherits our folder unless Run gives it the target's.
		t.Chdir(t.TempDir())
		code, err := w.Run(t.Context(), w.target, c.strategy, Command{Args: c.args, Out: io.Discard, Errors: io.Discard})
		if code != c.code || err != nil {
			t.Errorf("%v exits with %d, %v", c.args, code, err)
		}
		if left := w.Interruptions(t.Context()); len(left) > 0 {
			t.Errorf("%v leaves %v", c.args, left)
		}
		w.expect(c.want, fmt.Sprint(c.args))
		if warned := strings.Contains(w.warnings, "nothing of"); warned != (c.strategy == None) {
			t.Errorf("with the strategy %q, the warnings are %q", c.strategy, w.warnings)
		}
	}
}

// interrupt leaves the journal of a command that died while it ran, or while it rolled back, and then some later work.
func (w *workspace) interrupt(running bool) *Record {
	saved := w.create()
	j := &journal{Version: formatVersion, Resources: saved.resources(), Snapshot: saved.ID, Running: running}
	testkit.Check(w.t, w.writeJournal(j))
	w.write("later")
	return saved
}

func TestAfterAKillOnlyARestoreChangesTheFolder(t *testing.T) {
	for _, running := range []bool{true, false} {
		for _, c := range []struct {
			name string
			do   func(*workspace, *Record) error
			want string
			// settles says that the interruption is no longer reported, and needsWhole that a half-done rollback is refused.
			settles, needsWhole bool
		}{
			{name: "diff", want: "later", do: func(w *workspace, saved *Record) error {
				_, err := w.Diff(t.Context(), saved)
				return err
			}},
			{name: "prune", want: "later", do: func(w *workspace, saved *Record) error {
				testkit.Must(w.Remove(t.Context(), w.Expired(0, time.Now().Add(time.Hour))))
				_, err := w.Find(saved.ID)
				return err
			}},
			{name: "rm", want: "later", settles: true, needsWhole: true, do: func(w *workspace, saved *Record) error {
				_, err := w.Remove(t.Context(), []*Record{saved})
				return err
			}},
			{name: "create", want: "later", settles: true, do: func(w *workspace, _ *Record) error {
				_, err := w.Create(t.Context(), w.target, "")
				return err
			}},
			{name: "run", want: "later", settles: true, needsWhole: true, do: func(w *workspace, _ *Record) error {
				_, err := w.Run(t.Context(), w.target, "", Command{Args: []string{"false"}})
				return err
			}},
			{name: "restore", want: "good", settles: true, do: func(w *workspace, saved *Record) error {
				w.restore(saved.ID)
				return nil
			}},
		} {
			w := newWorkspace(t)
			err := c.do(w, w.interrupt(running))
			w.expect(c.want, c.name)
			refused, settled := c.needsWhole && !running, len(w.Interruptions(t.Context())) == 0
			if (err != nil) != refused || settled != (c.settles && !refused) {
				t.Errorf("with running=%v, %s gives %v, and settled is %v", running, c.name, err, settled)
			}
		}
	}
}

func TestACommandThatIsAliveIsNotReportedAsInterrupted(t *testing.T) {
	w := newWorkspace(t)
	unlock := testkit.Must(w.lock(t.Context(), w.interrupt(true).resources(), false))
	defer unlock()
	if got := w.Interruptions(t.Context()); len(got) > 0 {
		t.Errorf("got %v", got)
	}
}

func TestNoContentIsRemovedWhileTheRecordsCannotBeListed(t *testing.T) {
	w := newWorkspace(t)
	w.create()
	records := filepath.Join(w.Dir, "records")
	testkit.Check(t, os.Rename(records, records+"-away"))
	testkit.Check(t, os.Symlink(records, records))
	if removed := testkit.Must(w.Remove(t.Context(), nil)); removed.Freed != 0 {
		t.Errorf("got %+v", removed)
	}
}

func TestRemoveFreesOnlyWhatNoOtherSnapshotNeeds(t *testing.T) {
	w := newWorkspace(t)
	kept := w.create()
	w.write(strings.Repeat("x", 10_000))
	removed := testkit.Must(w.Remove(t.Context(), []*Record{w.create()}))
	if removed.Freed < 10_000 || len(testkit.Must(w.Records())) != 1 {
		t.Errorf("got %+v", removed)
	}
	w.restore(kept.ID)
	w.expect("good", "a restore")
}

func TestNoContentIsRemovedWhileARecordCannotBeRead(t *testing.T) {
	w := newWorkspace(t)
	testkit.WriteFile(t, w.path("records", w.create().ID), "{")
	if removed := testkit.Must(w.Remove(t.Context(), nil)); removed.Freed != 0 || !strings.Contains(w.warnings, "no space was freed") {
		t.Errorf("got %+v, and the warnings %q", removed, w.warnings)
	}
}

func TestWhatCannotBeSavedOrRestoredIsRefused(t *testing.T) {
	w := newWorkspace(t)
	_, inData := w.FindFolder(w.Dir)
	_, aFile := w.FindFolder(filepath.Join(w.target.Folder, "file"))
	_, wrongStrategy := w.Create(t.Context(), w.target, Commit)
	empty := testkit.Must(w.Create(t.Context(), w.target, None))
	_, nothingSaved := w.Restore(t.Context(), empty, func([]Change) error { return errors.New("it got as far as asking") })
	for want, err := range map[string]error{
		"in the data folder": inData, "is not a folder": aFile, "use copy or none": wrongStrategy, "holds nothing": nothingSaved,
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
