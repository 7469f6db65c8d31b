//go:build unix

package database

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/store/forget"
	"egg-checkpoint/internal/store/layout"
	"egg-checkpoint/internal/store/publish"
	"egg-checkpoint/internal/store/source"
	"egg-checkpoint/internal/store/tenant"
	"egg-checkpoint/internal/testkit"
	"egg-checkpoint/internal/testkit/pgtest"
)

func open(t *testing.T, url string) *Store {
	store := testkit.Must(Open(Config{URL: url, Name: "the store"}))
	t.Cleanup(store.Close)
	return store
}

func idOf(number int) string { return fmt.Sprintf("ckpt-%08x", number) }

// saying makes one checkpoint of a run that began at time 1. Its number gives its id, its time and its running total.
func saying(number int, session, repo, words string) []publish.Addition {
	c := checkpoint.Checkpoint{SessionStartedAt: 1, Session: checkpoint.Session{ID: session, StartedAt: 1, Model: "claude-opus-4-6"}}
	c.Header = checkpoint.Header{
		ID: idOf(number), Trigger: checkpoint.TriggerSessionEnd, SessionID: session, AgentType: "coder", Repo: checkpoint.Label(repo),
		CreatedAt: checkpoint.Time(10 + number),
	}
	c.Usage = &checkpoint.Usage{Tokens: checkpoint.Tokens{Output: int64(100 * number)}}
	c.Transcript = &checkpoint.Transcript{Messages: []checkpoint.Message{{Role: "user", Content: checkpoint.Label(words), Timestamp: 1}}}
	return []publish.Addition{{Summary: c.Summarize(), Content: func() ([]byte, error) { return layout.Encode(c) }}}
}

func check(t *testing.T, store *Store, repair bool) *publish.Health {
	return testkit.Must(store.Check(t.Context(), repair, func(int, int) {}))
}

func expectSound(t *testing.T, store *Store, count int) {
	t.Helper()
	if health := check(t, store, false); !health.OK || health.Checkpoints != count {
		t.Errorf("want %d sound checkpoints, got %+v", count, health)
	}
}

func contentOf(t *testing.T, store *Store, id string) (content string) {
	testkit.Check(t, store.Fetch(t.Context(), []string{id}, func(item source.Item) error {
		content = string(item.Data)
		return item.Err
	}))
	return content
}

func TestDatabase(t *testing.T) {
	server := pgtest.For(t)
	for name, test := range map[string]func(*testing.T, string){
		"64 first uses at once store each checkpoint once": firstUses,
		"a write is all or nothing":                        allOrNothing,
		"a newer schema is refused":                        newerSchema,
		"a tenant cannot take another's id":                takenID,
		"what is forgotten stays forgotten":                forgetting,
		"what is derived can be made again":                repairing,
	} {
		t.Run(name, func(t *testing.T) { test(t, server.Database(t)) })
	}
}

func firstUses(t *testing.T, url string) {
	const writers = 64
	var writing errgroup.Group
	added := make([][]string, writers)
	for i := range writers {
		store := open(t, url)
		// Each checkpoint is sent twice, and several belong to one run.
		number := 1 + i/2
		writing.Go(func() (err error) {
			added[i], err = store.Append(t.Context(), saying(number, fmt.Sprint("s", number%5), "acme/shop", "hello"))
			return err
		})
	}
	testkit.Check(t, writing.Wait())
	if all := slices.Concat(added...); len(all) != writers/2 {
		t.Errorf("they added %v", all)
	}
	expectSound(t, open(t, url), writers/2)
}

func allOrNothing(t *testing.T, url string) {
	store, unreadable := open(t, url), saying(2, "s", "", "")
	gone := errors.New("the spool's file is gone")
	unreadable[0].Content = func() ([]byte, error) { return nil, gone }
	added, err := store.Append(t.Context(), append(saying(1, "s", "", "hello"), unreadable...))
	if !errors.Is(err, gone) || len(added) > 0 {
		t.Errorf("got %v, %v", added, err)
	}
	expectSound(t, store, 0)
}

