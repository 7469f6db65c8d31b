// Package storetest holds every kind of store to the same behaviour: it writes to each, reads from it, limits it to
// some repositories, forgets in it, and copies it to each of the others.
package storetest

import (
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"testing"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/ask"
	"egg-checkpoint/internal/store"
	"egg-checkpoint/internal/store/files"
	"egg-checkpoint/internal/testkit"
	"egg-checkpoint/internal/testkit/asktest"
	"egg-checkpoint/output"
)

// Kind is a kind of store. New returns an empty one.
type Kind struct {
	Name string
	New  func(t *testing.T) store.Store
}

var tests = map[string]func(subject){
	"each checkpoint is added once":               addsOnce,
	"a failed write adds nothing":                 allOrNothing,
	"a fork's copies are paid for once":           forkCountsOnce,
	"a scope has only its repositories":           scopes,
	"two scopes may send one id":                  oneIDInTwoScopes,
	"a scope's marker and forks are its own":      markersStayInScope,
	"a second store is read with it":              joins,
	"forgetting takes the words, not the spend":   forgets,
	"forgetting takes a fork's copies":            forgetsInForks,
	"forgetting a fork spares its origin":         forgetsOnlyTheFork,
	"forgetting outlasts a rename":                forgetsUnderANewName,
	"forgetting spares another run under that id": sparesOtherRuns,
	"what a careless writer adds is not shown":    conceals,
	"forgetting goes on past one change":          forgetsManySessions,
}

// Run tests each kind, and a copy from each to each.
func Run(t *testing.T, kinds ...Kind) {
	for _, kind := range kinds {
		for name, test := range tests {
			t.Run(kind.Name+"/"+name, func(t *testing.T) {
				t.Parallel()
				s := subject{t, kind.New(t)}
				test(s)
				s.expectSound()
			})
		}
		t.Run(kind.Name+"/every question has its answer", func(t *testing.T) {
			t.Parallel()
			answers(subject{t, kind.New(t)})
		})
		for _, target := range kinds {
			t.Run(kind.Name+"/copy to "+target.Name, func(t *testing.T) {
				t.Parallel()
				copies(subject{t, kind.New(t)}, subject{t, target.New(t)})
			})
		}
	}
}

// subject is the store under test.
type subject struct {
	*testing.T
	store store.Store
}

// add stores the sessions as far as they have come, as a sender with a scope would. It returns the new ids.
func (s subject) add(scope store.Scope, sessions ...session) []string {
	s.Helper()
	added, err := store.Add(s.Context(), s.store, additionsOf(scope, sessions))
	testkit.Check(s, err)
	return added
}

// addCarelessly stores the sessions as a writer that knows nothing of markers and openings does.
func (s subject) addCarelessly(sessions ...session) {
	s.Helper()
	for i := range sessions {
		sessions[i].lacksOpening = true
	}
	additions := additionsOf(nil, sessions)
	testkit.Check(s, s.store.Update(s.Context(), nil, func(tx store.Tx) error {
		_, err := tx.Add(s.Context(), additions)
		return err
	}))
}

func (s subject) read(scope store.Scope, work func(store.View)) {
	s.Helper()
	testkit.Check(s, s.store.Read(s.Context(), func(view store.View) error {
		work(store.Within(view, scope))
		return nil
	}))
}

// forget does to the store what the command does, and returns how many checkpoints it replaced.
func (s subject) forget(request ask.ForgetRequest) int {
	s.Helper()
	var chosen *ask.ForgetReport
	s.read(nil, func(view store.View) { chosen = testkit.Must(request.Choose(s.Context(), view)) })
	replaced, err := store.Forget(s.Context(), s.store, chosen.Forgotten, minute(9000))
	testkit.Check(s, err)
	testkit.Must(s.store.Erase(s.Context()))
	return replaced
}

func ofSession(id string) ask.ForgetRequest {
	return ask.ForgetRequest{Filter: checkpoint.Filter{Session: id}}
}

// expect checks a number or a text.
func expect[T comparable](s subject, what string, got, want T) {
	s.Helper()
	if got != want {
		s.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func (s subject) expectSound() {
	s.Helper()
	if health := testkit.Must(s.store.Check(s.Context(), false, func(int, int) {})); !health.OK {
		s.Errorf("the store is not sound: %+v", health.Problems)
	}
}

// exported returns each checkpoint's file and summary, by its id.
func (s subject) exported() map[string]string {
	s.Helper()
	all := map[string]string{}
	testkit.Check(s, s.store.Export(s.Context(), func(stored store.Stored) error {
		all[stored.ID] = string(stored.Content) + fmt.Sprint(testkit.Must(checkpoint.ParseSummary(stored.Summary)))
		return stored.Problem
	}))
	return all
}

// expectStored checks which of the vocabulary is in the store's files and summaries.
func (s subject) expectStored(want string) {
	s.Helper()
	expect(s, "the stored words", wordsIn(s.exported()), want)
}

// expectShown checks which of the vocabulary a scope is shown, and how many output tokens it is told were spent.
func (s subject) expectShown(scope store.Scope, words string, tokens int64) {
	s.Helper()
	s.read(scope, func(view store.View) { s.expectIn(view, words, tokens) })
}

func (s subject) expectIn(view store.View, words string, tokens int64) {
	s.Helper()
	answerer := ask.From(view)
	list := testkit.Must(answerer.List(s.Context(), ask.ListLookup{}))
	shown := []any{list}
	for _, row := range list.Rows {
		shown = append(shown, testkit.Must(answerer.Show(s.Context(), testkit.Must(checkpoint.ParseReference(row.ID)))))
	}
	expect(s, "the words that are listed and shown", wordsIn(shown), words)

	var found []string
	for _, word := range vocabulary {
		if len(testkit.Must(answerer.List(s.Context(), ask.ListLookup{Text: word})).Rows) > 0 {
			found = append(found, word)
		}
	}
	expect(s, "the words that a search finds", strings.Join(found, " "), words)

	// Without a filter, a store may answer from sums that it has made in advance.
	for _, filter := range []checkpoint.Filter{{}, {Since: 1}} {
		var spent int64
		for _, group := range testkit.Must(answerer.Spend(s.Context(), ask.SpendLookup{Selection: ask.Selection{Filter: filter}})).Groups {
			for _, use := range group.Models {
				spent += use.Output
			}
		}
		expect(s, "the output tokens with the filter "+filter.String(), spent, tokens)
	}
}

// vocabulary is all that the tests' sessions say.
var vocabulary = []string{"apricot", "bramble", "cinnamon", "damson"}

func wordsIn[T any](value T) string {
	text := string(testkit.Must(output.Marshal(value)))
	return strings.Join(slices.DeleteFunc(slices.Clone(vocabulary), func(word string) bool { return !strings.Contains(text, word) }), " ")
}

func answers(s subject) {
	asktest.Run(s.T, func(t *testing.T, content fs.FS) ask.Answerer {
		dir := t.TempDir()
		testkit.WriteFolder(t, dir, content)
		subject{t, files.InFolder("the sample", dir, "")}.copyTo(s)
		return ask.FromStore(s.store)
	})
}
