package ask

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"egg-checkpoint/internal/ask/param"
	"egg-checkpoint/internal/cost"
	"egg-checkpoint/internal/summary"
	"egg-checkpoint/internal/text"
	"egg-checkpoint/remote"
)

// ListRequest is the request of List.
type ListRequest struct {
	ListLookup
	// Runs keeps one row for each run. Sort is one of sortOrders, or "" for the first.
	Runs bool
	Sort string
	// Changed is like Filter.File, for the runs that did more than read it.
	Changed string
}

const byCost = "cost"

var sortOrders = []string{"time", byCost}

// Params implements Request.
func (r *ListRequest) Params() []param.Param {
	return append([]param.Param{
		param.Switch(&r.Runs, "runs", "Give one row for each run: its newest checkpoint"),
		param.OneOf(&r.Sort, "sort", "ORDER", "Newest first, or the costliest runs first", sortOrders),
		param.Text(&r.Changed, "changed", "PATH", "Give the runs that changed this file, folder or glob"),
	}, r.ListLookup.Params()...)
}

// Listed implements Listing. It is nil where the rows are not simply the newest.
func (r *ListRequest) Listed() *ListLookup {
	if r.Runs || r.Sort == byCost || r.Changed != "" {
		return nil
	}
	return &r.ListLookup
}

func newest(limit int) ListRequest {
	return ListRequest{ListLookup: ListLookup{Selection: Selection{Limit: limit}}}
}

// List gives summaries. Like the other questions, it keeps the Python tool's default limit.
var List = Declaration[*ListRequest, *CheckpointList]{
	Description: Description{
		Name: "list", Route: remote.ListRoute, Paged: []string{"checkpoints"},
		Summary: "List checkpoints, newest first",
		Detail:  "run_cost_usd is the cost of a row's run so far, so do not add it up.",
	},
	Defaults: func() *ListRequest { return new(newest(50)) },
	Answer: func(ctx context.Context, env *Env, r *ListRequest) (*CheckpointList, error) {
		if r.Listed() == nil {
			return listRuns(ctx, env, r)
		}
		return overview(ctx, env, r.ListLookup)
	},
}

// ContextRequest is the request of Context.
type ContextRequest struct {
	ListRequest
	Files bool
}

// Params implements Request.
func (r *ContextRequest) Params() []param.Param {
	return append([]param.Param{param.Switch(&r.Files, "files", "Include the files that each agent touched")}, r.Selection.Params()...)
}

// Context gives summaries, with files if they are asked for.
var Context = Declaration[*ContextRequest, *CheckpointList]{
	Description: Description{
		Name: "context", Route: "/api/v1/context", Paged: []string{"checkpoints"},
		Summary: "Show who did what, by phase and agent, or by branch",
	},
	Defaults: func() *ContextRequest { return &ContextRequest{ListRequest: newest(100)} },
	Answer: func(ctx context.Context, env *Env, r *ContextRequest) (*CheckpointList, error) {
		if r.Files {
			r.Include = []string{WithFiles}
		}
		return overview(ctx, env, *r.Listed())
	},
}

// overview is list, with a title and a cost in each row. A route gives those only where they are asked for,
// since most of its callers are clients that price the rows themselves.
func overview(ctx context.Context, env *Env, request ListLookup) (*CheckpointList, error) {
	keepsRuns := len(request.Include) > 0 && !slices.Equal(request.Include, []string{WithFiles})
	if env.Machine != nil && !request.Includes(WithOverview) {
		request.Include = append(request.Include, WithOverview)
	}
	request.WithTrails = request.WithTrails || env.Machine != nil && request.Filter.PR == 0
	found, err := list(ctx, env, request)
	if err != nil {
		return nil, err
	}
	if env.Machine != nil {
		request.findPulls(ctx, env, found)
	}
	priceRows(env, found)
	summary.MarkOverlaps(found.Rows)
	if !keepsRuns {
		dropRuns(found.Rows)
	}
	return found, nil
}

// findPulls gives a list's rows their pull requests.
func (l *ListLookup) findPulls(ctx context.Context, env *Env, found *CheckpointList) {
	if _, hasCheckout := checkoutOf(env); !l.ByLines || !hasCheckout || len(found.Trails) == 0 {
		numberRows(ctx, env, found)
		return
	}
	pulls := attribute(ctx, env, &TrailList{Trails: found.Trails})
	pulls.warnOfGap(&found.Meta)
	found.Trails = nil
	for i := range found.Rows {
		if row := &found.Rows[i]; !row.InPipeline() {
			setPull(row, cmp.Or(pulls.NumberAt(row.SessionID, row.CreatedAt), row.PR), pulls.Attribution)
		}
	}
}

// priceRows sets the cost of each row that has its run's usage. Without prices, the list is still an answer.
func priceRows(env *Env, found *CheckpointList) {
	hasUsage := func(row summary.Row) bool { return row.Run != nil && len(row.Run.Usage) > 0 }
	if !slices.ContainsFunc(found.Rows, hasUsage) {
		return
	}
	prices, err := env.Prices()
	if err != nil {
		found.Warn(Note, "the costs are left out: %v", err)
		return
	}
	for i, row := range found.Rows {
		if hasUsage(row) {
			spent := cost.LineOf(row.Uses(), prices)
			spent.LowerBound = spent.LowerBound || row.Run.LowerBound
			found.Rows[i].Cost, found.Rows[i].Caveats = &spent.Cost, spent.Caveats
		}
	}
}

func dropRuns(rows []summary.Row) {
	for i := range rows {
		rows[i].Run = nil
	}
}

// list looks up a list, and notes why it is empty or that it is cut.
func list(ctx context.Context, env *Env, request ListLookup) (*CheckpointList, error) {
	found, err := env.Store.List(ctx, request)
	if err != nil {
		return nil, err
	}
	found.Notes = nil
	shown := text.Count(len(found.Rows))
	switch {
	case len(found.Rows) == 0 && request.After == "":
		found.Notes = []string{found.WhyEmpty(&request.Filter, request.Text) + whatWasSearched(&request, found)}
	case found.More && found.Total > 0:
		found.Notes = []string{fmt.Sprintf("Showing the newest %s of %s checkpoints. Use --limit 0 for all.", shown, text.Count(found.Total))}
	case found.More:
		found.Notes = []string{fmt.Sprintf("Showing the newest %s; more checkpoints match. Use --limit 0 for all.", shown)}
	}
	return found, nil
}
