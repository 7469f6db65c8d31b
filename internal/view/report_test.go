package view

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"egg-checkpoint/checkpoint"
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
		"cd /Users/sam/shop && cat /home/sam.b/a": "cd ~/shop && cat ~/a",
		`C:\Users\sam\shop`:                       `~\shop`,
		"projects/-Users-sam-shop/x.jsonl":        "projects/~-shop/x.jsonl",
		"file:///root/a ../../Users/sam/b":        "file://~/a ../..~/b",
		"example.com/home/page pkg/root.go":       "example.com/home/page pkg/root.go",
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
		{700, "cat big.go", "xxx", "output of tool calls that passed is left out"},
		{250, "Add refunds", "cat big.go", "the oldest 2 runs are left out"},
	} {
		fitted, leftOut, err := fitTranscripts(runs, c.budget)
		newest, size := string(fitted["3"]), 0
		for _, encoded := range fitted {
			size += len(encoded)
		}
		if err != nil || size > c.budget || !strings.Contains(newest, c.has) || strings.Contains(newest, c.lacks) {
			t.Errorf("in %d bytes: %d bytes, %.200s, %v", c.budget, size, newest, err)
		}
		if !strings.Contains(leftOut, c.leftOut) || (leftOut == "") != (c.leftOut == "") {
			t.Errorf("in %d bytes, it says %q", c.budget, leftOut)
		}
	}
}
