//go:build unix

package main

import (
	"fmt"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/cost"
	"egg-checkpoint/internal/testkit/synth"
)

// costing asks for the cost of everything, by each grouping, in a store whose checkpoints all have their responses.
func (b *bench) costing() {
	checkout, _ := b.store("responses", synth.Store{Count: 10_000, Turns: 2, TextBytes: 60, Responses: 40, Seed: 4})
	b.once(b.ours(checkout, "", "sync"))
	b.once(b.ours(checkout, "true", "cost", "--jq", ".placed_by_checkpoint_usd == 0 and .total_cost_usd > 0"))
	script := fmt.Sprintf(`git show %s:index.json | jq '[.checkpoints[] | select(.agent_type == "checker")] | sort_by(.created_at) | .[-50:]'`,
		checkpoint.Branch)
	viaJQ := job{args: []string{"sh", "-c", script}, dir: b.path("hub/acme/responses.git"), want: "ckpt-"}
	jobs, groupings := []job{viaJQ, b.ours(checkout, "total", "cost")}, append(cost.Dimensions(), "day,model", "person,branch")
	for _, by := range groupings {
		jobs = append(jobs, b.ours(checkout, "total", "cost", "--by", by))
	}
	times := b.medians(warmRounds, jobs...)
	b.report("`cost`", jobs[1], times[1], times[0], goal{1. / 5, warmMemory})
	for i, by := range groupings {
		b.report("`cost --by "+by+"`, against `cost`", jobs[2+i], times[2+i], times[1], goal{2, warmMemory})
	}
}
