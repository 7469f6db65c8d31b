package ask

import (
	"context"

	"egg-checkpoint/internal/summary"
)

// Runs is the answer of Timeline.
type Runs struct {
	Runs []summary.Run `json:"runs"`
	Meta
}

// Timeline gathers checkpoints into runs.
var Timeline = Declaration[*Selection, *Runs]{
	Description: Description{
		Name: "timeline", Route: "/api/v1/timeline", Paged: []string{"runs"},
		Summary: "Show who ran when, with commits and failures",
	},
	Defaults: func() *Selection { return &Selection{Limit: 200} },
	Answer: func(ctx context.Context, env *Env, selection *Selection) (*Runs, error) {
		found, err := list(ctx, env, ListLookup{Selection: *selection, Include: []string{WithRun}})
		if err != nil {
			return nil, err
		}
		priceRows(env, found)
		return &Runs{summary.Runs(found.Rows), found.Meta}, nil
	},
}
