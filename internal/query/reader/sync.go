package reader

import (
	"context"
	"errors"
	"fmt"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/base/fault"
	"egg-checkpoint/internal/base/human"
	"egg-checkpoint/internal/query"
	"egg-checkpoint/internal/query/local"
	"egg-checkpoint/internal/store/database"
)

// Sync reads every checkpoint that the cache lacks.
func (r *Reader) Sync(ctx context.Context) (*local.Synced, error) {
	if r.Settings.Offline {
		return nil, fault.Usagef("sync needs the network: leave --offline out")
	}
	const next = "Free some space, or set EGG_CHECKPOINT_CACHE_DIR to a folder that can be written."
	if _, lasts := r.CacheRoot(); !lasts && !r.Settings.Demo {
		return nil, fault.WithNext(errors.New("there is no cache folder to fill"), next)
	}
	routes, err := r.routes(ctx)
	if err != nil {
		return nil, err
	}
	routes[0].fillsCache = true
	isDatabase := routes[0].Database != nil
	if isDatabase {
		routes[0].Database = nil
		routes[0].Store, routes[0].Err = r.Recent(ctx, routes[0].Place)
	}
	synced, err := askAlong(ctx, r, routes, func(a query.Answerer) (*local.Synced, error) {
		if cached, ok := a.(local.Answerer); ok {
			return cached.Sync(ctx)
		}
		// There is no store yet, and the answer says so.
		none, err := a.List(ctx, query.ListRequest{})
		if err != nil {
			return nil, err
		}
		return &local.Synced{Meta: none.Meta}, nil
	})
	if err != nil {
		return nil, err
	}
	for _, warning := range synced.Warnings {
		if warning.Kind == query.Stale {
			return nil, fault.WithNext(fmt.Errorf("nothing was synced: %s", warning.Cause), "Run `egg-checkpoint doctor` to see each step.")
		}
	}
	for _, via := range routes {
		if via.Store != nil && via.Store.WriteError() != nil {
			return nil, fault.WithNext(fmt.Errorf("cannot write the cache: %w", via.Store.WriteError()), next)
		}
	}
	if isDatabase {
		synced.Warn(query.Note, "a database is asked directly; only a repository's newest %s checkpoints are cached, for recall and completions",
			human.Count(database.RecentCount))
	}
	return synced, nil
}

// Known returns the summaries that are at hand, newest first, without ever using the network.
func (r *Reader) Known(ctx context.Context) []checkpoint.Summary {
	view := r.AtHand(ctx)
	if view == nil {
		return nil
	}
	rows, _ := view.All()
	summaries := make([]checkpoint.Summary, len(rows))
	for i := range rows {
		summaries[i] = rows[i].Summary
	}
	return summaries
}
