package reader

import (
	"context"

	"egg-checkpoint/internal/cache"
	"egg-checkpoint/internal/store/locate"
)

// AtHand returns the store as it can be had without the network, or nil if it was never seen. Of a database, that is only a part.
func (r *Reader) AtHand(ctx context.Context) (view *cache.View) {
	routes, _ := r.routes(ctx)
	for _, via := range routes {
		switch {
		case via.Err != nil || via.Store == nil:
		case via.Kind == locate.InDatabase:
			view = r.lastRecent(ctx, via.Place)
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

func (r *Reader) lastRecent(ctx context.Context, place locate.Place) *cache.View {
	recent, err := r.Recent(ctx, place)
	if err != nil {
		return nil
	}
	view, _ := recent.Last()
	return view
}
