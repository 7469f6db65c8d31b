package query

import (
	"context"

	"egg-checkpoint/checkpoint"
)

// Lookup is one request, ready to be put to any answerer.
type Lookup struct {
	Put func(Answerer) (Answer, error)
	// Small says that the answer takes little memory, however large the store is.
	Small bool
}

// Relay is an Answerer that treats all lookups alike: it chooses another answerer, and may add to the answer's warnings.
type Relay func(ctx context.Context, lookup Lookup) (Answer, error)

func relay[T Answer](ctx context.Context, r Relay, small bool, put func(Answerer) (T, error)) (T, error) {
	answer, err := r(ctx, Lookup{Small: small, Put: func(a Answerer) (Answer, error) { return put(a) }})
	typed, _ := answer.(T)
	return typed, err
}

// List implements Answerer.
func (r Relay) List(ctx context.Context, request ListRequest) (*List, error) {
	const manyRows = 1000
	small := request.Limit > 0 && request.Limit <= manyRows && request.Text == "" && !request.Includes(WithTranscript)
	return relay(ctx, r, small, func(a Answerer) (*List, error) { return a.List(ctx, request) })
}

// Show implements Answerer.
func (r Relay) Show(ctx context.Context, reference checkpoint.Reference) (*Shown, error) {
	return relay(ctx, r, false, func(a Answerer) (*Shown, error) { return a.Show(ctx, reference) })
}

// Spend implements Answerer.
func (r Relay) Spend(ctx context.Context, request SpendRequest) (*Spending, error) {
	return relay(ctx, r, false, func(a Answerer) (*Spending, error) { return a.Spend(ctx, request) })
}
