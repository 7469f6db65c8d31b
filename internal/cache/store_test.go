package cache

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/analysis/phrase"
	"egg-checkpoint/internal/store/source"
	"egg-checkpoint/internal/testkit"
)

// threeCheckpoints are rows 2, 1 and 0.
var threeCheckpoints = []string{
	`{"id":"ckpt-aaaa0001","created_at":"2026-03-01T00:00:00Z","agent_type":"coder","repo":"Acme/Shop","issue_number":7}`,
	`{"id":"ckpt-bbbb0002","created_at":"2026-03-02T00:00:00Z","agent_type":"tester","pr_number":7}`,
	`{"id":"ckpt-cccc0003","created_at":"2026-03-03T00:00:00Z","agent_type":"coder","commit_sha":"ABCDEF01"}`,
}

func refresh(t *testing.T, files fstest.MapFS, folder string) (*View, []Row) {
	t.Helper()
	view := testkit.Must(New(source.Folder{Files: files}, folder).Refresh(t.Context()))
	return view, testkit.Must(view.All())
}

func TestRowsAreFoundByTermAndByPeriod(t *testing.T) {
	view, rows := refresh(t, testkit.Store(t, threeCheckpoints...), "")
	for _, c := range []struct {
		terms []Term
		want  []int
	}{
		{[]Term{AgentTerm("coder")}, []int{0, 2}},
		{[]Term{RepoTerm("acme/shop")}, []int{2}},
		{[]Term{RepoTerm(""), AgentTerm("coder")}, []int{0, 1, 2}},
		{[]Term{IDTerm("bbbb0"), CommitTerm("abcdef")}, []int{0, 1}},
		{FilterTerms(&checkpoint.Filter{PR: 7}), []int{1}},
		{[]Term{SessionTerm("absent")}, nil},
	} {
		if got := testkit.Must(view.Find(c.terms...)); !slices.Equal(got, c.want) {
			t.Errorf("%v finds %v, want %v", c.terms, got, c.want)
		}
	}
	middle := rows[1].CreatedAt
	for period, want := range map[[2]checkpoint.Time][2]int{
		{0, 0}: {0, 3}, {middle, middle}: {1, 2}, {middle + 1, 0}: {0, 1}, {0, middle - 1}: {2, 3},
	} {
		if start, end, err := view.Between(period[0], period[1]); err != nil || [2]int{start, end} != want {
			t.Errorf("%v has rows %d to %d, %v; want %v", period, start, end, err, want)
		}
	}
}

func TestACheckpointThatChangedIsReadAgainAndOneThatLeftIsDropped(t *testing.T) {
	folder := t.TempDir()
	view, before := refresh(t, testkit.Store(t, threeCheckpoints...), folder)
	testkit.Must(view.Load(t.Context(), before))
	view, after := refresh(t, testkit.Store(t, threeCheckpoints[0], `{"id":"ckpt-bbbb0002"}`), folder)
	if view.Unread(after) != 1 || view.Unread(before) != 2 {
		t.Errorf("%d present and %d former rows are unread", view.Unread(after), view.Unread(before))
	}
	if _, err := view.CachedOnly().Load(t.Context(), after); !errors.Is(err, source.ErrNotCached) {
		t.Errorf("a view of only what is cached gives %v", err)
	}
	if _, err := New(source.Folder{Files: fstest.MapFS{}}, folder).Refresh(t.Context()); !errors.Is(err, source.ErrNoStore) {
		t.Errorf("a store that is gone gives %v", err)
	}
	if _, found := New(nil, folder).Last(); found {
		t.Error("a store that is gone is still in the cache")
	}
}

func TestAnUnreadableCheckpointCostsOnlyItsRow(t *testing.T) {
	files := testkit.Store(t, threeCheckpoints...)
	files[checkpoint.Path("ckpt-bbbb0002")].Data = []byte("{")
	view, rows := refresh(t, files, t.TempDir())
	details := testkit.Must(view.Load(t.Context(), rows))
	if details.Problem(0) != nil || details.Problem(1) == nil || testkit.Must(details.Facts(2)).Role != "coder" {
		t.Errorf("the problems are %v", details.problems)
	}
}

