// Package forgetting finds the runs that a request to forget means. Package forget has the rules for taking them out.
package forgetting

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/analysis/summary"
	"egg-checkpoint/internal/base/fault"
	"egg-checkpoint/internal/query"
	"egg-checkpoint/internal/store/forget"
	"egg-checkpoint/internal/store/tenant"
)

// Request says which runs to forget: those with a checkpoint that matches the filter.
type Request struct {
	Filter checkpoint.Filter
	// Before, if set, spares every run that has a checkpoint from then or later.
	Before checkpoint.Time
}

// Check refuses a request that says neither whose words should go, nor how old they must be.
func (r Request) Check() error {
	if r.Filter.Session == "" && r.Filter.Person == "" && r.Before == 0 {
		return fault.Usagef("forget needs --session ID, --person NAME or --before WHEN")
	}
	return nil
}

// Run is a run that still has words.
type Run struct {
	Session     string           `json:"session_id"`
	StartedAt   checkpoint.Time  `json:"started_at"`
	LastAt      checkpoint.Time  `json:"last_checkpoint_at"`
	Title       checkpoint.Label `json:"title"`
	Person      checkpoint.Label `json:"person"`
	Checkpoints int              `json:"checkpoint_count"`

	within tenant.Scope
}

// Report says what `forget` did, or would do.
type Report struct {
	DryRun bool `json:"dry_run"`
	// Runs are newest first.
	Runs        []Run `json:"runs"`
	Checkpoints int   `json:"checkpoint_count"`
	// Already counts the matching runs that were forgotten before.
	Already int `json:"already_forgotten_count"`
	// Remains says where copies may still be.
	Remains checkpoint.Label `json:"remains"`
	// OtherStores are the stores on this machine that have the same runs.
	OtherStores []checkpoint.Label `json:"other_stores"`
	query.Meta
}

// Chosen returns the runs in the form that a forget.Store takes.
func (r *Report) Chosen() forget.Runs {
	runs := forget.Runs{}
	for _, run := range r.Runs {
		runs[run.Session] = append(runs[run.Session], forget.Start{At: run.StartedAt, Within: run.within})
	}
	return runs
}

// HasWords returns a test of whether a checkpoint of any store is of one of the runs, and is no marker.
func (r *Report) HasWords() func(*checkpoint.Header) bool {
	bySession := map[string][]Run{}
	for _, run := range r.Runs {
		bySession[run.Session] = append(bySession[run.Session], run)
	}
	return func(h *checkpoint.Header) bool {
		during := func(run Run) bool { return run.StartedAt <= h.CreatedAt && h.CreatedAt <= run.LastAt }
		return !h.IsMarker() && slices.ContainsFunc(bySession[h.SessionID], during)
	}
}

// Choose finds the runs that a request means, among what is stored and what waits to be. It changes nothing.
func Choose(ctx context.Context, request Request, store, waiting query.Answerer) (*Report, error) {
	filter := request.Filter
	if request.Before != 0 && (filter.Until == 0 || filter.Until >= request.Before) {
		filter.Until = request.Before - 1
	}
	matches, meta, err := rowsOf(ctx, filter, store, waiting)
	if err != nil {
		return nil, err
	}
	matched, sessions := map[string]bool{}, map[string]bool{}
	for i := range matches {
		matched[matches[i].ID], sessions[matches[i].SessionID] = true, true
	}
	if sessions[filter.Session] {
		sessions = map[string]bool{filter.Session: true}
	}
	ids := slices.Sorted(maps.Keys(sessions))
	if err := query.CheckOneSession(filter.Session, ids); filter.Session != "" && err != nil {
		return nil, err
	}
	report := &Report{Runs: []Run{}, OtherStores: []checkpoint.Label{}, Meta: meta}
	for _, id := range ids {
		rows, _, err := rowsOf(ctx, checkpoint.Filter{Session: id}, store, waiting)
		if err != nil {
			return nil, err
		}
		for _, run := range matchingRuns(id, rows, matched) {
			if request.Before == 0 || run.LastAt < request.Before {
				report.add(*run)
			}
		}
	}
	slices.SortFunc(report.Runs, func(a, b Run) int {
		return cmp.Or(cmp.Compare(b.LastAt, a.LastAt), cmp.Compare(a.Session, b.Session), cmp.Compare(b.StartedAt, a.StartedAt))
	})
	return report, nil
}

func (r *Report) add(run Run) {
	if run.Checkpoints == 0 {
		r.Already++
		return
	}
	r.Runs, r.Checkpoints = append(r.Runs, run), r.Checkpoints+run.Checkpoints
}

// rowsOf returns the matching rows of both, and the store's Meta.
func rowsOf(ctx context.Context, filter checkpoint.Filter, store, waiting query.Answerer) ([]summary.Row, query.Meta, error) {
	request := query.ListRequest{Selection: query.Selection{Filter: filter}, Include: []string{query.WithRun}}
	stored, err := store.List(ctx, request)
	if err != nil {
		return nil, query.Meta{}, err
	}
	spooled, err := waiting.List(ctx, request)
	switch {
	case fault.IsUsage(err) || errors.Is(err, query.ErrAmbiguous):
		// The store knows that agent type or session, and the spool does not.
		return stored.Rows, stored.Meta, nil
	case err != nil:
		return nil, query.Meta{}, err
	}
	return append(stored.Rows, spooled.Rows...), stored.Meta, nil
}
