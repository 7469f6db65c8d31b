//go:build unix

package postgres_test

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"net/url"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/ask"
	"egg-checkpoint/internal/cost"
	"egg-checkpoint/internal/store"
	"egg-checkpoint/internal/store/cache"
	"egg-checkpoint/internal/store/files"
	"egg-checkpoint/internal/store/layout"
	"egg-checkpoint/internal/store/postgres"
	"egg-checkpoint/internal/store/source"
	"egg-checkpoint/internal/testkit"
	"egg-checkpoint/internal/testkit/pgtest"
	"egg-checkpoint/internal/testkit/synth"
)

const storeName = "the store"

func open(t *testing.T, url string) *postgres.Store {
	database := testkit.Must(postgres.Open(postgres.Config{URL: url, Name: storeName}))
	t.Cleanup(database.Close)
	return database
}

func copied(t *testing.T, content fs.FS) *postgres.Store {
	database := open(t, pgtest.For(t).Database(t))
	dir := t.TempDir()
	testkit.WriteFolder(t, dir, content)
	report := testkit.Must(store.Copy(t.Context(), files.InFolder("", dir, ""), database, 0, func(int, int) {}))
	if len(report.Problems) > 0 {
		t.Fatal(report.Problems)
	}
	return database
}

// writeInDisorder adds checkpoints a few at a time and in no order, and returns them as they were written.
func writeInDisorder(t *testing.T, random *rand.Rand, database *postgres.Store, all []*checkpoint.Checkpoint) []*checkpoint.Checkpoint {
	random.Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
	for some := range slices.Chunk(all, 13) {
		slices.SortStableFunc(some, func(a, b *checkpoint.Checkpoint) int { return cmp.Compare(a.CreatedAt, b.CreatedAt) })
		var additions []store.Addition
		for _, c := range some {
			additions = append(additions, store.Addition{Summary: c.Summarize(), Content: func() ([]byte, error) { return layout.Encode(c) }})
		}
		testkit.Must(store.Add(t.Context(), database, additions))
	}
	return all
}

// fromFiles answers from a folder that has only the checkpoints in a scope.
func fromFiles(t *testing.T, all []*checkpoint.Checkpoint, scope store.Scope) ask.Answerer {
	files, index := fstest.MapFS{}, layout.NewIndex()
	for _, c := range all {
		if scope.Sees(c.Repo) {
			files[checkpoint.Path(c.ID)] = &fstest.MapFile{Data: testkit.Must(layout.Encode(c))}
			testkit.Check(t, index.Add(c.Summarize()))
		}
	}
	files[checkpoint.IndexPath] = &fstest.MapFile{Data: testkit.Must(index.Encode(1))}
	return ask.From(testkit.Must(cache.New(source.Folder{Name: storeName, Files: files}, "").Refresh(t.Context())))
}

// within answers as a server would.
func within(database *postgres.Store, scope store.Scope, mostRows int) ask.Answerer {
	return func(ctx context.Context, lookup ask.Lookup) (answer ask.Answer, err error) {
		err = database.Read(ctx, func(view store.View) error {
			answer, err = ask.Engine{View: store.Within(view, scope), MostRows: mostRows}.Answer(ctx, lookup)
			return err
		})
		return answer, err
	}
}

var filters = []string{
	// A folder does not count these past the limit, and a database does.
	"program=codex&limit=0", "agent_type=reviewer_code&limit=0", "person=ada&limit=0", "program=claude-code&limit=0",
	"", "repo=acme/site", "pipeline=p1&issue=2", "status=failed", "agent_type=nobody", "branch=spike", "branch=fix",
	"file=billing", "file=*.md", "file=pages/[id].tsx", "session=s1", "session=é%00%251",
	"session=a-long", "since=2026-03-28T10:07&until=2026-03-29T03:20", "phase=plan&trigger=commit&limit=7",
}

func questions(all []*checkpoint.Checkpoint) []string {
	asks := []string{
		"show?id=c0ffee01", "show?id=c0ffee01ab", "show?id=" + all[3].ID, "show?id=" + all[4].ID[:9], "show?id=s1", "list?after=" + all[5].ID,
		"list?limit=0&include=transcript,digest,files", "list?sort=cost", "timeline?", "brief?issue=1", "search?text=o+%00+b&limit=0",
		"search?text=アウト", "search?text=go+test&tool_calls=true", "search?text=nowhere", "search?words=%22the+cent%22+word3",
		"errors?like=undefined:+Foo", "errors?like=refused", "errors?like=x.go:1:1:+undefined:+Foo%0Aerror:+connection+refused",
		"cost?by=branch,session", "cost?sum_snapshots=true", "cost?by=day,model",
	}
	for _, filter := range filters {
		for _, question := range []string{"list?", "cost?by=day&", "errors?", "search?text=ord1&", "search?words=refund+http+word7&"} {
			asks = append(asks, question+filter)
		}
	}
	for _, by := range []string{"day", "week,status", "month,repo", "phase,agent", "model", "person,role,program,status", "repo,model"} {
		for _, zone := range []string{"UTC", "Asia/Kathmandu", "Europe/London"} {
			asks = append(asks, "cost?by="+by+"&tz="+zone)
		}
	}
	return asks
}

