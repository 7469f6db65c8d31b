package access

import (
	"context"
	"errors"

	"egg-checkpoint/internal/ask"
	"egg-checkpoint/internal/base/fault"
	"egg-checkpoint/internal/config"
	"egg-checkpoint/internal/store"
)

// askAlong tries the routes in turn, and then the cache of one that could not be reached.
func (r *Reader) askAlong(ctx context.Context, routes []route, lookup ask.Lookup) (ask.Answer, error) {
	var failures []failure
	hasPrivate := routes[len(routes)-1].IsCaptured
	for i, via := range routes {
		if via.IsCaptured && teamStoreFailed(failures) {
			break
		}
		answer, unreachable, err := r.askFresh(ctx, via, lookup)
		noStore := errors.Is(err, store.ErrNoStore) || err == nil && answer.About().NoStore
		switch {
		case hasPrivate && i < len(routes)-1 && len(failures) == 0 && (noStore || config.HasNoRemote(err)):
			continue
		case noStore && via.IsOrigin && len(failures) > 0:
			failures = append(failures, failure{route: via, err: via.lacksBranch()})
			continue
		case noStore && via.IsCaptured && len(failures) > 0:
			continue
		case noStore && err != nil:
			answer, err = ask.From(store.None(via.storeName()))(ctx, lookup)
		}
		if err == nil {
			noteFailures(answer.About(), via, failures)
		}
		if err == nil || isFinal(ctx, err) {
			return answer, withFailures(err, failures)
		}
		failures = append(failures, failure{via, err, unreachable})
	}
	return r.askCache(ctx, failures, lookup)
}

// teamStoreFailed reports whether what failed most likely has a store: a gateway, a database, or a remote that is cached.
// The private store must then not answer in its place.
func teamStoreFailed(failures []failure) bool {
	if len(failures) == 0 {
		return false
	}
	kind := failures[0].route.Kind
	return kind == config.AtGateway || kind == config.InDatabase || newestCached(failures) != nil
}

// isFinal reports whether another route would only say the same.
func isFinal(ctx context.Context, err error) bool {
	return ctx.Err() != nil || fault.IsUsage(err) || errors.Is(err, ask.ErrNotFound) || errors.Is(err, ask.ErrAmbiguous)
}
