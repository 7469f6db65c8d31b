package local

import (
	"context"
	"slices"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/analysis/summary"
	"egg-checkpoint/internal/cache"
	"egg-checkpoint/internal/query"
)

type match struct {
	row      cache.Row
	snippets []string
}

// List implements query.Answerer.
func (a Answerer) List(ctx context.Context, request query.ListRequest) (*query.List, error) {
	numbers, err := a.candidates(&request.Filter)
	if err == nil && request.After != "" {
		numbers, err = a.after(numbers, request.After)
	}
	if err != nil {
		return nil, err
	}
	list, limit := &query.List{}, request.Limit
	if limit == 0 || limit > len(numbers) {
		limit = len(numbers)
	}
	var skipped skips
	var rows []cache.Row
	var matches []match
	if request.Text == "" && !needsDetails(&request.Filter) {
		list.More, list.Total = limit < len(numbers), len(numbers)
		rows, err = a.View.Rows(numbers[:limit])
	} else {
		// One match past the limit tells whether the list is cut.
		matches, err = a.scan(ctx, numbers, &request, limit+1, &skipped)
		list.More = len(matches) > limit
		if !list.More {
			list.Total = len(matches)
		}
		for _, found := range matches[:min(len(matches), limit)] {
			rows = append(rows, found.row)
		}
	}
	if err != nil {
		return nil, err
	}
	list.Rows = make([]summary.Row, len(rows))
	for i := range rows {
		list.Rows[i].Summary = rows[i].Summary
		if matches != nil {
			list.Rows[i].Snippets = matches[i].snippets
		}
	}
	if len(request.Include) > 0 {
		if err := a.include(ctx, &request, rows, list.Rows, &skipped); err != nil {
			return nil, err
		}
	}
	list.Meta = a.meta(&skipped)
	return list, skipped.nothingKnown()
}

func (a Answerer) after(numbers []int, id string) ([]int, error) {
	if !checkpoint.ValidID(id) {
		return nil, query.BadAfter(id)
	}
	reference, _ := checkpoint.ParseReference(id)
	similar, err := a.View.Find(cache.IDTerm(reference.Digits))
	if err != nil {
		return nil, err
	}
	rows, err := a.View.Rows(similar)
	if err != nil {
		return nil, err
	}
	last := slices.IndexFunc(rows, func(row cache.Row) bool { return row.ID == id })
	if last < 0 {
		return nil, query.BadAfter(id)
	}
	start, _ := slices.BinarySearch(numbers, similar[last]+1)
	return numbers[start:], nil
}
