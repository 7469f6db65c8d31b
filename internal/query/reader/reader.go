// Package reader finds the store and gets a question answered: by the first way that works,
// else from the cache. Whatever failed on the way is part of the answer.
package reader

import (
	"context"

	"egg-checkpoint/internal/query"
	"egg-checkpoint/internal/store/access"
	"egg-checkpoint/internal/store/locate"
)

// Reader is a query.Answerer for one command.
type Reader struct {
	query.Relay
	*access.Opener
	location *locate.Location
}

// New returns a reader that has opened nothing yet.
func New(opener *access.Opener) *Reader {
	r := &Reader{Opener: opener}
	r.Relay = func(ctx context.Context, lookup query.Lookup) (query.Answer, error) { return ask(ctx, r, lookup.Put) }
	return r
}

// LocateAgain makes the next lookup find the store afresh.
func (r *Reader) LocateAgain() { r.location = nil }

// locate asks git once, so the first call decides how thorough it is.
func (r *Reader) locate(ctx context.Context, thorough bool) *locate.Location {
	if r.location == nil {
		r.location = locate.Find(ctx, r.Git, r.Settings, thorough)
	}
	return r.location
}
