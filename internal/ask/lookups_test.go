package ask

import (
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode"

	"egg-checkpoint/internal/testkit/property"

	"pgregory.net/rapid"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/cost"

	"egg-checkpoint/internal/store/cache"
	"egg-checkpoint/internal/store/source"
	"egg-checkpoint/internal/testkit"

	"egg-checkpoint/internal/testkit/synth"
)

func TestMain(m *testing.M) { os.Exit(property.Run(m)) }

func answererOn(t *testing.T, files fs.FS) Answerer {
	t.Helper()
	return From(testkit.Must(cache.New(source.Folder{Name: "test", Files: files}, t.TempDir()).Refresh(t.Context())))
}

// sample is large enough for its text to be indexed.
var sample = synth.Store{Count: 250, Turns: 3, TextBytes: 300, Seed: 3}

func sum(uses []cost.Use) (tokens checkpoint.Tokens) {
	for _, use := range uses {
		tokens = tokens.Plus(use.Tokens)
	}
	return tokens
}

func total(spending *Spending) (tokens checkpoint.Tokens) {
	for _, group := range spending.Groups {
		tokens = tokens.Plus(sum(group.Models))
	}
	return tokens
}

func TestCostsOfDisjointFiltersAddUpToWhatWasSpent(t *testing.T) {
	answerer, records := answererOn(t, testkit.Synthetic(t, sample)), slices.Collect(sample.Records())
	var spent checkpoint.Tokens
	for _, record := range records {
		spent = spent.Plus(record.Spent)
	}
	rapid.Check(t, func(t *rapid.T) {
		cut := rapid.SampledFrom(records).Draw(t, "cut").CreatedAt
		filters := []checkpoint.Filter{{Until: cut}, {Since: cut + 1}}
		for _, option := range rapid.SliceOfNDistinct(rapid.IntRange(0, 1), 0, 2, rapid.ID).Draw(t, "splits") {
			var finer []checkpoint.Filter
			for _, filter := range filters {
				for _, value := range [][]string{checkpoint.Triggers(), checkpoint.Phases()}[option] {
					*[]*string{&filter.Trigger, &filter.Phase}[option] = value
					finer = append(finer, filter)
				}
			}
			filters = finer
		}
		by := rapid.SliceOfNDistinct(rapid.SampledFrom(cost.Dimensions()), 0, 3, rapid.ID).Draw(t, "by")
		var added checkpoint.Tokens
		for _, filter := range filters {
			added = added.Plus(total(testkit.Must(answerer.Spend(t.Context(), SpendLookup{Selection: Selection{Filter: filter}, By: by}))))
		}
		if added != spent {
			t.Fatalf("the parts add up to %+v, and %+v was spent", added, spent)
		}
	})
}

func TestRuns(t *testing.T) {
	// A step is its minute, its run's first minute, and its output and cache-read totals.
	for name, c := range map[string]struct {
		steps       [][4]int
		want        int64
		approximate bool
	}{
		"running totals":       {steps: [][4]int{{1, 0, 10, 1}, {2, 0, 30, 2}}, want: 30},
		"a stub between":       {steps: [][4]int{{1, 0, 10, 1}, {2, 0, -1, 0}, {3, 0, 30, 2}}, want: 30},
		"written out of order": {steps: [][4]int{{2, 0, 30, 2}, {1, 0, 10, 1}}, want: 30},
		"a restart":            {steps: [][4]int{{1, 0, 10, 1}, {5, 2, 30, 2}}, want: 40},
		"one count falls":      {steps: [][4]int{{1, 0, 10, 5}, {2, 0, 30, 4}}, want: 40},
		"overlapping runs":     {steps: [][4]int{{4, 0, 10, 1}, {5, 2, 30, 2}}, want: 40, approximate: true},
	} {
		var checkpoints []string
		for i, s := range c.steps {
			usage := "null"
			if s[2] >= 0 {
				usage = fmt.Sprintf(`{"output_tokens":%d,"cache_read_tokens":%d}`, s[2], s[3])
			}
			checkpoints = append(checkpoints, fmt.Sprintf(
				`{"id":"ckpt-0000000%d","created_at":"2026-03-02T09:0%d:00Z","session":{"started_at":"2026-03-02T09:0%d:00Z"},"token_usage":%s}`, i, s[0], s[1], usage))
		}
		spending := testkit.Must(answererOn(t, testkit.Store(t, checkpoints...)).Spend(t.Context(), SpendLookup{}))
		if got := total(spending).Output; got != c.want || spending.Has(Approximate) != c.approximate || spending.Checkpoints != 2 {
			t.Errorf("%s: %d tokens in %d checkpoints, with %v", name, got, spending.Checkpoints, spending.Warnings)
		}
	}
}

