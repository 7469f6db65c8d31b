package view

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/ask"
	"egg-checkpoint/internal/cost"
	"egg-checkpoint/internal/review"
	"egg-checkpoint/internal/session"
	"egg-checkpoint/internal/summary"
)

func TestTheHeadingIsInWords(t *testing.T) {
	since, until := checkpoint.At(time.Date(2026, 3, 2, 0, 0, 0, 0, time.UTC)), checkpoint.At(time.Date(2026, 3, 8, 9, 30, 0, 0, time.UTC))
	rows := make([]summary.Row, 2)
	rows[1].Repo = "acme/shop"
	for filter, want := range map[checkpoint.Filter]string{
		{Pipeline: "issue-7"}:           "issue-7",
		{Branch: "main", Person: "Sam"}: "Agents' work in acme/shop on branch main by Sam",
		{Since: since, Until: until}:    "Agents' work in acme/shop since 2 March 2026 until 8 March 2026, 09:30",
	} {
		if got := heading(&filter, rows, time.UTC); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestNoHomeFolderIsShown(t *testing.T) {
	for text, want := range map[string]string{
		"C:/Program Files/Git/mnt/c/Users/sample/x": "C:/Program Files/Git~/x",
		"cd /Users/sam/shop && cat /home/sam.b/a":   "cd ~/shop && cat ~/a",
		`C:\Users\sam\shop`:                         `~\shop`,
		"/c/Users/sam/a /mnt/c/Users/sam/b":         "~/a ~/b",
		"projects/-Users-sam-shop/x.jsonl":          "projects/~-shop/x.jsonl",
		"file:///root/a ../../Users/sam/b":          "file://~/a ../..~/b",
		"example.com/home/page pkg/root.go":         "example.com/home/page pkg/root.go",
	} {
		if got := shareable(text); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestTranscriptsGiveUpToolOutputFirstAndSaySo(t *testing.T) {
	var runs []summary.Run
	for i := range 4 {
		runs = append(runs, summary.Run{LastID: fmt.Sprint(i), Rows: []summary.Row{{Transcript: []session.Entry{
			{Role: "user", Text: "Add refunds"},
			{Role: session.RoleTool, Subject: "cat big.go", Text: strings.Repeat("x", 5000) + "END"},
			{Role: session.RoleTool, Outcome: checkpoint.Failed, Text: strings.Repeat("y", 5000), Excerpt: "FAIL: TestRefund"},
		}}}})
	}
	for _, c := range []struct {
		budget              int
		has, lacks, leftOut string
	}{
		{50_000, "END", "…", ""},
		{6_000, "FAIL: TestRefund", "END", "cut at 1,000"},
		{900, "cat big.go", "xxx", "output of tool calls that passed is left out"},
		{290, "Add refunds", "cat big.go", "the oldest 2 sessions are left out"},
	} {
		fitted, leftOut := fitTranscripts(runs, c.budget)
		newest, size := string(fitted["3"]), 0
		for _, encoded := range fitted {
			size += len(encoded)
		}
		if size > c.budget || !strings.Contains(newest, c.has) || strings.Contains(newest, c.lacks) {
			t.Errorf("in %d bytes: %d bytes, %.200s", c.budget, size, newest)
		}
		if !strings.Contains(leftOut, c.leftOut) || (leftOut == "") != (c.leftOut == "") {
			t.Errorf("in %d bytes, it says %q", c.budget, leftOut)
		}
	}
}

func TestTheChartHasAllTheSpendOnATrueAxis(t *testing.T) {
	for unit, c := range map[string]struct {
		first, last, period string
		columns             float64
	}{
		"day":   {"2026-01-05", "2026-02-16", "Mon 5 January 2026 to Mon 16 February 2026", 43},
		"week":  {"2026-W01", "2027-W02", "the week of 29 December 2025 to the week of 11 January 2027", 55},
		"month": {"2023-11", "2026-02", "November 2023 to February 2026", 28},
	} {
		report := &cost.Report{By: []string{unit, "person"}, Total: 57}
		for i := range 10 {
			report.Breakdown = append(report.Breakdown, cost.Line{Keys: []string{c.first, fmt.Sprint("person ", i)}, Cost: cost.Dollars(i + 1)})
		}
		report.Breakdown = append(report.Breakdown, cost.Line{Keys: []string{c.last, cost.None}, Cost: 2})
		chart := newChart(report)
		people, drawn := chart.Splits[0], 0.0
		for _, bar := range people.Bars {
			drawn += bar.Height / 100 * 60
		}
		last, others := people.Bars[len(people.Bars)-1], people.Series[colours]
		if math.Abs(drawn-57) > 1e-6 || math.Abs(last.X+last.Width/2-100*(c.columns-0.5)/c.columns) > 1e-6 {
			t.Errorf("by %s, the bars come to $%v, and the last is %+v", unit, drawn, last)
		}
		if chart.Period != c.period || chart.Amounts[0] != "$60" || others.Name != "4 others" || others.Cost != 10 {
			t.Errorf("by %s: %s, %v, %+v", unit, chart.Period, chart.Amounts, others)
		}
	}
}

func TestALanesAxisHasRoundTimesAndHoldsItsRuns(t *testing.T) {
	start := time.Date(2026, 3, 2, 9, 7, 0, 0, time.UTC)
	for took, want := range map[time.Duration]string{
		0:              "[09:07 09:08 09:09 09:10 09:11]",
		time.Hour:      "[09:00 09:20 09:40 10:00 10:20]",
		80 * time.Hour: "[2 Mar 3 Mar 4 Mar 5 Mar 6 Mar]",
	} {
		lane := summary.Lane{Pipeline: "issue-7", Start: checkpoint.At(start), End: checkpoint.At(start.Add(took))}
		if got := fmt.Sprint(timeAxis(&lane, time.UTC)); got != want || lane.End < checkpoint.At(start.Add(took)) {
			t.Errorf("for %v, the axis is %s and ends at %s", took, got, lane.End)
		}
	}
}

func TestAPageOfLongTextsStaysUnderItsSizeAndSaysWhatIsCut(t *testing.T) {
	long := strings.Repeat("&", 600) + strings.Repeat("<", 3400)
	overview := &ask.Overview{CheckpointList: &ask.CheckpointList{}, Spend: &cost.Report{}, Errors: &ask.ErrorGroups{}}
	judged := &ask.Reviewed{Review: review.Review{Tests: review.Passed}}
	for i := range 2100 {
		row := summary.Row{Transcript: []session.Entry{{Role: "user", Text: long}, {Role: "assistant", Text: long}}}
		row.ID, row.SessionID, row.AgentType, row.Title = fmt.Sprint("ckpt-", i), fmt.Sprint(i), checkpoint.UnknownAgent, checkpoint.Label(long)
		overview.Rows = append(overview.Rows, row)
		judged.Commits = append(judged.Commits, review.CommitReview{Subject: checkpoint.Label(long)})
	}
	overview.Pulls = []ask.PullRow{{Review: judged}}
	page, err := RenderReport(overview, ReportOptions{})
	if err != nil || len(page) > pageBudget {
		t.Fatalf("the page has %d bytes: %v", len(page), err)
	}
	for _, said := range []string{"timeline leaves out the oldest", "more, left out to keep", "the transcripts of the oldest"} {
		if !strings.Contains(string(page), said) {
			t.Errorf("the page does not say %q", said)
		}
	}
}
