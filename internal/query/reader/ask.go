package reader

import (
	"context"
	"errors"
	"fmt"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/base/fault"
	"egg-checkpoint/internal/query"
	"egg-checkpoint/internal/store/locate"
	"egg-checkpoint/internal/store/source"
)

// asking puts one question to whichever answerer it is given.
type asking[T query.Answer] = func(query.Answerer) (T, error)

// ask answers a question from the first route that can, and adds what finding the store left out.
func ask[T query.Answer](ctx context.Context, r *Reader, question asking[T]) (answer T, err error) {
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

// askAlong tries the routes in turn, and then the cache of one that could not be reached.
func askAlong[T query.Answer](ctx context.Context, r *Reader, routes []route, question asking[T]) (answer T, err error) {
	var failures []failure
	hasLocalStore := routes[len(routes)-1].IsCaptured
	for _, via := range routes {
		if via.IsCaptured && realStoreFailed(failures) {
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

// realStoreFailed reports whether what failed most likely has the store: a gateway, or a remote that is cached.
// This machine's own captures must then not answer in its place.
func realStoreFailed(failures []failure) bool {
	return len(failures) > 0 && failures[0].route.Kind == locate.AtGateway || newestCached(failures) != nil
}

// noteLocalStore says that origin's store answered, when this machine's captures are in another.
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
