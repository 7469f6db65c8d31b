package access

import (
	"context"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/ask"
	"egg-checkpoint/internal/config"
	"egg-checkpoint/internal/store"
	"egg-checkpoint/internal/store/cache"
)

// AtHand returns the store as it can be had without the network, or nil if it was never seen. Of a database, that is only a part.
func (r *Reader) AtHand(ctx context.Context) store.View {
	routes, _ := r.routes(ctx)
	for _, via := range routes {
		if view := r.lastView(ctx, via); view != nil {
			joined, _ := via.joined(ctx, view)
			return joined
		}
	}
	return nil
}

func (r *Reader) lastView(ctx context.Context, via route) *cache.View {
	if via.Kind == config.InDatabase && via.Err == nil {
		via.Cache, via.Err = r.Recent(ctx, via.Place)
	}
	if via.Err != nil {
		return nil
	}
	if via.Cache.Info().Local {
		view, _ := via.Cache.Refresh(ctx)
		return view
	}
	if view, found := via.Cache.Last(); found {
		return view.Offline()
	}
	return nil
}

// Known returns the summaries that are at hand, newest first.
func (r *Reader) Known(ctx context.Context) (summaries []checkpoint.Summary) {
	view := r.AtHand(ctx)
	if view == nil {
		return nil
	}
	list, err := ask.From(view).List(ctx, ask.ListLookup{})
	if err != nil {
		return nil
	}
	for i := range list.Rows {
		summaries = append(summaries, list.Rows[i].Summary)
	}
	return summaries
}
