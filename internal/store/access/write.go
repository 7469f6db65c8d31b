package access

import (
	"context"
	"errors"
	"fmt"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/base/fault"
	"egg-checkpoint/internal/store/forget"
	"egg-checkpoint/internal/store/gitobjects"
	"egg-checkpoint/internal/store/locate"
	"egg-checkpoint/internal/store/publish"
)

// Writable is a store of any kind, opened for changing.
type Writable interface {
	forget.Store
	Name() string
	Append(ctx context.Context, additions []publish.Addition) (added []string, err error)
	// Listed returns the ids of those of some checkpoints that the store has.
	Listed(ctx context.Context, among []checkpoint.Summary) (map[string]bool, error)
	Check(ctx context.Context, repair bool, progress func(done, total int)) (*publish.Health, error)
}

// Writable opens a folder, a repository, a git URL or a database for changing.
func (o *Opener) Writable(ctx context.Context, place locate.Place) (Writable, error) {
	switch {
	case place.Err != nil:
		return nil, place.Err
	case place.Kind == locate.InDatabase:
		return o.database(place)
	}
	return o.writableFiles(ctx, place)
}

func (o *Opener) writableFiles(ctx context.Context, place locate.Place) (*publish.Store, error) {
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