func answerOf(t *testing.T, answerer ask.Answerer, text string) string {
	name, parameters, _ := strings.Cut(text, "?")
	q := ask.All()[slices.IndexFunc(ask.All(), func(q ask.Question) bool { return q.Describe().Name == name })]
	prices := func() (*cost.Prices, error) { return cost.LoadPrices("") }
	env := &ask.Env{Store: answerer, Now: time.Date(2026, 4, 1, 0, 0, 0, 0, time.UTC), Prices: prices}
	request := q.NewRequest()
	testkit.Check(t, env.Read(request, testkit.Must(url.ParseQuery(parameters))))
	answer, err := q.Ask(t.Context(), env, request)
	if err != nil {
		return "error: " + err.Error()
	}
	if spent, isCost := answer.(*ask.Spent); isCost {
		// The unpriced sums come in any order.
		return fmt.Sprint(spent.Spending.Matched, string(testkit.Must(json.MarshalIndent(spent.Priced, "", " "))))
	}
	return string(testkit.Must(json.MarshalIndent(answer, "", " ")))
}

func expectSame(t *testing.T, what, got, want string) {
	t.Helper()
	at := 0
	for at < min(len(got), len(want)) && got[at] == want[at] {
		at++
	}
	if from := max(at-200, 0); got != want {
		t.Errorf("%s\n got …%.400s\nwant …%.400s", what, got[from:], want[from:])
	}
}

// The small stores are mostly answered from the sums even within a scope. The large one takes several pages.
func TestEveryAnswerIsThatOfAFolderWithOnlyTheScope(t *testing.T) {
	server := pgtest.For(t)
	for seed, runs := range []int{8, 20, 260} {
		random, database := rand.New(rand.NewPCG(uint64(seed), 7)), open(t, server.Database(t))
		all := writeInDisorder(t, random, database, synth.Tangle(random, runs))
		for _, scope := range []store.Scope{nil, {"acme/site"}, {"acme/shop", ""}} {
			files := fromFiles(t, all, scope)
			for _, text := range questions(all) {
				got := answerOf(t, within(database, scope, 0), text)
				expectSame(t, fmt.Sprintf("%d runs, scope %q: %s", runs, scope, text), got, answerOf(t, files, text))
			}
		}
		if health := testkit.Must(database.Check(t.Context(), false, func(int, int) {})); !health.OK {
			t.Errorf("with %d runs: %+v", runs, health.Problems)
		}
	}
}

func TestALargeStoreFindsWhatIsOldAndRareAndSaysWhatItCut(t *testing.T) {
	var checkpoints []string
	for i := range 5200 {
		text := "the common refund"
		switch {
		case i == 3:
			text += " of a zeppelin"
		case i == 5:
			text += " logo timeout"
		case i == 7:
			text += " logo timeout cart"
		case i > 7:
			text += []string{" logo", " timeout", " cart", " logo cart"}[i%4]
		}
		checkpoints = append(checkpoints, fmt.Sprintf(`{"id":"ckpt-%08x","session_id":"s%[1]d","issue_number":1,"created_at":%q,
			"transcript":{"messages":[{"role":"user","content":%q}]}}`, i, checkpoint.Time(1e15+i), text))
	}
	database := copied(t, testkit.Store(t, checkpoints...))
	for text, want := range map[string]string{
		"search?text=ZEPPEL":                     `"ckpt-00000003"`,
		"search?text=common&limit=1":             `"ckpt-0000144f"`,
		"search?words=refund+zeppelin&limit=1":   `"ckpt-00000003"`,
		"search?words=logo+timeout&limit=1":      `"ckpt-00000005"`,
		"search?words=cart+logo+timeout&limit=1": `"ckpt-00000007"`,
		"search?words=refund":                    "the newest 1,000 were ranked",
		"list?limit=1":                           "Showing the newest 1 of 5,200",
		"list?limit=1&issue=1":                   "more checkpoints match",
		"list?limit=0":                           "too many for one answer",
		"show?id=0000":                           "ambiguous",
		"show?id=00000003":                       "zeppelin",
	} {
		if got := answerOf(t, within(database, nil, 1000), text); !strings.Contains(got, want) {
			t.Errorf("%s lacks %s: %.600s", text, want, got)
		}
	}
}
