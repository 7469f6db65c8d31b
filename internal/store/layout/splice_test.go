package layout_test

import (
	"bytes"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"egg-checkpoint/internal/testkit/property"

	"github.com/go-json-experiment/json/jsontext"
	"pgregory.net/rapid"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/store/layout"
	"egg-checkpoint/internal/testkit"
)

func TestMain(m *testing.M) { os.Exit(property.Run(m)) }

func drawSummary(t *rapid.T, number int) checkpoint.Summary {
	label := func(name string, choices ...checkpoint.Label) checkpoint.Label {
		return rapid.SampledFrom(choices).Draw(t, name)
	}
	return checkpoint.Summary{Header: checkpoint.Header{
		ID: fmt.Sprintf("ckpt-%08x", number), Trigger: checkpoint.TriggerCommit, AgentType: "coder", CreatedAt: checkpoint.Time(number + 1),
		SessionID: string(label("session", "a", "m", "z", "é", `"q"`)), CommitSHA: label("commit", "", "aaaaaaa", "bbbbbbb"),
		Pipeline: label("pipeline", "", "p-10", "p-9"), PR: checkpoint.Number(rapid.IntRange(0, 11).Draw(t, "pr")),
	}}
}

func TestAddingInPlaceGivesWhatEncodingAnewDoes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		whole := layout.NewIndex()
		text, count := testkit.Must(whole.Encode(1)), 0
		for _, size := range rapid.SliceOfN(rapid.IntRange(1, 3), 1, 4).Draw(t, "writes") {
			var added []jsontext.Value
			for range size {
				count++
				summary := drawSummary(t, count)
				testkit.Check(t, whole.Add(summary))
				added = append(added, testkit.Must(layout.Stored(summary)))
			}
			now := checkpoint.Time(count)
			text = testkit.Must(testkit.Must(layout.OutlineOf(text)).With(added, now))
			if want := testkit.Must(whole.Encode(now)); !bytes.Equal(text, want) {
				t.Fatalf("got\n%s\nwant\n%s", text, want)
			}
		}
	})
}

const oneSummary = `{"id":"ckpt-aaaa0001","trigger_type":"commit","session_id":"s","created_at":"2026-03-02T09:00:00Z"}`

func FuzzAddingInPlace(f *testing.F) {
	empty := string(testkit.Must(layout.NewIndex().Encode(1)))
	f.Add(empty)
	f.Add(strings.ReplaceAll(empty, "\n", "\r\n"))
	f.Add("\ufeff" + empty)
	f.Add(strings.Replace(empty, `"by_session": {}`, `"by_session": {"s": null}, "theirs": ["\ud83e"]`, 1))
	f.Add(`{"checkpoints":[7,` + strings.Replace(oneSummary, "0001", "0002", 1) + `]}`)
	f.Fuzz(func(t *testing.T, text string) {
		before, unreadable := checkpoint.ParseIndex([]byte(text))
		outline, err := layout.OutlineOf([]byte(text))
		if err != nil || unreadable != nil || len(outline.Listed([]string{"ckpt-aaaa0001"})) > 0 {
			return
		}
		edited, err := outline.With([]jsontext.Value{jsontext.Value(oneSummary)}, 2)
		if err != nil {
			return
		}
		want := append(slices.Clip(before.Summaries), testkit.Must(checkpoint.ParseSummary([]byte(oneSummary))))
		after, err := checkpoint.ParseIndex(edited)
		if err != nil || !reflect.DeepEqual(after.Summaries, want) {
			t.Errorf("%q became %q: %v", text, edited, err)
		}
	})
}

func TestRecentReachesBackOnlyAsFarAsItHolds(t *testing.T) {
	var recent layout.Recent
	const last = layout.MostRecent + 5
	for i := range last {
		recent = recent.After(layout.RecentWrite{From: fmt.Sprint(i), Summaries: []jsontext.Value{jsontext.Value(oneSummary)}}, fmt.Sprint(i+1), 1)
	}
	text := testkit.Must(recent.Encode())
	for from, want := range map[int]int{4: 0, 5: layout.MostRecent, last - 1: 1} {
		added, known := layout.ParseRecent(text, fmt.Sprint(last)).Since(fmt.Sprint(from))
		if len(added) != want || known != (want > 0) {
			t.Errorf("since %d there are %d, known: %v", from, len(added), known)
		}
	}
	if steps := layout.ParseRecent(text, "another index").Steps; steps != nil {
		t.Errorf("it has %d steps for an index that something else wrote", len(steps))
	}
}

func FuzzRecent(f *testing.F) {
	f.Add(`{"version":1,"index":"b","steps":[{"from":"a","summaries":[` + oneSummary + `]}]}`)
	f.Add(`{"version":2,"index":"b","steps":[{"from":"a"}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		next := layout.ParseRecent([]byte(text), "b").After(layout.RecentWrite{From: "b", Summaries: []jsontext.Value{jsontext.Value(oneSummary)}}, "c", 1)
		if count := len(next.Sessions()); count == 0 || count > layout.MostRecent {
			t.Errorf("%q leads to %d summaries", text, count)
		}
	})
}
