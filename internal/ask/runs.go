package ask

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"net/url"
	"slices"
	"time"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/cost"
	"egg-checkpoint/internal/summary"

	"egg-checkpoint/internal/ask/param"
	"egg-checkpoint/internal/base/fault"
	"egg-checkpoint/internal/text"
)

// listRuns gives one row for each run, the newest or the dearest first.
func listRuns(ctx context.Context, env *Env, r *ListRequest) (*CheckpointList, error) {
	found, err := newestOfEachRun(ctx, env, r)
	if err != nil {
		return nil, err
	}
	r.findPulls(ctx, env, found)
	order := "newest"
	if r.Sort == byCost {
		order = "dearest"
		if err := sortByCost(env, found); err != nil {
			return nil, err
		}
	} else {
		priceRows(env, found)
	}
	dropRuns(found.Rows)
	found.Total = len(found.Rows)
	if found.More {
		found.Total = 0
	}
	if r.Limit > 0 && len(found.Rows) > r.Limit {
		found.Rows, found.More = found.Rows[:r.Limit], true
		found.Notes = []string{fmt.Sprintf("Showing the %s %s; more match. Use --limit 0 for all.", order, text.Plural(r.Limit, "run"))}
	}
	return found, nil
}

// newestOfEachRun reads ever more checkpoints until it has more runs than the limit. To sort by cost, it reads all.
func newestOfEachRun(ctx context.Context, env *Env, r *ListRequest) (*CheckpointList, error) {
	const growth = 4
	request := r.ListLookup
	request.Include = append(slices.Clone(request.Include), WithRun)
	request.WithTrails = env.Machine != nil && request.Filter.PR == 0
	if r.Sort == byCost {
		request.Limit = 0
	}
	if r.Changed != "" {
		err := selectChanged(&request, r.Changed, env.Now)
		if err != nil {
			return nil, err
		}
	}
	for {
		request.Limit = min(request.Limit, math.MaxInt32/growth) * growth
		found, err := list(ctx, env, request)
		if err != nil {
			return nil, err
		}
		if r.Changed != "" {
			keepChangers(found, &request.Filter)
		}
		found.Rows = summary.LastRows(found.Rows)
		if !found.More || len(found.Rows) > r.Limit {
			return found, nil
		}
	}
}

// sortByCost warns of unpriced models, since they may put a run in the wrong place.
func sortByCost(env *Env, found *CheckpointList) error {
	if _, err := env.Prices(); err != nil {
		return err
	}
	priceRows(env, found)
	dollars := func(row summary.Row) cost.Dollars { return *cmp.Or(row.Cost, new(cost.Dollars)) }
	slices.SortStableFunc(found.Rows, func(a, b summary.Row) int { return cmp.Compare(dollars(b), dollars(a)) })
	var unpriced []string
	for _, row := range found.Rows {
		unpriced = append(unpriced, row.Unpriced...)
	}
	found.WarnUnpriced(slices.Compact(slices.Sorted(slices.Values(unpriced))))
	return nil
}

// selectChanged asks for the checkpoints that touched a path, with their files. Any answerer can give those.
func selectChanged(request *ListLookup, path string, now time.Time) error {
	if request.Filter.File != "" {
		return fault.Usagef("give one of changed and file")
	}
	request.Include = append(request.Include, WithFiles)
	return param.Read(param.Filter(&request.Filter), url.Values{"file": {path}}, now)
}

// keepChangers drops the rows that only read what the filter names, and leaves the others just those of their files.
func keepChangers(found *CheckpointList, filter *checkpoint.Filter) {
	readers := len(found.Rows)
	for i, row := range found.Rows {
		placed := slices.ContainsFunc(row.Files, func(file summary.File) bool { return file.Relative != "" })
		found.Rows[i].Files = slices.Compact(slices.DeleteFunc(row.Files, func(file summary.File) bool {
			return !file.Changes() || !file.Matches(filter, row.Repo, placed)
		}))
	}
	found.Rows = slices.DeleteFunc(found.Rows, func(row summary.Row) bool { return len(row.Files) == 0 })
	if len(found.Rows) == 0 && readers > 0 {
		found.Notes = []string{fmt.Sprintf("No run changed %s. To see those that read it, use --file.", checkpoint.ShellWord(filter.File))}
	}
}
