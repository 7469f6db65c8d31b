package ask

import (
	"context"
	"time"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/cost"
)

// Overview is the answer of Report. Its list carries the warnings of all its parts.
type Overview struct {
	*CheckpointList
	// Spend is grouped by day, week or month, and then by each of person, model, role and phase.
	Spend *cost.Report
	// Pulls are the pull requests that have a part in the spend, highest number first. MorePulls counts those left out.
	Pulls     []PullRow
	MorePulls int
	Errors    *ErrorGroups
}

// Report gathers all that the HTML page shows. It is not among All, since only the command line writes files.
var Report = Declaration[*Selection, *Overview]{
	Description: Description{
		Name:    "report",
		Summary: "Write one HTML page with spend, pull requests, errors and sessions",
		Detail: "The page needs no network. It holds transcripts, so share it with care.\n" +
			"They are cut as far as it takes to keep the page under 10 MB.\n" +
			"The limit cuts only the timeline. Run it in the checkout, which tells of merges.",
	},
	Defaults: func() *Selection { return &Selection{Limit: 500} },
	Answer:   answerReport,
}

func answerReport(ctx context.Context, env *Env, selection *Selection) (*Overview, error) {
	spent, err := spendOverTime(ctx, env, selection.Filter)
	if err != nil {
		return nil, err
	}
	overview := &Overview{Spend: &spent.Report}
	overview.CheckpointList, err = list(ctx, env, ListLookup{Selection: *selection, Include: []string{WithTranscript}})
	if err != nil {
		return nil, err
	}
	priceRows(env, overview.CheckpointList)
	overview.Absorb(spent.Meta)
	const mostErrors = 10
	overview.Errors, err = env.Store.Errors(ctx, ErrorsLookup{Filter: selection.Filter, Limit: mostErrors})
	if err != nil {
		return nil, err
	}
	overview.Absorb(overview.Errors.Meta)
	return overview, overview.addPulls(ctx, env, selection.Filter)
}

// spendBy asks what `cost` asks, so that the figures are the same.
func spendBy(ctx context.Context, env *Env, filter checkpoint.Filter, dimensions ...string) (*Spent, error) {
	return Cost.Answer(ctx, env, &CostRequest{SpendLookup: SpendLookup{Selection: Selection{Filter: filter}, By: dimensions}})
}

// spendOverTime goes by the finest of day, week and month that gives a chart about a hundred columns at most.
func spendOverTime(ctx context.Context, env *Env, filter checkpoint.Filter) (*Spent, error) {
	daily, err := spendBy(ctx, env, filter, "day")
	if err != nil {
		return nil, err
	}
	unit := "day"
	if lines := daily.Breakdown; len(lines) > 0 {
		first, _ := time.Parse(time.DateOnly, lines[0].Day)
		last, _ := time.Parse(time.DateOnly, lines[len(lines)-1].Day)
		if last.After(first.AddDate(2, 0, 0)) {
			unit = "month"
		} else if last.After(first.AddDate(0, 3, 0)) {
			unit = "week"
		}
	}
	return spendBy(ctx, env, filter, unit, "person", "model", "role", "phase")
}
