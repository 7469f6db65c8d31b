package cost

import (
	"fmt"
	"reflect"
	"slices"
	"testing"
	"time"

	"egg-checkpoint/checkpoint"
)

// manyRuns has runs of three checkpoints each, newest first. The middle one of them all is in the middle of a run.
func manyRuns() (all []*checkpoint.Checkpoint) {
	for run := range worthTwoThreads/3 + 2 {
		for turns := range 3 {
			c := []func(...int64) *checkpoint.Checkpoint{summed, captured}[run%2]([]int64{1, 20, 300}[:3-turns]...)
			c.ID, c.SessionID = fmt.Sprint(run, "-", turns), fmt.Sprint(run/2)
			c.Repo, c.PR = checkpoint.Label(fmt.Sprint("acme/", run/100)), checkpoint.Number(run%5)
			c.Session.StartedAt += checkpoint.Time(run % 2)
			c.Usage.UnreadLines, c.Usage.Reported = run%3, &checkpoint.ReportedCost{At: c.CreatedAt, Dollars: 1}
			if c.AgentType = checkpoint.UnknownAgent; run%7 == turns {
				c.AgentType = "coder"
			}
			all = append(all, c)
		}
	}
	return all
}

func TestManyStepsAtOnceGiveTheSumsOfFewAtATime(t *testing.T) {
	all, spans := manyRuns(), Spans{}
	for session := 0; session < len(all); session += 2 {
		spans.Add(fmt.Sprint(session), Span{PR: 9, Merge: Merged, LeftOut: session%10 == 0})
	}
	spendBy := func(by []string, atOnce, limit int) Spend {
		var steps []*Step
		for i, c := range all {
			steps = append(steps, &Step{Header: &c.Header, Totals: new(TotalsOf(c)), Number: i})
		}
		Settle(steps)
		counter := NewCounter(by, time.UTC, &checkpoint.Filter{}, ledgerOf(all))
		counter.Spans, counter.Limit = spans, limit
		for some := range slices.Chunk(steps, atOnce) {
			if _, err := counter.Add(some); err != nil {
				t.Fatal(err)
			}
		}
		spend := counter.Spend()
		for _, groups := range [][]Group{spend.Groups, spend.ByStatus} {
			for i := range groups {
				groups[i].Models = slices.DeleteFunc(groups[i].Models, func(use Use) bool { return use == Use{} })
			}
		}
		return spend
	}
	for _, by := range [][]string{{"phase"}, {"day"}, {"pr"}, {"merge"}, {"session"}} {
		// With a limit, each step is counted by itself.
		got, want := spendBy(by, len(all), 0), spendBy(by, 30, len(all))
		if want.Overlapping == 0 || len(want.Gaps) == 0 || want.Reported.Runs == 0 || len(want.ByCheckpoint) == 0 {
			t.Fatalf("the sample leaves a sum empty: %+v", want)
		}
		if !reflect.DeepEqual(got, want) {
			t.Errorf("by %s: got %.600v, want %.600v", by, fmt.Sprint(got), fmt.Sprint(want))
		}
	}
}
