package files

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/gitinfo"
	"egg-checkpoint/internal/store"
	"egg-checkpoint/internal/store/gitobjects"
	"egg-checkpoint/internal/store/layout"
	"egg-checkpoint/internal/store/source"
	"egg-checkpoint/internal/testkit"
)

const first, second, third = "ckpt-aaaa0001", "ckpt-aaaa0002", "ckpt-aaaa0003"

// additions makes sound checkpoints. The last digit of an id gives its time.
func additions(ids ...string) (made []store.Addition) {
	for _, id := range ids {
		c := checkpoint.Checkpoint{SessionStartedAt: 1, Session: checkpoint.Session{ID: "s", StartedAt: 1}}
		c.Header = checkpoint.Header{
			ID: id, Trigger: checkpoint.TriggerCommit, SessionID: "s", AgentType: "coder", CommitSHA: checkpoint.Label(id[5:]),
			CreatedAt: checkpoint.Time(id[len(id)-1]),
		}
		made = append(made, store.Addition{Summary: c.Summarize(), Content: func() ([]byte, error) { return layout.Encode(c) }})
	}
	return made
}

func checkAppend(t *testing.T, s *Store, ids []string, wantAdded ...string) {
	t.Helper()
	if added, err := store.Add(t.Context(), s, additions(ids...)); err != nil || !slices.Equal(added, wantAdded) {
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
	return OnBranch(source.Git{Name: "store", Objects: gitobjects.Local{Dir: dir}}, &gitobjects.Remote{URL: dir}, t.TempDir())
}

func TestEachAdditionThatHasSomethingNewIsOneCommit(t *testing.T) {
	dir := newRepository(t)
	s := openRepository(t, dir)
	checkAppend(t, s, []string{first, second}, first, second)
	checkAppend(t, s, []string{first})
	checkAppend(t, s, []string{first, third}, third)
	testkit.Check(t, Create(t.Context(), gitinfo.Git{}, dir))
	if log := testkit.Git(t, dir, "log", "--format=%s"); log != "Add 1 checkpoint\nAdd 2 checkpoints" {
		t.Errorf("the commits are %q", log)
	}
}

func TestAnIndexThatCannotBeReadIsNotOverwritten(t *testing.T) {
	for _, content := range []string{`{"checkpoints":[`, `{"checkpoints":[],"by_pr":7}`, `{"schemaVersion":"3.0","checkpoints":[]}`} {
		dir := t.TempDir()
		index := filepath.Join(dir, checkpoint.IndexPath)
		testkit.WriteFile(t, index, content)
		_, err := store.Add(t.Context(), InFolder("store", dir, ""), additions(first))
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
func beforeEachWrite(s *Store, before func() error) {
	begin := s.begin
	s.begin = func(ctx context.Context) (turn, error) {
		begun, err := begin(ctx)
		return interruptedTurn{begun, before}, err
	}
}

func TestAWriterThatLosesARaceAddsOnTop(t *testing.T) {
	dir := newRepository(t)
	s, rival := openRepository(t, dir), openRepository(t, dir)
	checkAppend(t, s, []string{first}, first)
	race := sync.OnceFunc(func() { checkAppend(t, rival, []string{second}, second) })
	beforeEachWrite(s, func() error {
		race()
		return nil
	})
	checkAppend(t, s, []string{third}, third)
	if health := check(t, s, false); !health.OK || health.Checkpoints != 3 {
		t.Errorf("got %+v", health)
	}
}

func TestAStoreThatKeepsRefusingIsGivenUpOn(t *testing.T) {
	s, attempts := InFolder("store", t.TempDir(), ""), 0
	beforeEachWrite(s, func() error {
		if attempts++; attempts > mostFailures {
			t.Fatal("it goes on trying")
		}
		return &gitinfo.Error{ExitCode: 1}
	})
	if _, err := store.Add(t.Context(), s, additions(first)); err == nil || attempts != mostFailures {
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
