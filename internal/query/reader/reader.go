// Package reader finds the store and gets a question answered: by the first way that works,
// else from the cache. Whatever failed on the way is part of the answer.
package reader

import (
	"context"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/query"
	"egg-checkpoint/internal/store/access"
	"egg-checkpoint/internal/store/locate"
)

// Reader is a query.Answerer for one command.
type Reader struct {
	*access.Opener
	location *locate.Location
}

// New returns a reader that has opened nothing yet.
func New(opener *access.Opener) *Reader { return &Reader{Opener: opener} }

// locate asks git once, so the first call decides how thorough it is.
func (r *Reader) locate(ctx context.Context, thorough bool) *locate.Location {
	if r.location == nil {
		r.location = locate.Find(ctx, r.Git, r.Settings, thorough)
	}
	return r.location
}

// List implements query.Answerer.
func (r *Reader) List(ctx context.Context, request query.ListRequest) (*query.List, error) {
	return ask(ctx, r, func(a query.Answerer) (*query.List, error) { return a.List(ctx, request) })
}

// Show implements query.Answerer.
func (r *Reader) Show(ctx context.Context, reference checkpoint.Reference) (*query.Shown, error) {
	return ask(ctx, r, func(a query.Answerer) (*query.Shown, error) { return a.Show(ctx, reference) })
}

// Spend implements query.Answerer.
func (r *Reader) Spend(ctx context.Context, request query.SpendRequest) (*query.Spending, error) {
	return ask(ctx, r, func(a query.Answerer) (*query.Spending, error) { return a.Spend(ctx, request) })
}
