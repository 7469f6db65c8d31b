package query

import (
	"context"
	"time"

	"egg-checkpoint/internal/analysis/relevance"
	"egg-checkpoint/internal/analysis/summary"
	"egg-checkpoint/internal/query/param"
)

// SearchRequest asks for the sessions that fit some words best. The answer has one row for each, with its Match and its overview.
// Its Total counts sessions, and its Limit keeps the best.
type SearchRequest struct {
	Selection
	Query *relevance.Query
}

// Params declares the request.
func (r *SearchRequest) Params() []param.Param {
	return append([]param.Param{Words(&r.Query)}, r.Selection.Params()...)
}

// Words declares the words of a ranked search.
func Words(field **relevance.Query) param.Param {
	return param.Param{
		Name: "words", Placeholder: "WORDS...", Type: param.String, Positional: true,
		Usage: "A few words, in any order and form; a phrase in double quotes is required",
		Get: func() string {
			if *field == nil {
				return ""
			}
			return (*field).Text
		},
		Set: func(value string, _ time.Time) (err error) {
			*field, err = relevance.Parse(value)
			return err
		},
	}
}

// Search implements Answerer.
func (r Relay) Search(ctx context.Context, request SearchRequest) (*List, error) {
	return relay(ctx, r, false, func(a Answerer) (*List, error) { return a.Search(ctx, request) })
}

// Search implements Answerer.
func (n NoStore) Search(_ context.Context, request SearchRequest) (*List, error) {
	return &List{Meta: Meta{Store: n.Name, NoStore: true}, Rows: []summary.Row{}}, CheckListedAgent(request.Filter.Agent)
}
