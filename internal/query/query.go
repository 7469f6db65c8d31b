// Package query defines what can be looked up in a store: the requests, their answers, and the Answerer that gives them.
// Its folders hold the answerers, and the questions that commands, routes and tools put with these lookups.
package query

import (
	"context"

	"egg-checkpoint/checkpoint"
)

// Answerer looks things up in one store: from the cache on this machine, or by asking our server.
// The suite in querytest holds every implementation to the same answers.
type Answerer interface {
	List(ctx context.Context, request ListRequest) (*List, error)
	Search(ctx context.Context, request SearchRequest) (*List, error)
	Errors(ctx context.Context, request ErrorsRequest) (*ErrorGroups, error)
	Show(ctx context.Context, reference checkpoint.Reference) (*Shown, error)
	Spend(ctx context.Context, request SpendRequest) (*Spending, error)
	Writers(ctx context.Context, request WritersRequest) (*Writers, error)
}
