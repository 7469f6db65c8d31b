package access

import (
	"context"
	"errors"
	"time"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/ask"
)

// newestCached returns the most recently seen of the stores that could not be reached, if any was ever seen.
func newestCached(failures []failure) (newest *route) {
	var checkedAt time.Time
	for _, f := range failures {
		if !f.unreachable || f.route.Cache.Info().Local || errors.Is(f.err, checkpoint.ErrNewerFormat) {
			continue
		}
		if view, found := f.route.Cache.Last(); found && view.CheckedAt.After(checkedAt) {
			newest, checkedAt = &f.route, view.CheckedAt
		}
	}
	return newest
}

// askCache answers from what is cached of a store that could not be reached, and marks the answer stale.
func (r *Reader) askCache(ctx context.Context, failures []failure, lookup ask.Lookup) (answer ask.Answer, err error) {
	via, cause := newestCached(failures), describe(failures)
	if via == nil {
		return nil, allFailed(failures)
	}
	if r.Settings.Offline {
		cause = errOffline.Error()
	}
	err = via.retryIfDamaged(func() error {
		view, found := via.Cache.Last()
		if !found {
			return allFailed(failures)
		}
		answer, err = via.ask(ctx, view.Offline(), lookup)
		answer, err = ask.AsStale(answer, err, view.CheckedAt, cause)
		return err
	})
	return answer, err
}