func newerSchema(t *testing.T, url string) {
	store := open(t, url)
	expectSound(t, store, 0)
	testkit.Check(t, pgtest.Exec(url, "INSERT INTO egg_migrations (version) VALUES (99)"))
	_, readErr := store.Size(t.Context())
	_, writeErr := store.Append(t.Context(), saying(1, "s", "", "hello"))
	for _, err := range []error{readErr, writeErr} {
		if !strings.Contains(fmt.Sprint(err), "its schema is version 99") {
			t.Errorf("got %v", err)
		}
	}
}

func takenID(t *testing.T, url string) {
	store := open(t, url)
	for i, repo := range []string{"acme/shop", "acme/site", "acme/site"} {
		sent := saying(1, "s", repo, "words of "+repo)
		sent[0].Scope = tenant.Scope{repo}
		if added := testkit.Must(store.Append(t.Context(), sent)); (len(added) == 1) != (i < 2) {
			t.Errorf("delivery %d added %v", i, added)
		}
		testkit.Check(t, store.Read(t.Context(), sent[0].Scope, func(s *Snapshot) error {
			rows, err := s.Newest(t.Context(), s.All(), 10, 0)
			if len(rows) != 1 || rows[0].ID != idOf(1) || string(rows[0].Repo) != repo {
				t.Errorf("%s sees %+v", repo, rows)
			}
			return err
		}))
	}
	if content := contentOf(t, store, idOf(1)); !strings.Contains(content, "words of acme/shop") {
		t.Errorf("the first holder has %s", content)
	}
	expectSound(t, store, 2)
}

func forgetting(t *testing.T, url string) {
	store := open(t, url)
	testkit.Must(store.Append(t.Context(), slices.Concat(saying(1, "private", "", "zeppelin"), saying(2, "other", "", "zeppelin"))))
	for _, want := range []int{1, 0} {
		if outcome := testkit.Must(store.Forget(t.Context(), forget.Runs{"private": {{At: 1}}}, 1000)); outcome.Replaced != want {
			t.Errorf("it replaced %d, want %d", outcome.Replaced, want)
		}
	}
	testkit.Must(store.Append(t.Context(), saying(3, "private", "", "zeppelin again")))
	for _, number := range []int{1, 3} {
		if content := contentOf(t, store, idOf(number)); strings.Contains(content, "zeppelin") || !strings.Contains(content, "forgotten_at") {
			t.Errorf("it keeps %s", content)
		}
	}
	testkit.Check(t, store.Read(t.Context(), nil, func(s *Snapshot) error {
		withWord := testkit.Must(s.MayHaveText(t.Context(), s.All(), "zeppelin"))
		if count := testkit.Must(s.Count(t.Context(), withWord, 10)); count != 1 {
			t.Errorf("the index has the word for %d checkpoints", count)
		}
		return nil
	}))
	expectSound(t, store, 3)
}

func repairing(t *testing.T, url string) {
	store := open(t, url)
	testkit.Must(store.Append(t.Context(), slices.Concat(saying(1, "s", "", "hello"), saying(2, "s", "", "hello"))))
	for _, damage := range []string{
		"DELETE FROM egg_sums",
		"UPDATE egg_sums SET cell = 'x'",
		"UPDATE egg_counts SET checkpoints = 7",
		"UPDATE egg_checkpoints SET extracted_by = 'older', facts = '' WHERE seq = 1",
		"UPDATE egg_checkpoints SET summary = '{' WHERE seq = 2",
	} {
		testkit.Check(t, pgtest.Exec(url, damage))
		if check(t, store, false).OK || !check(t, store, true).OK {
			t.Errorf("%s was not found, or not repaired", damage)
		}
		expectSound(t, store, 2)
	}
	testkit.Check(t, pgtest.Exec(url, "UPDATE egg_contents SET body = 'x' WHERE seq = 1"))
	if health := check(t, store, true); health.OK || health.Problems[0].Where != idOf(1) {
		t.Errorf("with a damaged body: %+v", health)
	}
}

func TestLabelsAreShortASCIIAndDistinct(t *testing.T) {
	long := strings.Repeat("é", 4000)
	seen := map[string]bool{}
	for _, text := range []string{"", "a", "A", "\x00", "%00", "\xff", long + "a", long + "b"} {
		made := label(text)
		if seen[made] || len(made) > 400 || strings.ContainsFunc(made, func(r rune) bool { return r < ' ' || r > '~' }) {
			t.Errorf("%.20q gives %q", text, made)
		}
		seen[made] = true
	}
}
