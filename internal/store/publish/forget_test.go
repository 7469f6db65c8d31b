package publish

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/store/forget"
	"egg-checkpoint/internal/store/layout"
	"egg-checkpoint/internal/testkit"
)

// said makes a checkpoint with a title and a message, of a run that began at 1. The last digit of its id gives its time.
func said(id, session, words string) Addition {
	c := checkpoint.Checkpoint{SessionStartedAt: 1, Session: checkpoint.Session{ID: session, StartedAt: 1}}
	c.Header = additions(id)[0].Summary.Header
	c.SessionID, c.Title = session, checkpoint.Label(words[:min(len(words), 20)])
	c.Transcript = &checkpoint.Transcript{Messages: []checkpoint.Message{{Role: "user", Content: checkpoint.Label(words), Timestamp: 1}}}
	return Addition{Summary: c.Summarize(), Content: func() ([]byte, error) { return layout.Encode(c) }}
}

func add(t *testing.T, store *Store, additions ...Addition) {
	t.Helper()
	_, err := store.Append(t.Context(), additions)
	testkit.Check(t, err)
}

func checkObjects(t *testing.T, dir string, want map[string]bool) {
	t.Helper()
	objects := testkit.Git(t, dir, "cat-file", "--batch", "--batch-all-objects")
	for words, wanted := range want {
		if strings.Contains(objects, words) != wanted {
			t.Errorf("%q is in the repository: %v", words, !wanted)
		}
	}
}

var privateRun = forget.Runs{"private": {{At: 1}}}

func TestForgettingLosesNoCaptureThatRacesIt(t *testing.T) {
	dir := newRepository(t)
	store, rival := openRepository(t, dir), openRepository(t, dir)
	add(t, rival, said(first, "private", "early secret"))
	race := sync.OnceFunc(func() { add(t, rival, said(second, "private", "racing secret"), said(third, "public", "racing news")) })
	beforeEachWrite(store, func() error {
		race()
		return nil
	})
	outcome := testkit.Must(store.Forget(t.Context(), privateRun, 99))
	add(t, rival, said(first, "private", "early secret"), said("ckpt-aaaa0004", "private", "later secret"))

	checkObjects(t, dir, map[string]bool{"secret": false, "racing news": true})
	if health := check(t, rival, false); !health.OK || health.Checkpoints != 4 || outcome.Replaced != 2 {
		t.Errorf("%d were replaced, which leaves %+v", outcome.Replaced, health)
	}
}

func TestACaptureThatForgettingOvertakesBringsNoHistoryBack(t *testing.T) {
	dir := newRepository(t)
	store, rival := openRepository(t, dir), openRepository(t, dir)
	add(t, store, said(first, "private", "early secret"))
	race := sync.OnceFunc(func() { testkit.Must(rival.Forget(t.Context(), privateRun, 99)) })
	beforeEachWrite(store, func() error {
		race()
		return nil
	})
	add(t, store, said(second, "private", "later secret"), said(third, "public", "news"))
	checkObjects(t, dir, map[string]bool{"secret": false, "news": true})
}

func TestForgettingAgainFinishesWhatWasCutShort(t *testing.T) {
	dir := newRepository(t)
	store := openRepository(t, dir)
	add(t, store, said(first, "private", "secret"))
	store.erase = func(context.Context) (string, error) { return "", context.Canceled }
	if _, err := store.Forget(t.Context(), privateRun, 99); err == nil {
		t.Fatal("it reports no failure")
	}
	checkObjects(t, dir, map[string]bool{"secret": true})
	testkit.Must(openRepository(t, dir).Forget(t.Context(), nil, 99))
	checkObjects(t, dir, map[string]bool{"secret": false})
}

func TestDamagedAndUnlistedFilesOfARunAreForgottenToo(t *testing.T) {
	dir := t.TempDir()
	store := ToFolder(dir)
	add(t, store, said(first, "private", "secret"), said(second, "public", "news"))
	unlisted := string(testkit.Must(said(third, "private", "secret").Content()))
	testkit.WriteFile(t, filepath.Join(dir, checkpoint.Path(first)), `{"cut": "secret`)
	testkit.WriteFile(t, filepath.Join(dir, checkpoint.Path(third)), unlisted)
	testkit.WriteFile(t, filepath.Join(dir, checkpoint.Path("ckpt-aaaa0004")), unlisted[:len(unlisted)-5])

	testkit.Must(store.Forget(t.Context(), privateRun, 99))
	var all strings.Builder
	for _, path := range append(testkit.Must(filepath.Glob(dir+"/checkpoints/*/*")), filepath.Join(dir, checkpoint.IndexPath)) {
		all.Write(testkit.Must(os.ReadFile(path)))
	}
	if strings.Contains(all.String(), "secret") || !strings.Contains(all.String(), "news") {
		t.Errorf("the store has %s", all.String())
	}
}
