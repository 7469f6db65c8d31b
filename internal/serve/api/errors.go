package api

import (
	"context"

	"egg-checkpoint/internal/query"
	"egg-checkpoint/internal/query/param"
	"egg-checkpoint/internal/query/question"
)

// Errors implements query.Answerer.
func (c Client) Errors(ctx context.Context, request query.ErrorsRequest) (*query.ErrorGroups, error) {
	params := request.Params()
	found, err := get[query.ErrorGroups](ctx, c, question.Errors.Route, param.Encode(params), needs(question.Errors.Name, params))
	if err == nil && found.Groups == nil {
		return nil, errNoAnswer
	}
	return found, err
}
