package reader

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/base/fault"
	"egg-checkpoint/internal/cache"
	"egg-checkpoint/internal/query"
	"egg-checkpoint/internal/query/local"
	"egg-checkpoint/internal/serve/api"
	"egg-checkpoint/internal/store/locate"
	"egg-checkpoint/internal/store/source"
	"egg-checkpoint/remote"
)

func ask[T query.Answer](ctx context.Context, r *Reader, question func(query.Answerer) (T, error)) (answer T, err error) {
	routes, err := r.routes(ctx)
	if err != nil {
		return answer, err
	}
	answer, err = askAlong(ctx, r, routes, question)
	err = r.noteLocation(answer, err)
	if r.Settings.GatewayURL == "" || r.Settings.HasGateway() || r.Settings.NamesStore() || fault.IsUsage(err) {
		return answer, err
	}
	const unasked = "the gateway was not asked, as EGG_SESSION_TOKEN is not set"
	if err != nil {
		return answer, fmt.Errorf("%w; %s", err, unasked)
	} else if answer.About().NoStore {
		answer.About().Warn(query.Note, unasked)
	}
	return answer, nil
}

func askAlong[T query.Answer](ctx context.Context, r *Reader, routes []route, question func(query.Answerer) (T, error)) (answer T, err error) {
	var failures []failure
	hasLocalStore := routes[len(routes)-1].IsCaptured
	for _, via := range routes {
		// A gateway that failed most likely has the real store, and so does a remote that is cached.
		if via.IsCaptured && (len(failures) > 0 && failures[0].route.Kind == locate.AtGateway || newestCached(failures) != nil) {
			break
		}
		var unreachable bool
		answer, unreachable, err = askFresh(ctx, r, via, question)
		noStore := errors.Is(err, source.ErrNoStore) || err == nil && answer.About().NoStore
		switch {
		case hasLocalStore && !via.IsCaptured && len(failures) == 0 && (noStore || locate.HasNoRemote(err)):
			continue
		case noStore && via.IsOrigin && len(failures) > 0:
			failures = append(failures, failure{route: via, err: via.lacksBranch()})
			continue
		case noStore && via.IsCaptured && len(failures) > 0:
			continue
		case noStore && err != nil:
			answer, err = question(query.NoStore{Name: via.Store.Info().Store})
		}
		if err == nil {
			noteFailures(answer.About(), via, failures)
		}
		if err == nil || isFinal(ctx, err) {
			return answer, noteLocalStore(answer, withFailures(err, failures), via, routes)
		}
		failures = append(failures, failure{via, err, unreachable})
	}
	answer, err = askCache(r, failures, question)
	return answer, noteLocalStore(answer, err, routes[0], routes)
}

// noteLocalStore is for someone whose captures go to the local store, and who would not find them in origin's.
func noteLocalStore[T query.Answer](answer T, err error, answered route, routes []route) error {
	local := routes[len(routes)-1]
	if !answered.IsOrigin || !local.IsCaptured || routes[0].Kind == locate.AtGateway {
		return err
	}
	leftOut := "what was captured on this machine was not searched; read it with --store " + checkpoint.ShellWord(local.Address)
	if err == nil {
		answer.About().Warn(query.Note, "%s", leftOut)
	} else if errors.Is(err, query.ErrNotFound) {
		return fmt.Errorf("%w; %s", err, leftOut)
	}
	return err
}

// isFinal reports whether another route would only say the same.
func isFinal(ctx context.Context, err error) bool {
	return ctx.Err() != nil || fault.IsUsage(err) || errors.Is(err, query.ErrNotFound) || errors.Is(err, query.ErrAmbiguous)
}

func askFresh[T query.Answer](ctx context.Context, r *Reader, via route, question func(query.Answerer) (T, error)) (answer T, unreachable bool, err error) {
	if via.Err != nil {
		return answer, false, via.Err
	}
	if via.Database != nil {
		answer, err = question(via.Database)
		return answer, false, err
	}
	if via.Gateway != nil {
		defer r.rememberServer(via.Gateway)
	}
	// RetryIfDamaged may remove the catalog, so a recent view serves only the first try.
	recent := r.recentView(via)
	if via.Gateway != nil && recent == nil && !via.fillsCache && !r.Settings.Offline {
		answer, err = question(r.serverAt(ctx, via.Gateway))
		if !errors.Is(err, remote.ErrNotOurServer) && !errors.Is(err, api.ErrUnsupported) {
			return answer, err != nil, err
		}
	}
	err = via.Store.RetryIfDamaged(func() error {
		early := answerEarly(r, via, question)
		view, err := r.view(ctx, via, recent)
		recent = nil
		var stands bool
		answer, stands = early(view)
		if unreachable = err != nil; !unreachable && !stands {
			answer, err = question(local.Answerer{View: view})
		}
		return err
	})
	if writeErr := via.Store.WriteError(); err == nil && writeErr != nil {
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
	if via.way() == viaGit && !r.Settings.Offline && r.Settings.MaxAge == 0 {
		working.Go(func() {
			if last, found = via.Store.Last(); found {
				answer, err = question(local.Answerer{View: last.CachedOnly()})
			}
		})
	}
	return func(confirmed *cache.View) (T, bool) {
		working.Wait()
		return answer, found && err == nil && confirmed != nil && last.SameState(confirmed)
	}
}

func (r *Reader) isOffline(via route) bool { return r.Settings.Offline && !via.Store.Info().Local }

// view returns a state of the store that is as fresh as the user asked for.
func (r *Reader) view(ctx context.Context, via route, recent *cache.View) (*cache.View, error) {
	switch {
	case recent != nil:
		return recent, nil
	case r.isOffline(via):
		return nil, errOffline
	}
	return via.Store.Refresh(ctx)
}

// recentView is nil unless the last look at the store is within --max-age.
func (r *Reader) recentView(via route) *cache.View {
	if r.Settings.MaxAge == 0 {
		return nil
	}
	view, found := via.Store.Last()
	if !found {
		return nil
	}
	if age := time.Since(view.CheckedAt); age < 0 || age > r.Settings.MaxAge {
		return nil
	}
	if r.isOffline(via) {
		return view.Offline()
	}
	return view
}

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

func askCache[T query.Answer](r *Reader, failures []failure, question func(query.Answerer) (T, error)) (answer T, err error) {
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
