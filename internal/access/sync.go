package access

import (
	"context"
	"errors"
	"fmt"

	"egg-checkpoint/internal/ask"
	"egg-checkpoint/internal/base/fault"
	"egg-checkpoint/internal/config"
	"egg-checkpoint/internal/store/postgres"
	"egg-checkpoint/internal/text"
)

// Sync reads every checkpoint that the cache lacks.
func (r *Reader) Sync(ctx context.Context) (*ask.Synced, error) {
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
	isDatabase := routes[0].Kind == config.InDatabase
	if isDatabase {
		routes[0].Cache, routes[0].Err = r.Recent(ctx, routes[0].Place)
	}
	along := func(ctx context.Context, lookup ask.Lookup) (ask.Answer, error) {
		return r.askAlong(ctx, routes, lookup)
	}
	synced, err := ask.Answerer(along).Sync(ctx)
	if err != nil {
		return nil, err
	}
	for _, warning := range synced.Warnings {
		if warning.Kind == ask.Stale {
			return nil, fault.WithNext(fmt.Errorf("nothing was synced: %s", warning.Cause), "Run `egg-checkpoint doctor` to see each step.")
		}
	}
	for _, via := range routes {
		if via.Cache != nil && via.Cache.WriteError() != nil {
			return nil, fault.WithNext(fmt.Errorf("cannot write the cache: %w", via.Cache.WriteError()), next)
		}
	}
	if isDatabase {
		synced.Warn(ask.Note, "a database is asked directly; only a repository's newest %s checkpoints are cached, for recall and completions",
			text.Count(postgres.RecentCount))
	}
	return synced, nil
}
