package postgres

import (
	"cmp"
	"context"
	"math"
	"slices"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/analysis/summary"
	"egg-checkpoint/internal/base/fault"
	"egg-checkpoint/internal/base/human"
	"egg-checkpoint/internal/cache"
	"egg-checkpoint/internal/query"
	"egg-checkpoint/internal/store/database"
)

// List implements query.Answerer.
func (a Answerer) List(ctx context.Context, request query.ListRequest) (*query.List, error) {
	return answer(ctx, a, func(l *lookup) (*query.List, error) {
		selection, err := l.candidates(ctx, &request)
		if err != nil {
			return nil, err
		}
		limit := min(cmp.Or(request.Limit, math.MaxInt32), cmp.Or(a.MostRows, math.MaxInt32))
		// One row past the limit tells whether the list is cut.
		rows, err := l.matching(ctx, selection, request, limit+1)
		if err != nil {
			return nil, err
		}
		list := &query.List{Rows: rows[:min(len(rows), limit)], More: len(rows) > limit, Total: len(rows)}
		if list.More && limit != request.Limit {
			return nil, fault.Usagef("more than %s checkpoints match, which is too many for one answer: use a filter, or pages of a lower limit",
				human.Count(limit))
		}
		if list.More {
			list.Total, err = l.total(ctx, selection, &request)
		}
		return list, err
	})
}

func (l *lookup) candidates(ctx context.Context, request *query.ListRequest) (database.Selection, error) {
	selection, err := l.selection(ctx, &request.Filter)
	if err != nil {
		return selection, err
	}
	if request.After != "" {
		last, err := l.lastOfPage(ctx, request.After)
		if err != nil {
			return selection, err
		}
		selection = selection.After(last)
	}
	return l.MayHaveText(ctx, selection, request.Text)
}

func (l *lookup) lastOfPage(ctx context.Context, id string) (*database.Row, error) {
	if !checkpoint.ValidID(id) {
		return nil, query.BadAfter(id)
	}
	reference, _ := checkpoint.ParseReference(id)
	rows, err := l.Similar(ctx, reference, 1)
	if err != nil {
		return nil, err
	}
	at := slices.IndexFunc(rows, func(row database.Row) bool { return row.ID == id })
	if at < 0 {
		return nil, query.BadAfter(id)
	}
	return &rows[at], nil
}

// matching returns the first rows of a selection that have the request's file and text, with what it asks to include.
func (l *lookup) matching(ctx context.Context, selection database.Selection, request query.ListRequest, count int) ([]summary.Row, error) {
	request.Filter, request.After = checkpoint.Filter{File: request.Filter.File}, ""
	matches, transcribed := []summary.Row{}, map[summary.RunKey]bool{}
	err := l.Pages(ctx, selection, count, bundleFor(&request), func(rows []database.Row) (bool, error) {
		page, err := l.on(rows)
		if err != nil {
			return false, err
		}
		request.Limit = count - len(matches)
		found, err := page.List(ctx, request)
		if err != nil {
			return false, err
		}
		for _, row := range found.Rows {
			// A run's newest transcript may have been on an earlier page.
			if transcribed[row.RunKey()] {
				row.Transcript = nil
			} else if row.Transcript != nil {
				transcribed[row.RunKey()] = true
			}
			matches = append(matches, row)
		}
		l.keep(found.Warnings)
		return len(matches) < count, nil
	})
	return matches, err
}

func bundleFor(request *query.ListRequest) cache.Bundle {
	needsDetails := func(what string) bool { return what != query.WithOverview && what != query.WithRun }
	switch {
	case request.Text != "":
		return cache.TextsBundle
	case request.Filter.File != "" || slices.ContainsFunc(request.Include, needsDetails):
		return cache.DetailsBundle
	}
	return cache.FactsBundle
}

// total counts all that match, or returns 0 where that would take long.
func (l *lookup) total(ctx context.Context, selection database.Selection, request *query.ListRequest) (int, error) {
	const mostCounted = 5000
	switch {
	case request.Text != "" || request.Filter.File != "":
		return 0, nil
	case request.Filter == checkpoint.Filter{} && request.After == "":
		return l.Size(ctx)
	}
	count, err := l.Count(ctx, selection, mostCounted+1)
	if count > mostCounted {
		return 0, err
	}
	return count, err
}
