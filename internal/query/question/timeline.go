package question

import (
	"context"

	"egg-checkpoint/internal/analysis/timeline"
	"egg-checkpoint/internal/query"
)

// Runs is the answer of Timeline.
type Runs struct {
	Runs []timeline.Run `json:"runs"`
	query.Meta
}

// Timeline gathers checkpoints into runs.
var Timeline = Declaration[*query.Selection, *Runs]{
	Description: Description{
		Name: "timeline", Route: "/api/v1/timeline", Paged: []string{"runs"},
		Summary: "Show who ran when, with commits and failures",
	},
	Defaults: func() *query.Selection { return &query.Selection{Limit: 200} },
	Answer: func(ctx context.Context, env *Env, selection *query.Selection) (*Runs, error) {
		found, err := list(ctx, env, query.ListRequest{Selection: *selection, Include: []string{query.WithRun}})
		if err != nil {
			return nil, err
		}
		priceRows(env, found)
		return &Runs{timeline.Runs(found.Rows), found.Meta}, nil
	},
}
