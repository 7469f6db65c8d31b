package reader

import (
	"context"
	"errors"
	"sync"
	"time"

	"egg-checkpoint/internal/cache"
	"egg-checkpoint/internal/query"
	"egg-checkpoint/internal/query/local"
	"egg-checkpoint/internal/query/postgres"
	"egg-checkpoint/internal/serve/api"
	"egg-checkpoint/remote"
)

// askFresh answers by one route. unreachable says that not even the state of the store could be read.
func askFresh[T query.Answer](ctx context.Context, r *Reader, via route, question asking[T]) (answer T, unreachable bool, err error) {
	if via.Err != nil {
		return answer, false, via.Err
	}
	if via.Database != nil {
		answer, err = question(postgres.Answerer{Store: via.Database})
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
		unreachable = err != nil
		var stands bool
		answer, stands = early(view)
		if !unreachable && !stands {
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
func answerEarly[T query.Answer](r *Reader, via route, question asking[T]) func(*cache.View) (T, bool) {
	var answer T
	var last *cache.View
	var found bool
	var err error
	var working sync.WaitGroup
	if via.way() == viaGit && !r.Settings.Offline && r.Settings.MaxAge == 0 {
		working.Go(func() {
			last, found = via.Store.Last()
			if found {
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
