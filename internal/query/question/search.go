package question

import (
	"context"

	"egg-checkpoint/internal/query"
	"egg-checkpoint/internal/query/param"
)

// SearchRequest is the request of Search.
type SearchRequest struct{ ListRequest }

// Params implements Request.
func (r *SearchRequest) Params() []param.Param {
	return append([]param.Param{param.Text(&r.Text, "text", "TEXT", "The text to find").Needed()}, r.Selection.Params()...)
}

// Search gives the checkpoints that have some text, with snippets.
var Search = Declaration[*SearchRequest, *query.List]{
	Description: Description{
		Name: "search", Route: "/api/v1/search", Paged: []string{"checkpoints"},
		Summary: "Find text in what agents said and were told",
		Detail:  "The text is matched as it stands, in any letter case. It is not a pattern.",
	},
	Defaults: func() *SearchRequest { return &SearchRequest{newest(20)} },
	Answer: func(ctx context.Context, env *Env, r *SearchRequest) (*query.List, error) {
		return overview(ctx, env, *r.Listed())
	},
}
