package access

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/base/fault"
	"egg-checkpoint/internal/cache"
	"egg-checkpoint/internal/query"
	"egg-checkpoint/internal/query/local"
	"egg-checkpoint/internal/store/forget"
	"egg-checkpoint/internal/store/gitobjects"
	"egg-checkpoint/internal/store/locate"
	"egg-checkpoint/internal/store/source"
)

// Forgetful is a store of any kind, opened for `forget`. Its Answerer is never stale.
type Forgetful struct {
	query.Answerer
	forget.Store
}

// Forgetful opens the store that the other commands read, though never through a gateway, which cannot rewrite it.
func (o *Opener) Forgetful(ctx context.Context) (opened Forgetful, err error) {
	if o.Settings.Demo || o.Settings.Offline {
		return opened, fault.Usagef("forget changes a real store, so it does not go with --demo or --offline")
	}
	places, err := locate.Find(ctx, o.Git, o.Settings, true).Places(o.Settings)
	for _, place := range places {
		if place.Kind == locate.AtGateway {
			continue
		}
		opened, err = o.forgetful(ctx, place)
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

func (o *Opener) forgetful(ctx context.Context, place locate.Place) (opened Forgetful, err error) {
	readable, err := o.Readable(place)
	if err != nil {
		return opened, err
	}
	if readable.Database != nil {
		opened.Answerer = readable.Database
		opened.Store, err = o.Writable(ctx, place)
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
	opened.Store, err = o.Writable(ctx, place)
	return opened, err
}

// DropCopies empties the cache. All of it goes, since one store may be there under several addresses.
func (o *Opener) DropCopies() error {
	root, lasts := o.CacheRoot()
	if !lasts {
		return nil
	}
	_, err := cache.Clear(root)
	return err
}

// LocalStoresWith returns the stores on this machine that still have words of the report's runs.
// One is left behind when a repository moves to a team's store.
func (o *Opener) LocalStoresWith(ctx context.Context, report *forget.Report) []checkpoint.Label {
	holders := []checkpoint.Label{}
	hasWords := report.HasWords()
	for _, dir := range locate.LocalStores(o.Settings.DataDir) {
		store := source.Git{Objects: gitobjects.Local{Git: o.Git, Dir: dir}}
		head, err := store.Head(ctx)
		if err != nil {
			continue
		}
		listing, err := store.List(ctx, head)
		if err == nil && slices.ContainsFunc(listing.Entries, func(entry source.Entry) bool { return hasWords(&entry.Summary.Header) }) {
			holders = append(holders, checkpoint.Label(dir))
		}
	}
	return holders
}
