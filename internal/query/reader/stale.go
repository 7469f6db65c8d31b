package reader

import (
	"errors"
	"time"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/cache"
	"egg-checkpoint/internal/query"
	"egg-checkpoint/internal/query/local"
)

// newestCached returns the most recently seen of the stores that could not be reached, if any was ever seen.
func newestCached(failures []failure) (newest *cache.Store) {
	var checkedAt time.Time
	for _, f := range failures {
		if !f.unreachable || f.route.Store.Info().Local || errors.Is(f.err, checkpoint.ErrNewerFormat) {
			continue
		}
		if view, found := f.route.Store.Last(); found && view.CheckedAt.After(checkedAt) {
			newest, checkedAt = f.route.Store, view.CheckedAt
		}
	}
	return newest
}

// askCache answers from what is cached of a store that could not be reached, and marks the answer stale.
func askCache[T query.Answer](r *Reader, failures []failure, question asking[T]) (answer T, err error) {
	newest, cause := newestCached(failures), describe(failures)
	if newest == nil {
		return answer, allFailed(failures)
	}
	if r.Settings.Offline {
		cause = errOffline.Error()
	}
	err = newest.RetryIfDamaged(func() error {
		view, found := newest.Last()
		if !found {
			return allFailed(failures)
		}
		answer, err = local.FromCache(view, cause, func(view *cache.View) (T, error) { return question(local.Answerer{View: view}) })
		return err
	})
	return answer, err
}