func TestGrowthIsFoundWhereSummariesShowNoTokens(t *testing.T) {
	answerer := answererOn(t, testkit.Store(t,
		`{"id":"ckpt-00000001","trigger_type":"commit","token_usage":{"cache_read_tokens":5}}`,
		`{"id":"ckpt-00000002","token_usage":{"cache_read_tokens":7}}`))
	spending := testkit.Must(answerer.Spend(t.Context(), SpendLookup{Selection: Selection{Filter: checkpoint.Filter{Trigger: checkpoint.TriggerSessionEnd}}}))
	if got := total(spending).CacheRead; got != 2 {
		t.Errorf("got %d tokens, want 2", got)
	}
}

func TestEachModelIsChargedItsOwnGrowth(t *testing.T) {
	answerer := answererOn(t, testkit.Store(t,
		`{"id":"ckpt-00000001","trigger_type":"commit","session":{"model":"a"},"token_usage":{"output_tokens":5}}`,
		`{"id":"ckpt-00000002","token_usage":{"output_tokens":17,"by_model":[{"model":"b","output_tokens":10},{"model":"a","output_tokens":7}]}}`))
	groups := testkit.Must(answerer.Spend(t.Context(), SpendLookup{By: []string{"model"}})).Groups
	if len(groups) != 2 || sum(groups[0].Models).Output != 7 || sum(groups[1].Models).Output != 10 {
		t.Errorf("got %+v", groups)
	}
}

func TestDaysAreThoseOfTheZone(t *testing.T) {
	answerer := answererOn(t, testkit.Store(t, `{"id":"ckpt-00000001","created_at":"2027-01-01T02:00:00Z","token_usage":{"output_tokens":1}}`))
	spending := testkit.Must(answerer.Spend(t.Context(), SpendLookup{By: []string{"day", "week", "month"}, Zone: time.FixedZone("", -5*3600)}))
	if got, want := spending.Groups[0].Keys, []string{"2026-12-31", "2026-W53", "2026-12"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func fold(text string) string {
	return strings.Map(func(r rune) rune { return unicode.ToLower(unicode.ToUpper(r)) }, text)
}

func ids(list *CheckpointList) (ids []string) {
	for _, row := range list.Rows {
		ids = append(ids, row.ID)
	}
	return ids
}

func TestSearchFindsWhatAScanFinds(t *testing.T) {
	answerer, records := answererOn(t, testkit.Synthetic(t, sample)), slices.Collect(sample.Records())
	slices.Reverse(records)
	// Reading a few at a time makes many segments, which are then merged.
	for i := range 24 {
		testkit.Must(answerer.List(t.Context(), ListLookup{Selection: Selection{Limit: i + 1}, Include: []string{WithFiles}}))
	}
	testkit.Must(answerer.Sync(t.Context()))
	var texts []string
	folded := make([][]string, len(records))
	for i, record := range records {
		for _, message := range record.DistinctMessages() {
			texts, folded[i] = append(texts, message.Text()), append(folded[i], fold(message.Text()))
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		from := []rune(rapid.OneOf(rapid.SampledFrom(texts), rapid.SampledFrom(synth.Phrases), rapid.StringN(1, 5, -1)).Draw(t, "from"))
		start := rapid.IntRange(0, len(from)-1).Draw(t, "start")
		needle := string(from[start:rapid.IntRange(start+1, len(from)).Draw(t, "end")])
		needle = []func(string) string{strings.ToUpper, strings.ToLower, strings.Clone}[rapid.IntRange(0, 2).Draw(t, "case")](needle)
		var want []string
		for i, record := range records {
			if slices.ContainsFunc(folded[i], func(text string) bool { return strings.Contains(text, fold(needle)) }) {
				want = append(want, record.ID)
			}
		}
		limit := rapid.SampledFrom([]int{0, 1, 20}).Draw(t, "limit")
		more := limit > 0 && len(want) > limit
		if more {
			want = want[:limit]
		}
		if list := testkit.Must(answerer.List(t.Context(), ListLookup{Text: needle, Selection: Selection{Limit: limit}})); !slices.Equal(ids(list), want) || list.More != more {
			t.Fatalf("%q finds %v (more: %v), want %v", needle, ids(list), list.More, want)
		}
	})
}

func TestPagesMakeUpTheWholeList(t *testing.T) {
	answerer := answererOn(t, testkit.Synthetic(t, sample))
	for _, request := range []ListLookup{{Selection: Selection{Filter: checkpoint.Filter{Agent: "coder"}}}, {Text: "the", Selection: Selection{Filter: checkpoint.Filter{Agent: "reviewer_code"}}}} {
		want := ids(testkit.Must(answerer.List(t.Context(), request)))
		var got []string
		for more := true; more; request.After = got[len(got)-1] {
			request.Limit = 4
			page := testkit.Must(answerer.List(t.Context(), request))
			got, more = append(got, ids(page)...), page.More
		}
		if len(want) < 9 || !slices.Equal(got, want) {
			t.Errorf("the pages hold %v, want %v", got, want)
		}
	}
}
