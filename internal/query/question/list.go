package question

import (
	"context"
	"fmt"

	"egg-checkpoint/internal/base/human"
	"egg-checkpoint/internal/query"
	"egg-checkpoint/internal/query/param"
	"egg-checkpoint/remote"
)

// ListRequest is the request of List.
type ListRequest struct{ query.ListRequest }

// Listed implements Listing.
func (r *ListRequest) Listed() *query.ListRequest { return &r.ListRequest }

func newest(limit int) ListRequest {
	return ListRequest{query.ListRequest{Selection: query.Selection{Limit: limit}}}
}

// List gives summaries. Like the other questions, it keeps the Python tool's default limit.
var List = Declaration[*ListRequest, *query.List]{
	Description: Description{
		Name: "list", Route: remote.ListRoute, Paged: []string{"checkpoints"},
		Summary: "List checkpoints, newest first",
	},
	Defaults: func() *ListRequest { return new(newest(50)) },
	Answer: func(ctx context.Context, env *Env, r *ListRequest) (*query.List, error) {
		return list(ctx, env, r.ListRequest)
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
var Context = Declaration[*ContextRequest, *query.List]{
	Description: Description{
		Name: "context", Route: "/api/v1/context", Paged: []string{"checkpoints"},
		Summary: "Show who did what, by phase and agent",
	},
	Defaults: func() *ContextRequest { return &ContextRequest{ListRequest: newest(100)} },
	Answer: func(ctx context.Context, env *Env, r *ContextRequest) (*query.List, error) {
		if r.Files {
			r.Include = []string{query.WithFiles}
		}
		return list(ctx, env, r.ListRequest.ListRequest)
	},
}

// list looks up a list, and notes why it is empty or that it is cut.
func list(ctx context.Context, env *Env, request query.ListRequest) (*query.List, error) {
	found, err := env.Store.List(ctx, request)
	if err != nil {
		return nil, err
	}
	found.Notes = nil
	shown := human.Count(len(found.Rows))
	switch {
	case len(found.Rows) == 0 && request.After == "":
		found.Notes = []string{found.WhyEmpty(&request.Filter, request.Text)}
	case found.More && found.Total > 0:
		found.Notes = []string{fmt.Sprintf("Showing the newest %s of %s checkpoints. Use --limit 0 for all.", shown, human.Count(found.Total))}
	case found.More:
		found.Notes = []string{fmt.Sprintf("Showing the newest %s; more checkpoints match. Use --limit 0 for all.", shown)}
	}
	return found, nil
}
