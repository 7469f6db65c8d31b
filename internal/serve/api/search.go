package api

import (
	"context"
	"slices"

	"egg-checkpoint/internal/analysis/summary"
	"egg-checkpoint/internal/query"
	"egg-checkpoint/internal/query/param"
	"egg-checkpoint/internal/query/question"
)

// Search implements query.Answerer.
func (c Client) Search(ctx context.Context, request query.SearchRequest) (*query.List, error) {
	params := request.Params()
	list, err := get[query.List](ctx, c, question.Search.Route, param.Encode(params), needs(question.Search.Name, params))
	isUnranked := func(row summary.Row) bool { return row.Match == nil }
	if err == nil && (list.Rows == nil || slices.ContainsFunc(list.Rows, isUnranked)) {
		return nil, errNoAnswer
	}
	return list, err
}
