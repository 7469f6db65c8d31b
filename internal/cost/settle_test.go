package cost

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"egg-checkpoint/checkpoint"
)

func noonOn(n int) checkpoint.Time {
	return checkpoint.At(time.Date(2026, 3, n, 12, 0, 0, 0, time.UTC))
}

// captured is a checkpoint of one run, which had one response each day from the first.
func captured(outputs ...int64) *checkpoint.Checkpoint {
	c := &checkpoint.Checkpoint{Usage: &checkpoint.Usage{}}
	c.SessionID, c.CreatedAt, c.Session.StartedAt, c.Session.Model = "s", noonOn(len(outputs)), noonOn(1), "m"
	for i, output := range outputs {
		tokens := checkpoint.ModelTokens{Model: "m", Tokens: checkpoint.Tokens{Output: output}}
		c.Usage.Responses = append(c.Usage.Responses, checkpoint.Response{At: noonOn(i + 1), ModelTokens: tokens})
		c.Usage.Output += output
	}
	return c
}

// summed is such a checkpoint from a writer that keeps no responses.
func summed(outputs ...int64) *checkpoint.Checkpoint {
	c := captured(outputs...)
	c.Usage.Responses = nil
	return c
}

func outputByDay(t *testing.T, run []*checkpoint.Checkpoint) string {
	t.Helper()
	var steps []*Step
	for i, c := range run {
		steps = append(steps, &Step{Header: &c.Header, Totals: new(TotalsOf(c)), Written: i, Number: i})
	}
	Settle(steps)
	counter := NewCounter([]string{"day"}, time.UTC, &checkpoint.Filter{}, ledgerOf(run))
	if _, err := counter.Add(steps); err != nil {
		t.Fatal(err)
	}
	var days []string
	for _, group := range counter.Spend().Groups {
		var output int64
		for _, use := range group.Models {
			output += use.Output
		}
		days = append(days, fmt.Sprintf("%s:%d", strings.TrimPrefix(group.Keys[0], "2026-03-0"), output))
	}
	return strings.Join(days, " ")
}

func TestARunsSpendFallsOnItsDays(t *testing.T) {
	type run = []*checkpoint.Checkpoint
	for name, c := range map[string]struct {
		run  run
		want string
	}{
		"one capture":                       {run{captured(1, 20, 300)}, "1:1 2:20 3:300"},
		"several":                           {run{captured(1), captured(1, 20, 300)}, "1:1 2:20 3:300"},
		"a count that grew after a capture": {run{captured(1), captured(5, 20)}, "1:5 2:20"},
		"no responses":                      {run{summed(1, 20), summed(1, 20, 300)}, "2:21 3:300"},
		"an upgrade":                        {run{summed(1, 20), captured(1, 20, 300)}, "1:1 2:20 3:300"},
		"an older writer that misses some":  {run{captured(1, 20), summed(1, 10, 0)}, "1:1 2:20 3:0"},
	} {
		if got := outputByDay(t, c.run); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

// ledgerOf takes a step's Number as its checkpoint's place.
func ledgerOf(all []*checkpoint.Checkpoint) Ledger {
	return func(of *Step, within Period, _ Grain, visit func(*Charge)) error {
		for _, charge := range ChargesOf(all[of.Number]) {
			if within.Holds(charge.At) {
				visit(&charge)
			}
		}
		return nil
	}
}
