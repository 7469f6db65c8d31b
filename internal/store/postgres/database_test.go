//go:build unix

package postgres

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/store"
	"egg-checkpoint/internal/store/layout"
	"egg-checkpoint/internal/testkit"
	"egg-checkpoint/internal/testkit/pgtest"
)

func open(t *testing.T, url string) *Store {
	s := testkit.Must(Open(Config{URL: url, Name: "the store"}))
	t.Cleanup(s.Close)
	return s
}

func idOf(number int) string { return fmt.Sprintf("ckpt-%08x", number) }

// saying makes one checkpoint of a run that began at time 1. Its number gives its id, its time and its running total.
func saying(number int, session, repo string) []store.Addition {
	c := checkpoint.Checkpoint{SessionStartedAt: 1, Session: checkpoint.Session{ID: session, StartedAt: 1, Model: "claude-opus-4-6"}}
	c.Header = checkpoint.Header{
		ID: idOf(number), Trigger: checkpoint.TriggerSessionEnd, SessionID: session, AgentType: "coder", Repo: checkpoint.Label(repo),
		CreatedAt: checkpoint.Time(10 + number),
	}
	c.Usage = &checkpoint.Usage{Tokens: checkpoint.Tokens{Output: int64(100 * number)}}
	c.Transcript = &checkpoint.Transcript{Messages: []checkpoint.Message{{Role: "user", Content: "hello", Timestamp: 1}}}
	return []store.Addition{{Summary: c.Summarize(), Content: func() ([]byte, error) { return layout.Encode(c) }}}
}

func check(t *testing.T, s *Store, repair bool) *store.Health {
	return testkit.Must(s.Check(t.Context(), repair, func(int, int) {}))
}

func expectSound(t *testing.T, s *Store, count int) {
	t.Helper()
	if health := check(t, s, false); !health.OK || health.Checkpoints != count {
		t.Errorf("want %d sound checkpoints, got %+v", count, health)
	}
}

func TestDatabase(t *testing.T) {
	server := pgtest.For(t)
	for name, test := range map[string]func(*testing.T, string){
		"64 first uses at once store each checkpoint once": firstUses,
		"a shared session gets no named statement":         sharedSession,
		"the options of libpq are taken":                   libpqOptions,
		"a newer schema is refused":                        newerSchema,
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
		s := open(t, url)
		// Each checkpoint is sent twice, and several belong to one run.
		number := 1 + i/2
		writing.Go(func() (err error) {
			added[i], err = store.Add(t.Context(), s, saying(number, fmt.Sprint("s", number%5), "acme/shop"))
			return err
		})
	}
	testkit.Check(t, writing.Wait())
	if all := slices.Concat(added...); len(all) != writers/2 {
		t.Errorf("they added %v", all)
	}
	expectSound(t, open(t, url), writers/2)
}

func newerSchema(t *testing.T, url string) {
	s := open(t, url)
	expectSound(t, s, 0)
	testkit.Check(t, pgtest.Exec(url, "INSERT INTO egg_migrations (version) VALUES (99)"))
	_, readErr := store.Size(t.Context(), s)
	_, writeErr := store.Add(t.Context(), s, saying(1, "s", ""))
	for _, err := range []error{readErr, writeErr} {
		if !strings.Contains(fmt.Sprint(err), "its schema is version 99") {
			t.Errorf("got %v", err)
		}
	}
}

func repairing(t *testing.T, url string) {
	s := open(t, url)
	testkit.Must(store.Add(t.Context(), s, slices.Concat(saying(1, "s", ""), saying(2, "s", ""))))
	for _, damage := range []string{
		"DELETE FROM egg_sums",
		"UPDATE egg_sums SET cell = 'x'",
		"UPDATE egg_counts SET checkpoints = 7",
		"UPDATE egg_checkpoints SET extracted_by = 'older', facts = '' WHERE seq = 1",
		"UPDATE egg_checkpoints SET summary = '{' WHERE seq = 2",
	} {
		testkit.Check(t, pgtest.Exec(url, damage))
		if check(t, s, false).OK || !check(t, s, true).OK {
			t.Errorf("%s was not found, or not repaired", damage)
		}
		expectSound(t, s, 2)
	}
	testkit.Check(t, pgtest.Exec(url, "UPDATE egg_contents SET body = 'x' WHERE seq = 1"))
	if health := check(t, s, true); health.OK || health.Problems[0].Where != idOf(1) {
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
