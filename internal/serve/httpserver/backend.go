package httpserver

import (
	"context"
	"strings"

	"egg-checkpoint/internal/query"
	"egg-checkpoint/internal/store/publish"
	"egg-checkpoint/internal/store/tenant"
)

// backend is a store that the server answers from and adds to.
type backend interface {
	// answerer answers as if the store held only what is in the scope.
	answerer(scope tenant.Scope) query.Answerer
	// add stores all of the additions or none, and returns the ids of those that their scope lacked.
	add(ctx context.Context, additions []publish.Addition) (added []string, err error)
}

// share is the part of a store that one token may see and add to.
// It is all that a route is given, so a new route is inside its token's repositories without doing anything.
type share struct {
	query.Answerer
	scope tenant.Scope
	add   func(ctx context.Context, additions []publish.Addition) (added []string, err error)
}

func shareOf(b backend, scope tenant.Scope) share {
	add := func(ctx context.Context, additions []publish.Addition) ([]string, error) {
		for i := range additions {
			additions[i].Scope = scope
		}
		return b.add(ctx, additions)
	}
	return share{b.answerer(scope), scope, add}
}

// backendFor returns the backend of a store, which it opens at the first request.
func (s *Server) backendFor(d destination) (backend, error) {
	if d.database != "" {
		return s.databaseBackend(d.database)
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	key := d
	key.store, key.url = strings.ToLower(d.store), strings.ToLower(d.url)
	if s.backends[key] == nil {
		s.backends[key] = s.newUpstream(d)
	}
	return s.backends[key], nil
}
