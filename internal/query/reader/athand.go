package reader

import (
	"context"

	"egg-checkpoint/internal/cache"
	"egg-checkpoint/internal/store/locate"
)

// AtHand returns the store as it can be had without the network, or nil if it was never seen.
func (r *Reader) AtHand(ctx context.Context) (view *cache.View) {
	routes, _ := r.routes(ctx)
	for _, via := range routes {
		switch {
		case via.Err != nil || via.Store == nil:
		case via.Store.Info().Local:
			view, _ = via.Store.Refresh(ctx)
		default:
			view, _ = via.Store.Last()
		}
		if view != nil {
			return view
		}
	}
	return nil
}

// AsksDatabase reports whether the store is a database, of which nothing is ever at hand.
func (r *Reader) AsksDatabase(ctx context.Context) bool {
	routes, _ := r.routes(ctx)
	return len(routes) > 0 && routes[0].Kind == locate.InDatabase
}
