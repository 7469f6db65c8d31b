package query

import (
	"context"
	"fmt"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/analysis/cost"
	"egg-checkpoint/internal/analysis/summary"
)

// NoStore answers for a repository that has no store.
type NoStore struct{ Name string }

// List implements Answerer.
func (n NoStore) List(_ context.Context, request ListRequest) (*List, error) {
	return &List{Meta: Meta{Store: n.Name, NoStore: true}, Rows: []summary.Row{}}, CheckListedAgent(request.Filter.Agent)
}

// Show implements Answerer.
func (n NoStore) Show(_ context.Context, reference checkpoint.Reference) (*Shown, error) {
	return nil, fmt.Errorf("%w %s: there is no store in %s", ErrNotFound, reference, n.Name)
}

// Spend implements Answerer.
func (n NoStore) Spend(_ context.Context, request SpendRequest) (*Spending, error) {
	return &Spending{
		Meta: Meta{Store: n.Name, NoStore: true}, Spend: cost.Spend{By: request.Dimensions()},
	}, CheckListedAgent(request.Filter.Agent)
}
