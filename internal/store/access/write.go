package access

import (
	"context"
	"errors"
	"fmt"

	"egg-checkpoint/internal/base/fault"
	"egg-checkpoint/internal/store/gitobjects"
	"egg-checkpoint/internal/store/locate"
	"egg-checkpoint/internal/store/publish"
)

// Writable opens a folder, a repository or a git URL for changing.
func (o *Opener) Writable(ctx context.Context, place locate.Place) (*publish.Store, error) {
	if place.Err != nil {
		return nil, place.Err
	}
	if place.Kind == locate.InFolder {
		if hasIndex, hasFiles := locate.StoreFilesIn(place.Address); !hasIndex && !hasFiles {
			return nil, fault.WithNext(fmt.Errorf("%s is neither a store nor a git repository", place.Name),
				"Give --store one of those, or a path that does not exist yet.")
		}
		return o.warning(publish.ToFolder(place.Address)), nil
	}
	if place.Kind == locate.InRepository && (gitobjects.Local{Git: o.Git, Dir: place.Address}).OnlyTracks(ctx) {
		return nil, fault.WithNext(fmt.Errorf("%s has only a copy of its origin's store, which a branch of its own would hide", place.Name),
			"Give --store the origin's URL.")
	}
	// It shares the reader's folder, so that a reader who sees something forgotten drops the writer's copies too.
	work := o.cacheFolder("git", identity(place))
	if place.Kind == locate.InRepository {
		work = o.cacheFolder("repository", identity(place))
	}
	if work == "" {
		return nil, ErrNoFolder
	}
	return o.warning(publish.ToRemote(place.Name, o.remote(place), work)), nil
}

func (o *Opener) warning(store *publish.Store) *publish.Store {
	store.Warn = o.Warn
	return store
}

// Check runs fsck on the store that the other commands read, though never through a gateway, which hides its files.
func (o *Opener) Check(ctx context.Context, repair bool) (health *publish.Health, err error) {
	if o.Settings.Demo || o.Settings.Offline {
		return nil, fault.Usagef("fsck reads a real store whole, so it does not go with --demo or --offline")
	}
	places, err := locate.Find(ctx, o.Git, o.Settings, true).Places(o.Settings)
	for _, place := range places {
		if place.Kind == locate.AtGateway {
			continue
		}
		health, err = o.check(ctx, place, repair)
		if !locate.HasNoRemote(err) && (err != nil || !health.NoStore) {
			break
		}
		if places[0].Kind == locate.AtGateway {
			return nil, fault.WithNext(errors.New("only the gateway knows the store, and fsck cannot work through it"),
				"Run it where git can read the store, with --checkpoint-repo or --store.")
		}
	}
	return health, err
}

func (o *Opener) check(ctx context.Context, place locate.Place, repair bool) (*publish.Health, error) {
	store, err := o.Writable(ctx, place)
	if err != nil {
		return nil, err
	}
	health, err := store.Check(ctx, repair, o.Progress)
	if err != nil {
		return nil, fmt.Errorf("cannot check %s: %w", store.Name(), err)
	}
	return health, nil
}
