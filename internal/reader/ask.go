package reader

import (
	"context"
	"errors"
	"sync"
	"time"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/api"
	"egg-checkpoint/internal/cache"
	"egg-checkpoint/internal/fault"
	"egg-checkpoint/internal/locate"
	"egg-checkpoint/internal/query"
	"egg-checkpoint/internal/source"
	"egg-checkpoint/remote"
)

func ask[T query.Answer](ctx context.Context, r *Reader, question func(query.Answerer) (T, error)) (answer T, err error) {
	routes, err := r.routes(ctx)
	if err != nil {
		return answer, err
	}
	return askAlong(ctx, r, routes, question)
}

func askAlong[T query.Answer](ctx context.Context, r *Reader, routes []route, question func(query.Answerer) (T, error)) (answer T, err error) {
	var failures []failure
	hasLocalStore := routes[len(routes)-1].kind == viaLocal
	for _, via := range routes {
		// A gateway that failed most likely has the real store, and so does a remote that is cached.
		if via.kind == viaLocal && (len(failures) > 0 && failures[0].route.kind == viaGateway || newestCached(failures) != nil) {
			break
		}
		var unreachable bool
		answer, unreachable, err = askFresh(ctx, r, via, question)
		noStore := errors.Is(err, source.ErrNoStore) || err == nil && answer.About().NoStore
		switch {
		case hasLocalStore && via.kind != viaLocal && len(failures) == 0 && (noStore || locate.HasNoRemote(err)):
			continue
		case noStore && via.isGuess && len(failures) > 0:
			failures = append(failures, failure{route: via, err: via.lacksBranch()})
			continue
		case noStore && via.kind == viaLocal && len(failures) > 0:
			continue
		case noStore && err != nil:
			answer, err = question(query.NoStore{Name: via.store.Info().Store})
		}
		if err == nil {
			noteFailures(answer.About(), via, failures)
			return answer, nil
		}
		if isFinal(ctx, err) {
			return answer, withFailures(err, failures)
		}
		failures = append(failures, failure{via, err, unreachable})
	}
	return askCache(r, failures, question)
}

// isFinal reports whether another route would only say the same.
func isFinal(ctx context.Context, err error) bool {
	return ctx.Err() != nil || fault.IsUsage(err) || errors.Is(err, query.ErrNotFound) || errors.Is(err, query.ErrAmbiguous)
}

func askFresh[T query.Answer](ctx context.Context, r *Reader, via route, question func(query.Answerer) (T, error)) (answer T, unreachable bool, err error) {
	if via.broken != nil {
		return answer, false, via.broken
	}
	if via.gateway != nil {
		defer r.rememberProtocol(via.gateway)
		if _, recent := r.recentView(via); !recent && !via.fillsCache && !r.settings.Offline && r.isOurServer(ctx, via.gateway) {
			if answer, err = question(api.Client{Gateway: via.gateway}); !errors.Is(err, remote.ErrNotOurServer) {
				return answer, err != nil, err
			}
		}
	}
	err = via.store.Mend(func() error {
		early := answerEarly(r, via, question)
		view, err := r.view(ctx, via)
		var stands bool
		answer, stands = early(view)
		if unreachable = err != nil; !unreachable && !stands {
			answer, err = question(query.Engine{View: view})
		}
		return err
	})
	if writeErr := via.store.WriteError(); err == nil && writeErr != nil {
		answer.About().Warn(query.Note, "the cache cannot be written, so this work will be repeated: %v", writeErr)
	}
	return answer, unreachable, err
}

// answerEarly works from the cache while the remote is being asked, since its tip has seldom moved.
// The function that it returns gives the answer if that stands for the view that was then confirmed.
func answerEarly[T query.Answer](r *Reader, via route, question func(query.Answerer) (T, error)) func(*cache.View) (T, bool) {
	var answer T
	var last *cache.View
	var found bool
	var err error
	var working sync.WaitGroup
	if via.kind == viaGit && !r.settings.Offline && r.settings.MaxAge == 0 {
		working.Go(func() {
			if last, found = via.store.Last(); found {
				answer, err = question(query.Engine{View: last.CachedOnly()})
			}
		})
	}
	return func(confirmed *cache.View) (T, bool) {
		working.Wait()
		return answer, found && err == nil && confirmed != nil && last.SameState(confirmed)
	}
}

func (r *Reader) isOffline(via route) bool { return r.settings.Offline && !via.store.Info().Local }

// view returns a state of the store that is as fresh as the user asked for.
func (r *Reader) view(ctx context.Context, via route) (*cache.View, error) {
	if view, recent := r.recentView(via); recent {
		return view, nil
	}
	if r.isOffline(via) {
		return nil, errOffline
	}
	return via.store.Refresh(ctx)
}

func (r *Reader) recentView(via route) (*cache.View, bool) {
	if r.settings.MaxAge == 0 {
		return nil, false
	}
	view, found := via.store.Last()
	if !found {
		return nil, false
	}
	if age := time.Since(view.CheckedAt); age < 0 || age > r.settings.MaxAge {
		return nil, false
	}
	if r.isOffline(via) {
		view = view.Offline()
	}
	return view, true
}

// newestCached returns the most recently seen of the stores that could not be reached, if any was ever seen.
func newestCached(failures []failure) (newest *cache.Store) {
	var checkedAt time.Time
	for _, f := range failures {
		if !f.unreachable || f.route.store.Info().Local || errors.Is(f.err, checkpoint.ErrNewerFormat) {
			continue
		}
		if view, found := f.route.store.Last(); found && view.CheckedAt.After(checkedAt) {
			newest, checkedAt = f.route.store, view.CheckedAt
		}
	}
	return newest
}

func askCache[T query.Answer](r *Reader, failures []failure, question func(query.Answerer) (T, error)) (answer T, err error) {
	newest, cause := newestCached(failures), describe(failures)
	if newest == nil {
		return answer, allFailed(failures)
	}
	if r.settings.Offline {
		cause = errOffline.Error()
	}
	err = newest.Mend(func() error {
		view, found := newest.Last()
		if !found {
			return allFailed(failures)
		}
		answer, err = query.FromCache(view, cause, func(view *cache.View) (T, error) { return question(query.Engine{View: view}) })
		return err
	})
	return answer, err
}
