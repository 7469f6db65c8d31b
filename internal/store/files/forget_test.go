package files

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/store"
	"egg-checkpoint/internal/store/layout"
	"egg-checkpoint/internal/testkit"
)

// said makes a checkpoint with a title and a message, of a run that began at 1. The last digit of its id gives its time.
func said(id, session, words string) store.Addition {
	c := checkpoint.Checkpoint{SessionStartedAt: 1, Session: checkpoint.Session{ID: session, StartedAt: 1}}
	c.Header = additions(id)[0].Summary.Header
	c.SessionID, c.Title = session, checkpoint.Label(words[:min(len(words), 20)])
	c.Transcript = &checkpoint.Transcript{Messages: []checkpoint.Message{{Role: "user", Content: checkpoint.Label(words), Timestamp: 1}}}
	return store.Addition{Summary: c.Summarize(), Content: func() ([]byte, error) { return layout.Encode(c) }}
}

func add(t *testing.T, s *Store, additions ...store.Addition) {
	t.Helper()
	_, err := store.Add(t.Context(), s, additions)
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

func privateRun(t *testing.T) *store.Forgotten {
	t.Helper()
	addition := said(first, "private", "")
	view := &store.Loose{Summaries: []checkpoint.Summary{addition.Summary}, Content: func(int) ([]byte, error) { return addition.Content() }}
	records := testkit.Must(store.All(t.Context(), view, store.Query{Want: store.Want{Parts: store.ForgottenParts}}))
	return testkit.Must(store.NewForgotten(records))
}

func forgetPrivateRun(t *testing.T, s *Store) (replaced int) {
	t.Helper()
	replaced = testkit.Must(store.Forget(t.Context(), s, privateRun(t), 99))
	testkit.Must(s.Erase(t.Context()))
	return replaced
}

func TestForgettingLosesNoCaptureThatRacesIt(t *testing.T) {
	dir := newRepository(t)
	s, rival := openRepository(t, dir), openRepository(t, dir)
	add(t, rival, said(first, "private", "early secret"))
	race := sync.OnceFunc(func() { add(t, rival, said(second, "private", "racing secret"), said(third, "public", "racing news")) })
	beforeEachWrite(s, func() error {
		race()
		return nil
	})
	replaced := forgetPrivateRun(t, s)
	add(t, rival, said(first, "private", "early secret"), said("ckpt-aaaa0004", "private", "later secret"))

	checkObjects(t, dir, map[string]bool{"secret": false, "racing news": true})
	if health := check(t, rival, false); !health.OK || health.Checkpoints != 4 || replaced != 2 {
		t.Errorf("%d were replaced, which leaves %+v", replaced, health)
	}
}

func TestACaptureThatForgettingOvertakesBringsNoHistoryBack(t *testing.T) {
	dir := newRepository(t)
	s, rival := openRepository(t, dir), openRepository(t, dir)
	add(t, s, said(first, "private", "early secret"))
	race := sync.OnceFunc(func() { forgetPrivateRun(t, rival) })
	beforeEachWrite(s, func() error {
		race()
		return nil
	})
	add(t, s, said(second, "private", "later secret"), said(third, "public", "news"))
	checkObjects(t, dir, map[string]bool{"secret": false, "news": true})
}

func TestForgettingAgainFinishesWhatWasCutShort(t *testing.T) {
	dir := newRepository(t)
	s := openRepository(t, dir)
	add(t, s, said(first, "private", "secret"))
	testkit.Must(store.Forget(t.Context(), s, privateRun(t), 99))
	checkObjects(t, dir, map[string]bool{"secret": true})
	forgetPrivateRun(t, openRepository(t, dir))
	checkObjects(t, dir, map[string]bool{"secret": false})
}

func TestDamagedAndUnlistedFilesOfARunAreForgottenToo(t *testing.T) {
	dir := t.TempDir()
	s := InFolder("store", dir, "")
	add(t, s, said(first, "private", "secret"), said(second, "public", "news"))
	unlisted := string(testkit.Must(said(third, "private", "secret").Content()))
	testkit.WriteFile(t, filepath.Join(dir, checkpoint.Path(first)), `{"cut": "secret`)
	testkit.WriteFile(t, filepath.Join(dir, checkpoint.Path(third)), unlisted)
	testkit.WriteFile(t, filepath.Join(dir, checkpoint.Path("ckpt-aaaa0004")), unlisted[:len(unlisted)-5])

	forgetPrivateRun(t, s)
	var all strings.Builder
	for _, path := range append(testkit.Must(filepath.Glob(dir+"/checkpoints/*/*")), filepath.Join(dir, checkpoint.IndexPath)) {
		all.Write(testkit.Must(os.ReadFile(path)))
	}
	if strings.Contains(all.String(), "secret") || !strings.Contains(all.String(), "news") {
		t.Errorf("the store has %s", all.String())
	}
}
