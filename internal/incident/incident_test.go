package incident

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"egg-checkpoint/internal/session"
	"egg-checkpoint/internal/testkit"
	"egg-checkpoint/internal/testkit/story"
)

const build, lacksRate = "go build ./...", "cart/tax.go:4:2: undefined: Rate"

// grouped takes its sessions newest first.
func grouped(like *Pattern, sessions ...story.Session) []Group {
	tally, incidents := NewGrouper(Search{Like: like}), make([][]Incident, len(sessions))
	for i, s := range sessions {
		source := Source{ID: s.ID, SessionID: s.SessionID}
		source.Sightings, incidents[i] = IncidentsOf(session.ConversationOf(s.Checkpoint))
		tally.Add(source)
	}
	groups, _, _ := tally.Groups(0, func(source int) ([]Incident, error) { return incidents[source], nil })
	return groups
}

func TestGroupsCountEachCallOnceAndPutTheWidespreadFirst(t *testing.T) {
	const refused = "fatal: the remote refused"
	got := ""
	for _, group := range grouped(nil,
		story.New("c", 3).Fails("git push", refused).Fails("git push", refused).Fails("git push", refused),
		story.New("b", 2).Fails(build, "/srv/vat.go:9:1: undefined: Rate").Runs(build),
		story.New("b", 2).Fails(build, "/srv/vat.go:9:1: undefined: Rate"),
		story.New("a", 1).Fails(build, lacksRate),
	) {
		got += fmt.Sprintln(group.Symptom, group.Count, group.PassedCount, group.SessionIDs)
	}
	if want := "undefined: Rate 2 1 [b a]\nfatal: the remote refused 3 0 [c]\n"; got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestWhatPrecededAPassIsWordsEditsAndCommandsThatChangeSomething(t *testing.T) {
	session := story.New("a", 1).Says("Before.").Fails(build, lacksRate).Says("Rate is generated.").Runs("ls cart").
		Edits("cart/gen.go", "keep\nold", "keep\nnew").Fails("make gen", "Error: no rule").Runs("go generate").Runs(build).Says("After.")
	got := grouped(testkit.Must(Like("undefined: Rate")), session)[0].Passed.Pass
	want := []Action{
		{Kind: Said, Entry: 3, Text: "Rate is generated."},
		{Kind: Edited, Entry: 5, Text: "cart/gen.go", Removed: "old", Added: "new"},
		{Kind: Ran, Entry: 7, Text: "go generate"},
	}
	if !slices.Equal(got.Steps, want) || got.Entry != 8 || got.Reworded {
		t.Errorf("%+v", got)
	}
}

func TestTheClearestPassIsShownAndNotTheLatest(t *testing.T) {
	rambling := story.New("b", 2).Fails(build, lacksRate)
	for i := range 30 {
		rambling.Edits(fmt.Sprint("web/page", i, ".go"), "x", "y")
	}
	rambling.Runs(build)
	direct := story.New("a", 1).Fails(build, lacksRate).Edits("cart/tax.go", "Rate", "rate").Runs(build)
	if got := grouped(nil, rambling, direct)[0]; got.Passed.SessionID != "a" || got.Last.SessionID != "b" {
		t.Errorf("%+v", got)
	}
	if got := grouped(nil, rambling)[0].Passed.Pass; len(got.Steps) != shownActions || got.MoreSteps != 30-shownActions {
		t.Errorf("%d steps and %d more", len(got.Steps), got.MoreSteps)
	}
}

func TestOnlyWhatTellsErrorsApartJoinsSessions(t *testing.T) {
	const signing = "    a_test.go:9: cannot sign the commit\nFAIL"
	for _, c := range []struct {
		command, one, other string
		groups              int
	}{
		{"bun test | tail -4", " 12 pass\n 4 fail\n 3 errors", " 12 pass\n 4 fail\n 3 errors", 2},
		{"bun test | grep fail", "(fail) (unnamed) [87.54ms]", "(fail) (unnamed) [87.54ms]", 2},
		{"gh pr checks", "lint\tfail\t4s", "lint\tfail\t9s", 2},
		{"go test", "Exit code 1", "Exit code 1", 2},
		{"go test", "--- FAIL: TestA (0s)\n" + signing, "--- FAIL: TestA (0s)\n    a_test.go:9: got 3, want 4", 2},
		{"go test", "--- FAIL: TestA (0s)\n" + signing, "--- FAIL: TestB (0s)\n" + signing, 1},
		{"git push", "ssh: Could not resolve hostname\n" + unreadable, "git@example.com: Permission denied (publickey).\n" + unreadable, 2},
		{"biome check", "a.ts format\n× Formatter would have printed the following content:", "b.ts format", 1},
		{"cat gone", "cat: gone: No such file or directory", "cat: gone: No such file or directory", 0},
	} {
		if got := grouped(nil, story.New("b", 2).Fails(c.command, c.one), story.New("a", 1).Fails(c.command, c.other)); len(got) != c.groups {
			t.Errorf("%q and %q give %+v, want %d groups", c.one, c.other, got, c.groups)
		}
	}
}

func TestAForkDoesNotCountItsCopyOfAFailure(t *testing.T) {
	original, fork := story.New("a", 1).Fails(build, lacksRate), story.New("b", 1).Fails(build, lacksRate)
	original.ToolCalls[0].ToolUseID, fork.ToolCalls[0].ToolUseID = "call-1", "call-1"
	if got := grouped(nil, fork, original)[0]; got.Count != 1 || len(got.SessionIDs) != 1 {
		t.Errorf("%+v", got)
	}
}

const unreadable = "fatal: Could not read from remote repository."

func TestAPassIsOfTheSameThingAndShowsWhatDiffers(t *testing.T) {
	const missing, none = "error: Cannot find module './cart'", "no pass"
	for _, c := range []struct{ failed, output, later, want string }{
		{"bun test tests/unit", missing, "bun test tests/unit/orders", none},
		{"bun run test", missing, "bun run lint", none},
		{build, lacksRate, "go vet ./...", none},
		{"gh run view 17 --log", "the run is in progress", "gh run view 18 --log", none},
		{"gh run view 17 --log", "the run is in progress", "gh run view 17 --json status", none},
		{"cargo test tax --lib", "error: no library targets found", "cargo test tax", "--lib>"},
		{"gh pr view 12 --json url,merged", `Unknown JSON field: "merged"`, "gh pr view 12 --json url,state", "merged>state"},
		{"go test ./cart -v", "--- FAIL: TestA (0s)", "export TZ=UTC; go test ./cart", ">TZ=UTC"},
		{"go test ./cart", "no Go files in /src", "cd src && go test ./cart", ">cd src"},
		{"prose-check a.md", "a.md:57:121 error line too long", "prose-check a.md --ignore length", none},
		{"./deploy eu", "no such host", "./deploy eu -v >log; echo done", none},
		{"git pull --rebase && git push", "error: cannot pull with rebase", "git pull --rebase --autostash", ">--autostash"},
	} {
		got := none
		if passed := grouped(nil, story.New("a", 1).Fails(c.failed, c.output).Runs(c.later))[0].Passed; passed != nil {
			got = passed.Pass.Removed + ">" + passed.Pass.Added
		}
		if got != c.want {
			t.Errorf("%q and then %q: got %q, want %q", c.failed, c.later, got, c.want)
		}
	}
}

func TestTheExampleHasTheFewestStepsAndItsOwnError(t *testing.T) {
	var sessions []story.Session
	for i := range 8 {
		long := story.New(fmt.Sprint("long", i), 20-i).Fails(build, "web/page.go:1:1: undefined: Rate")
		sessions = append(sessions, long.Edits("web/page.go", "Rate", "rate").Edits("web/form.go", "Rate", "rate").Runs(build))
	}
	again := story.New("again", 2).Fails(build, lacksRate).Runs(build)
	short := story.New("short", 1).Fails(build, lacksRate).Runs("sed -i s/Rate/rate/ cart/tax.go && " + build)
	got := grouped(nil, append(sessions, again, short)...)[0]
	if got.Passed.SessionID != "short" || got.Error != lacksRate || len(got.Passed.Pass.Steps) != 1 {
		t.Errorf("%+v", got)
	}
}

func TestWhatPastedOutputMatches(t *testing.T) {
	session := story.New("a", 1).Fails(build, lacksRate).Fails("psql", "Error: 接続できません").Fails("make db", "Error: connection refused by db")
	for pasted, want := range map[string]int{
		"Exit code 1\n# shop/web\nweb/a.go:1:1: undefined: Rate\nFAIL": 1,
		"CONNECTION refused": 1,
		"できません":              1,
		"undefined: Rates":   0,
		"undefined: Rat":     0,
		"undefined: Bar":     0,
	} {
		if got := grouped(testkit.Must(Like(pasted)), session); len(got) != want {
			t.Errorf("%q matches %+v", pasted, got)
		}
	}
	for _, pasted := range []string{"", " \n", "?!*", strings.Repeat("x", MaxOutput+1)} {
		if _, err := Like(pasted); err == nil {
			t.Errorf("%.20q is taken", pasted)
		}
	}
}

func FuzzLike(f *testing.F) {
	for _, seed := range []string{lacksRate, "--- FAIL: TestA (0s)\n  a_test.go:1: got 3\nFAIL", "Error:\n\x1b[0m\xff", "é.-"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, pasted string) {
		like, err := Like(pasted)
		if err == nil && (len(like.Symptoms) > maxSymptoms || !like.Matches(like.Symptoms[0].Key) || like.Matches("")) {
			t.Errorf("%+v", like)
		}
	})
}
