package ask

import (
	"encoding/json"
	"fmt"
	"maps"
	"testing"
	"time"

	"pgregory.net/rapid"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/testkit"
)

var spendBranches = []string{"main", "fix"}

// drawRuns returns checkpoints of a few runs, and every response once. Europe's clocks go forward during them.
func drawRuns(t *rapid.T) (checkpoints []string, responses []checkpoint.Response) {
	const minute = 60_000_000
	start := checkpoint.At(time.Date(2026, 3, 28, 0, 0, 0, 0, time.UTC))
	for run := range rapid.IntRange(1, 3).Draw(t, "runs") {
		var usage checkpoint.Usage
		at := start
		for left := rapid.IntRange(1, 10).Draw(t, "responses"); left > 0; left-- {
			at += checkpoint.Time(rapid.OneOf(rapid.Int64Range(1, 20), rapid.Int64Range(1, 900)).Draw(t, "pause")) * minute
			r := checkpoint.Response{At: at, Branch: rapid.SampledFrom(spendBranches).Draw(t, "branch")}
			r.Model, r.Output = "m", 1<<len(responses)
			responses, usage.Responses, usage.Output = append(responses, r), append(usage.Responses, r), usage.Output+r.Output
			if left == 1 || rapid.Bool().Draw(t, "captured") {
				checkpoints = append(checkpoints, fmt.Sprintf(`{"id":"ckpt-%08d","session_id":"s%d","program":"claude-code","branch":%q,`+
					`"created_at":%q,"session":{"model":"m","started_at":%q},"token_usage":%s}`,
					len(checkpoints), run, r.Branch, at.String(), start.String(), testkit.Must(json.Marshal(usage))))
			}
		}
	}
	return checkpoints, responses
}

func TestEachResponseCountsOnceOnItsOwnDayAndBranch(outer *testing.T) {
	zones := []*time.Location{time.UTC}
	for _, name := range []string{"Asia/Kathmandu", "America/St_Johns", "Pacific/Chatham", "Europe/Berlin"} {
		zones = append(zones, testkit.Must(time.LoadLocation(name)))
	}
	rapid.Check(outer, func(t *rapid.T) {
		checkpoints, responses := drawRuns(t)
		answerer, zone := answererOn(outer, testkit.Store(t, checkpoints...)), rapid.SampledFrom(zones).Draw(t, "zone")
		cut := rapid.SampledFrom(responses).Draw(t, "cut").At - checkpoint.Time(rapid.IntRange(0, 1).Draw(t, "just before"))
		// These filters are disjoint, and together take everything.
		for _, period := range []checkpoint.Filter{{Until: cut}, {Since: cut + 1}} {
			for _, period.Branch = range spendBranches {
				want, got := map[string]int64{}, map[string]int64{}
				for _, r := range responses {
					if r.Branch == period.Branch && r.At <= cut == (period.Since == 0) {
						want[r.At.In(zone).Format(time.DateOnly)+" "+r.Branch] += r.Output
					}
				}
				request := SpendLookup{Selection: Selection{Filter: period}, By: []string{"day", "branch"}, Zone: zone}
				for _, group := range testkit.Must(answerer.Spend(outer.Context(), request)).Groups {
					got[group.Keys[0]+" "+group.Keys[1]] = sum(group.Models).Output
				}
				if !maps.Equal(got, want) {
					t.Fatalf("%s in %s gives %v, want %v", period.String(), zone, got, want)
				}
			}
		}
	})
}
