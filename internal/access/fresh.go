package access

import (
	"context"
	"errors"
	"sync"
	"time"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/api"
	"egg-checkpoint/internal/ask"
	"egg-checkpoint/internal/store"
	"egg-checkpoint/internal/store/cache"
	"egg-checkpoint/remote"
)

// askFresh answers by one route. unreachable says that not even the state of the store could be read.
func (r *Reader) askFresh(ctx context.Context, via route, lookup ask.Lookup) (answer ask.Answer, unreachable bool, err error) {
	switch {
	case via.Err != nil:
		return nil, false, via.Err
	case via.Cache == nil:
		err = via.Store.Read(ctx, func(view store.View) (err error) {
			answer, err = via.ask(ctx, view, lookup)
			return err
		})
		r.noteMarkers(ctx, via, answer, err)
		return answer, false, err
	case via.Gateway != nil:
		defer r.rememberProtocol(via.Gateway)
		if !r.Settings.Offline && r.recentView(via) == nil && r.isOurServer(ctx, via.Gateway) {
			return r.askServer(ctx, via, lookup)
		}
	}
	return r.askThroughCache(ctx, via, lookup)
}

// noteMarkers empties what is cached of a database, if that has forgotten something since.
func (r *Reader) noteMarkers(ctx context.Context, via route, answer ask.Answer, err error) {
	if err != nil || answer.About().Markers == 0 {
		return
	}
	if recent, err := r.Recent(ctx, via.Place); err == nil {
		recent.HeardOfMarkers(answer.About().Markers)
	}
}

// askServer has our server answer, unless the answer needs its records together with the private stores'.
func (r *Reader) askServer(ctx context.Context, via route, lookup ask.Lookup) (answer ask.Answer, unreachable bool, err error) {
	var notJoined error
	if len(via.private) > 0 {
		answer, unreachable, notJoined = r.askThroughCache(ctx, via, lookup)
		if notJoined == nil || errors.Is(notJoined, store.ErrNoStore) || isFinal(ctx, notJoined) {
			return answer, unreachable, notJoined
		}
	}
	answer, err = api.Client{Gateway: via.Gateway}.Answer(ctx, lookup)
	switch {
	case errors.Is(err, remote.ErrNotOurServer) || errors.Is(err, ask.ErrNeedsRecords):
		return r.askThroughCache(ctx, via, lookup)
	case err != nil:
		return nil, !errors.Is(err, api.ErrOldServer), err
	case notJoined != nil:
		answer.About().Warn(ask.Skipped, "the answer lacks this machine's own store, which `--store %s` reads: %v",
			checkpoint.ShellWord(via.private[0].Address), notJoined)
	}
	via.Cache.HeardOfMarkers(answer.About().Markers)
	return answer, false, nil
}

func (r *Reader) askThroughCache(ctx context.Context, via route, lookup ask.Lookup) (answer ask.Answer, unreachable bool, err error) {
	// RetryIfDamaged may remove the catalog, so a recent view serves only the first try.
	recent := r.recentView(via)
	err = via.retryIfDamaged(func() error {
		early := r.answerEarly(ctx, via, lookup)
		view, err := r.view(ctx, via, recent)
		if via.IsOrigin && recent == nil {
			r.rememberOrigin(via, err)
		}
		recent, unreachable = nil, err != nil
		var stands bool
		answer, stands = early(view)
		if !unreachable && !stands {
			answer, err = via.ask(ctx, view, lookup)
		}
		return err
	})
	if writeErr := via.Cache.WriteError(); err == nil && writeErr != nil {
		answer.About().Warn(ask.Note, "the cache cannot be written, so this work will be repeated: %v", writeErr)
	}
	return answer, unreachable, err
}

// answerEarly works from the cache while the remote is being asked, since its tip has seldom moved.
// The function that it returns gives the answer if that stands for the view that was then confirmed.
func (r *Reader) answerEarly(ctx context.Context, via route, lookup ask.Lookup) func(*cache.View) (ask.Answer, bool) {
	var answer ask.Answer
	var last *cache.View
	var found bool
	var err error
	var working sync.WaitGroup
	if via.way() == viaGit && !r.Settings.Offline && r.Settings.MaxAge == 0 {
		working.Go(func() {
			last, found = via.Cache.Last()
			if found {
				answer, err = via.ask(ctx, last.CachedOnly(), lookup)
			}
		})
	}
	return func(confirmed *cache.View) (ask.Answer, bool) {
		working.Wait()
		return answer, found && err == nil && confirmed != nil && last.SameState(confirmed)
	}
}

func (r *Reader) isOffline(via route) bool { return r.Settings.Offline && !via.Cache.Info().Local }

// view returns a state of the store that is as fresh as the user asked for.
func (r *Reader) view(ctx context.Context, via route, recent *cache.View) (*cache.View, error) {
	switch {
	case recent != nil:
		return recent, nil
	case r.isOffline(via):
		return nil, errOffline
	}
	return via.Cache.Refresh(ctx)
}

// recentView is nil unless the last look at the store is within --max-age.
func (r *Reader) recentView(via route) *cache.View {
	if r.Settings.MaxAge == 0 {
		return nil
	}
	view, found := via.Cache.Last()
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
