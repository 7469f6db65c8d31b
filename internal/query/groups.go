package query

import (
	"context"
	"time"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/analysis/incident"
	"egg-checkpoint/internal/query/param"
)

// ErrorsRequest asks for failed calls, grouped by what went wrong. An answerer gives each checkpoint that fits the filter
// to an incident.Tally. It may leave out those in which no symptom matches Like.
type ErrorsRequest struct {
	Filter checkpoint.Filter
	incident.Search
	// Limit keeps the first groups; 0 is all.
	Limit int
}

// Params declares the request.
func (r *ErrorsRequest) Params() []param.Param {
	like := param.Param{
		Name: "like", Placeholder: "TEXT", Type: param.String, Usage: "Only the errors that are in this output of a failed command",
		Get: func() string {
			if r.Like == nil {
				return ""
			}
			return r.Like.Text
		},
		Set: func(output string, _ time.Time) (err error) {
			r.Like, err = incident.Like(output)
			return err
		},
	}
	return append([]param.Param{
		like,
		param.Switch(&r.AllTools, "all_tools", "List the failures of all tools, not only of shell commands"),
		param.Count(&r.Limit, "limit", "Keep the first N errors; 0 is all"),
	}, param.Filter(&r.Filter)...)
}

// ErrorGroups is the answer to an ErrorsRequest.
type ErrorGroups struct {
	Groups []incident.Group `json:"errors"`
	// Total counts the groups, before the limit.
	Total int `json:"total"`
	Meta
}

// Errors implements Answerer.
func (r Relay) Errors(ctx context.Context, request ErrorsRequest) (*ErrorGroups, error) {
	return relay(ctx, r, false, func(a Answerer) (*ErrorGroups, error) { return a.Errors(ctx, request) })
}

// Errors implements Answerer.
func (n NoStore) Errors(_ context.Context, request ErrorsRequest) (*ErrorGroups, error) {
	return &ErrorGroups{Meta: Meta{Store: n.Name, NoStore: true}, Groups: []incident.Group{}}, CheckListedAgent(request.Filter.Agent)
}
