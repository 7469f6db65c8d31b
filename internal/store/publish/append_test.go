package publish

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/gitinfo"
	"egg-checkpoint/internal/store/gitobjects"
	"egg-checkpoint/internal/store/layout"
	"egg-checkpoint/internal/store/source"
	"egg-checkpoint/internal/testkit"
)

const first, second, third = "ckpt-aaaa0001", "ckpt-aaaa0002", "ckpt-aaaa0003"

// additions makes sound checkpoints. The last digit of an id gives its time.
func additions(ids ...string) (made []Addition) {
	for _, id := range ids {
		c := checkpoint.Checkpoint{SessionStartedAt: 1, Session: checkpoint.Session{ID: "s", StartedAt: 1}}
		c.Header = checkpoint.Header{
			ID: id, Trigger: checkpoint.TriggerCommit, SessionID: "s", AgentType: "coder", CommitSHA: checkpoint.Label(id[5:]),
			CreatedAt: checkpoint.Time(id[len(id)-1]),
		}
		made = append(made, Addition{Summary: c.Summarize(), Content: func() ([]byte, error) { return layout.Encode(c) }})
	}
	return made
}

func checkAppend(t *testing.T, store *Store, ids []string, wantAdded ...string) {
	t.Helper()
	if added, err := store.Append(t.Context(), additions(ids...)); err != nil || !slices.Equal(added, wantAdded) {
		t.Fatalf("appending %v adds %v, %v; want %v", ids, added, err, wantAdded)
	}
}

func newRepository(t *testing.T) string {
	t.Helper()
	dir := filepath.Join(testkit.Isolate(t), "store.git")
	testkit.Check(t, Create(t.Context(), gitinfo.Git{}, dir))
	return dir
}

func openRepository(t *testing.T, dir string) *Store {
	return ToRemote("store", &gitobjects.Remote{URL: dir}, t.TempDir())
}

func TestAppendAddsOnlyWhatIsNewOldestFirstInOneCommit(t *testing.T) {
	dir := newRepository(t)
	for _, store := range []*Store{ToFolder(t.TempDir()), openRepository(t, dir)} {
		checkAppend(t, store, []string{second, first, second}, first, second)
		checkAppend(t, store, []string{first})
		checkAppend(t, store, []string{first, third}, third)
		if health := check(t, store, false); !health.OK || health.Checkpoints != 3 {
			t.Errorf("got %+v", health)
		}
		among := []checkpoint.Summary{additions(third)[0].Summary, additions("ckpt-aaaa0009")[0].Summary}
		if listed := testkit.Must(store.Listed(t.Context(), among)); len(listed) != 1 || !listed[third] {
			t.Errorf("it lists %v", listed)
		}
	}
	testkit.Check(t, Create(t.Context(), gitinfo.Git{}, dir))
	if log := testkit.Git(t, dir, "log", "--format=%s"); log != "Add 1 checkpoint\nAdd 2 checkpoints" {
		t.Errorf("the commits are %q", log)
	}
}

func TestAnAppendThatFailedHalfwayIsCompletedByTheNext(t *testing.T) {
	store, failure := ToFolder(t.TempDir()), errors.New("gone")
	both := additions(first, second)
	both[1].Content = func() ([]byte, error) { return nil, failure }
	if _, err := store.Append(t.Context(), both); !errors.Is(err, failure) {
		t.Fatalf("got %v", err)
	}
	checkAppend(t, store, []string{first, second}, first, second)
}

func TestAnIndexThatCannotBeReadIsNotOverwritten(t *testing.T) {
	for _, content := range []string{`{"checkpoints":[`, `{"checkpoints":[],"by_pr":7}`, `{"schemaVersion":"3.0","checkpoints":[]}`} {
		dir := t.TempDir()
		index := filepath.Join(dir, checkpoint.IndexPath)
		testkit.WriteFile(t, index, content)
		_, err := ToFolder(dir).Append(t.Context(), additions(first))
		if err == nil || string(testkit.Must(os.ReadFile(index))) != content {
			t.Errorf("%s gives %v", content, err)
		}
	}
}

type interruptedTurn struct {
	turn
	before func() error
}

func (i interruptedTurn) write(ctx context.Context, on source.Raw, planned change) error {
	if err := i.before(); err != nil {
		return err
	}
	return i.turn.write(ctx, on, planned)
}

// beforeEachWrite lets a test act between a store's reading and its writing. An error takes the place of the write.
func beforeEachWrite(store *Store, before func() error) {
	begin := store.begin
	store.begin = func(ctx context.Context) (turn, error) {
		begun, err := begin(ctx)
		return interruptedTurn{begun, before}, err
	}
}

func TestAWriterThatLosesARaceAddsOnTop(t *testing.T) {
	dir := newRepository(t)
	store, rival := openRepository(t, dir), openRepository(t, dir)
	checkAppend(t, store, []string{first}, first)
	race := sync.OnceFunc(func() { checkAppend(t, rival, []string{second}, second) })
	beforeEachWrite(store, func() error {
		race()
		return nil
	})
	checkAppend(t, store, []string{third}, third)
	if health := check(t, store, false); !health.OK || health.Checkpoints != 3 {
		t.Errorf("got %+v", health)
	}
}

func TestAStoreThatKeepsRefusingIsGivenUpOn(t *testing.T) {
	store, attempts := ToFolder(t.TempDir()), 0
	beforeEachWrite(store, func() error {
		if attempts++; attempts > mostFailures {
			t.Fatal("it goes on trying")
		}
		return &gitinfo.Error{ExitCode: 1}
	})
	if _, err := store.Append(t.Context(), additions(first)); err == nil || attempts != mostFailures {
		t.Errorf("after %d attempts: %v", attempts, err)
	}
}

func replaceIn(t *testing.T, path, old, replacement string) {
	t.Helper()
	content := string(testkit.Must(os.ReadFile(path)))
	if !strings.Contains(content, old) {
		t.Fatalf("%s lacks %s", path, old)
	}
	testkit.WriteFile(t, path, strings.Replace(content, old, replacement, 1))
}
