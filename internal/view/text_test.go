package view

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/cost"
	"egg-checkpoint/internal/failure"
	"egg-checkpoint/internal/session"
	"egg-checkpoint/internal/summary"
	"egg-checkpoint/output"
)

// printed is what a layout gives in a terminal of some width, or in a pipe for 0.
func printed(t *testing.T, width int, layOut func(*output.Page)) string {
	t.Helper()
	page := &output.Page{Terminal: output.Terminal{Width: width}}
	layOut(page)
	text, err := page.Bytes()
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func headingOf(table string) string {
	heading, _, _ := strings.Cut(table, "\n")
	return strings.Join(strings.Fields(heading), " ")
}

func inOrder(t *testing.T, text string, parts ...string) {
	t.Helper()
	rest := text
	for _, part := range parts {
		var found bool
		_, rest, found = strings.Cut(rest, part)
		if !found {
			t.Fatalf("%q is missing or out of order in:\n%s", part, text)
		}
	}
}

func personsRow(title, program string) summary.Row {
	row := summary.Row{Cost: new(cost.Dollars(1.5))}
	row.Header = checkpoint.Header{
		ID: "ckpt-0123456789abcdef", SessionID: title, AgentType: checkpoint.UnknownAgent, Status: checkpoint.StatusCompleted,
		Branch: "coupons", Person: "Made Up <made-up@example.com>", Title: checkpoint.Label(title), Program: checkpoint.Label(program),
	}
	return row
}

func pipelinesRow(agent, phase string) summary.Row {
	row := summary.Row{Cost: new(cost.Dollars(0.25))}
	row.Header = checkpoint.Header{
		ID: "ckpt-fedcba9876543210", SessionID: agent, AgentType: agent, Status: checkpoint.StatusFailed,
		Branch: "egg/issue-42", Pipeline: "issue-42", Phase: checkpoint.Label(phase),
	}
	return row
}

func TestAListHasOnlyTheColumnsThatTellSomething(t *testing.T) {
	for want, rows := range map[string][]summary.Row{
		"ID CREATED WHO TITLE BRANCH COST":             {personsRow("Add coupons", "codex"), personsRow("Round totals", "codex")},
		"ID CREATED WHO PROGRAM TITLE BRANCH COST":     {personsRow("Add coupons", "codex"), personsRow("Round totals", "claude-code")},
		"ID CREATED AGENT PHASE WORK OUTCOME COST":     {pipelinesRow("coder", "implement")},
		"ID CREATED WHO PHASE TITLE WORK OUTCOME COST": {pipelinesRow("coder", "implement"), personsRow("Add coupons", "codex")},
	} {
		if got := headingOf(printed(t, 0, List(rows, time.UTC).Text)); got != want {
			t.Errorf("got the columns %s, want %s", got, want)
		}
	}
}

func TestAListFitsItsTerminalAndAPipeGetsItWhole(t *testing.T) {
	title := strings.Repeat("合計を丸める ", 14) + "end"
	list := List([]summary.Row{personsRow(title, "codex")}, time.UTC)
	for _, width := range []int{80, 100, 140} {
		for line := range strings.Lines(printed(t, width, list.Text)) {
			if output.Width(strings.TrimSpace(line)) > width {
				t.Errorf("wider than %d: %s", width, line)
			}
		}
	}
	inOrder(t, printed(t, 0, list.Text), "ckpt-0123456789abcdef", "Made Up", title, "$1.50")
}

func TestStoredTextCannotActOnATerminal(t *testing.T) {
	const hostile = "a\x1b[2J\rb"
	row := personsRow(hostile, hostile)
	row.Branch, row.Person, row.Files = hostile, hostile, []summary.File{{Path: hostile, Operation: "edit", Relative: hostile}}
	row.PRTitle = hostile
	rows := []summary.Row{row}
	byWork := Rows{Text: ByWork(rows, time.UTC).Text}
	for _, document := range []Rows{List(rows, time.UTC), BySession(rows, time.UTC), byWork, Context(rows, true, time.UTC)} {
		if text := printed(t, 100, document.Text); strings.ContainsAny(text, "\x1b\r") {
			t.Errorf("a control character was printed: %q", text)
		}
	}
}

func TestCSVKeepsTheColumnsOfEarlierReleasesInPlace(t *testing.T) {
	records := Context([]summary.Row{personsRow("Add coupons", "codex")}, true, time.UTC).Records()
	if got, want := records[0][16:], []string{"files_touched_count", "files", "title", "person", "program", "run_cost_usd"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if got := records[1][len(records[0])-1]; got != "1.5000" {
		t.Errorf("the cost is %q", got)
	}
}

func TestContextHasPhasesInTheirOrderAndThenPeoplesBranches(t *testing.T) {
	rows := []summary.Row{personsRow("Add coupons", "codex"), pipelinesRow("coder", "implement"), pipelinesRow("architect", "plan")}
	inOrder(t, printed(t, 0, Context(rows, false, time.UTC).Text), "plan\n", "architect", "implement\n", "coder", "coupons\n", "Add coupons")
}

func TestFilesComeOnceChangedFirstAndInLinesOfReadableLength(t *testing.T) {
	row := personsRow("Add coupons", "codex")
	touch := func(operation, path, relative string) {
		row.Files = append(row.Files, summary.File{Path: path, Operation: operation, Relative: checkpoint.Label(relative)})
	}
	touch("write", "/tmp/notes.md", "")
	touch("read", "/one/cart/total.go", "cart/total.go")
	touch("edit", "/two/cart/total.go", "cart/total.go")
	for i := range 40 {
		touch("read", "", fmt.Sprintf("billing/invoices/file%02d.go", i))
	}
	text := printed(t, 0, func(page *output.Page) { touchedFiles(page, []summary.Row{row, row}) })
	inOrder(t, text, "changed", "cart/total.go", "read", "file00.go", "and 28 more", "outside, changed", "/tmp/notes.md")
	if strings.Count(text, "total.go") != 1 {
		t.Errorf("one file is named twice:\n%s", text)
	}
	for line := range strings.Lines(text) {
		if len(line) > 122 {
			t.Errorf("too long: %s", line)
		}
	}
}

func TestDecisionsOpenFailuresAndFixedOnesAreKeptApart(t *testing.T) {
	gist := session.Digest{
		Corrections: []session.Correction{{Outcome: checkpoint.Declined, Tool: "Bash", Subject: "git push", Said: "Not yet."}},
		Failures: []session.Failure{
			{Tool: "Bash", Subject: "go vet ./...", Kind: failure.Check, Fixed: true, Result: "vet failed\ncart/total.go:16:15: undefined: Coupon"},
			{Tool: "Bash", Subject: "go test ./cart", Kind: failure.Check, Count: 2, Result: "--- FAIL: TestTotal\ngot 3, want 4"},
		},
	}
	text := printed(t, 0, func(page *output.Page) { showFailures(page, gist) })
	inOrder(t, text, "The person's decisions", "git push", "Not yet.",
		"Not seen to pass", "go test ./cart (2 times)", "got 3, want 4",
		"Failed along the way", "go vet ./... (passed later)", "undefined: Coupon")
}

func TestARowTellsUnknownSpendFromNone(t *testing.T) {
	lacking := cost.Caveats{LowerBound: true}
	for want, row := range map[string]summary.Row{
		"$0.00":   {Cost: new(cost.Dollars)},
		"unknown": {Cost: new(cost.Dollars), Caveats: lacking},
		"":        {Cost: new(cost.Dollars(2)), EarlierCost: 2, Caveats: lacking},
		"~$1.00":  {Cost: new(cost.Dollars(3)), EarlierCost: 2, Caveats: cost.Caveats{ByAgent: 3}},
	} {
		if got := addedCost(&row); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAPartOfACostIsNeverShownAsTheWhole(t *testing.T) {
	unpriced, lacking := cost.Caveats{Unpriced: []string{"new-model"}}, cost.Caveats{LowerBound: true}
	for want, line := range map[string]cost.Line{
		"$1,234.50": {Cost: 1234.5}, "$0.00": {}, "<$0.01": {Cost: 0.001},
		"$2.00+": {Cost: 2, Caveats: unpriced}, "unpriced": {Caveats: unpriced},
		"$3.00+": {Cost: 3, Caveats: lacking}, "unknown": {Caveats: lacking}, "~$4.00": {Cost: 4, Caveats: cost.Caveats{ByAgent: 1}},
	} {
		if got := PricedAs(line); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestRoughCountsRoundIntoTheNextUnit(t *testing.T) {
	for count, want := range map[int64]string{999: "999", 1000: "1.0k", 99_960: "100k", 999_600: "1.0M", 1_676_560_948: "1.7B"} {
		if got := rough(count); got != want {
			t.Errorf("%d is %s, want %s", count, got, want)
		}
	}
}
