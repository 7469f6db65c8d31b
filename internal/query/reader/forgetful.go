package reader

import (
	"context"
	"errors"
	"fmt"

	"egg-checkpoint/internal/base/fault"
	"egg-checkpoint/internal/query"
	"egg-checkpoint/internal/query/local"
	"egg-checkpoint/internal/query/postgres"
	"egg-checkpoint/internal/store/forget"
	"egg-checkpoint/internal/store/locate"
	"egg-checkpoint/internal/store/source"
)

// Forgetful is a store of any kind, opened for `forget`. Its Answerer is never stale.
type Forgetful struct {
	query.Answerer
	forget.Store
}

// Forgetful opens the store that the other commands read, though never through a gateway, which cannot rewrite it.
func (r *Reader) Forgetful(ctx context.Context) (opened Forgetful, err error) {
	if r.Settings.Demo || r.Settings.Offline {
		return opened, fault.Usagef("forget changes a real store, so it does not go with --demo or --offline")
	}
	places, err := locate.Find(ctx, r.Git, r.Settings, true).Places(r.Settings)
	for _, place := range places {
		if place.Kind == locate.AtGateway {
			continue
		}
		opened, err = r.forgetful(ctx, place)
		_, noStore := opened.Answerer.(query.NoStore)
		if !noStore && !locate.HasNoRemote(err) {
			break
		}
		if places[0].Kind == locate.AtGateway {
			return opened, fault.WithNext(errors.New("only the gateway knows the store, and forget cannot work through it"),
				"Run it where git can write to the store, with --checkpoint-repo or --store.")
		}
	}
	return opened, err
}

func (r *Reader) forgetful(ctx context.Context, place locate.Place) (opened Forgetful, err error) {
	readable, err := r.Readable(place)
	if err != nil {
		return opened, err
	}
	if readable.Database != nil {
		opened.Answerer = postgres.Answerer{Store: readable.Database}
		opened.Store, err = r.Writable(ctx, place)
		return opened, err
	}
	name := readable.Store.Info().Store
	view, err := readable.Store.Refresh(ctx)
	switch {
	case errors.Is(err, source.ErrNoStore):
		opened.Answerer = query.NoStore{Name: name}
	case err != nil:
		return opened, fmt.Errorf("cannot read %s: %w", name, err)
	default:
		opened.Answerer = local.Answerer{View: view}
	}
	opened.Store, err = r.Writable(ctx, place)
	return opened, err
}