func TestDamagedFilesAreReplaced(t *testing.T) {
	// Each name is in one kind of file only.
	for prefix, text := range map[string]string{catalogPrefix: "ckpt-bbbb0002", segmentPrefix: "some-model"} {
		files, folder := testkit.Store(t, `{"id":"ckpt-bbbb0002","session":{"model":"some-model"}}`), t.TempDir()
		var facts Facts
		ask := func(store *Store) error {
			return store.RetryIfDamaged(func() error {
				view, err := store.Refresh(t.Context())
				if err != nil {
					return err
				}
				rows, err := view.All()
				if err == nil {
					facts, err = testkit.Must(view.Load(t.Context(), rows)).Facts(0)
				}
				return err
			})
		}
		testkit.Check(t, ask(New(source.Folder{Files: files}, folder)))
		store := New(source.Folder{Files: files}, folder)
		path := store.files(prefix)[0]
		testkit.WriteFile(t, path, strings.Replace(string(testkit.Must(os.ReadFile(path))), text, strings.ToUpper(text), 1))
		if err := ask(store); err != nil || facts.Model != "some-model" || store.WriteError() != nil {
			t.Errorf("a damaged %s gives %+v, %v, %v", path, facts, err, store.WriteError())
		}
	}
}

func TestACacheThatCannotBeWrittenStillAnswersAndSaysSo(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file")
	testkit.WriteFile(t, file, "")
	view, rows := refresh(t, testkit.Store(t, threeCheckpoints...), file)
	facts := testkit.Must(testkit.Must(view.Load(t.Context(), rows)).Facts(1))
	if facts.Role != "tester" || view.store.WriteError() == nil {
		t.Errorf("got %+v, %v", facts, view.store.WriteError())
	}
}

func TestSignaturesRuleOutOnlyCheckpointsWithoutThePhrase(t *testing.T) {
	saying := func(id, text string) string {
		return `{"id":"` + id + `","transcript":{"messages":[{"role":"user","content":"` + strings.Repeat(text, unindexedText/8) + `"}]}}`
	}
	view, rows := refresh(t, testkit.Store(t, saying("ckpt-aaaa0001", "all is well "), saying("ckpt-aaaa0002", "all is lost ")), "")
	details := testkit.Must(view.Load(t.Context(), rows))
	for text, want := range map[string][]bool{"is well": {true, false}, "IS LOST": {false, true}, "all is": {true, true}} {
		needle := phrase.NewNeedle(text)
		if got := testkit.Must(details.MayHave(needle.Bits())); !slices.Equal(got, want) {
			t.Errorf("%q may be in %v", text, got)
		}
	}
}

// costly is a source whose checkpoints are worth keeping whole.
type costly struct{ *counted }

func (c costly) Read(ctx context.Context, refs []source.Ref, offline bool, receive func(source.Item) error) error {
	return c.counted.Read(ctx, refs, offline, func(item source.Item) error {
		item.Costly = true
		return receive(item)
	})
}

func TestACostlyCheckpointIsKeptWhole(t *testing.T) {
	files, folder := testkit.Store(t, threeCheckpoints...), t.TempDir()
	from, whole := costly{&counted{Folder: source.Folder{Files: files}}}, 0
	for range 2 {
		view := testkit.Must(New(from, folder).Refresh(t.Context()))
		testkit.Check(t, view.Checkpoints(t.Context(), testkit.Must(view.All()), func(stored Stored) error {
			if slices.Equal(stored.JSON, files[checkpoint.Path(stored.ID)].Data) {
				whole++
			}
			return nil
		}))
	}
	if whole != 6 || from.read != 3 {
		t.Errorf("%d whole checkpoints took %d reads", whole, from.read)
	}
}

func TestClearRemovesOnlyWhatIsOurs(t *testing.T) {
	root := t.TempDir()
	view, rows := refresh(t, testkit.Store(t, threeCheckpoints...), Folder(root, "store"))
	testkit.Must(view.Load(t.Context(), rows[:1]))
	theirs := filepath.Join(root, storesFolder, "theirs", "file")
	testkit.WriteFile(t, theirs, "precious")
	cleared := testkit.Must(Clear(root))
	if len(cleared) != 1 || cleared[0].Checkpoints != 3 || cleared[0].Read != 1 {
		t.Errorf("it cleared %+v", cleared)
	}
	if left := testkit.Must(filepath.Glob(filepath.Join(root, "*", "*", "*"))); !slices.Equal(left, []string{theirs}) {
		t.Errorf("%v is left", left)
	}
}
