package access

import (
	"context"
	"errors"
	"fmt"

	"egg-checkpoint/internal/base/fault"
	"egg-checkpoint/internal/config"
	"egg-checkpoint/internal/store"
)

// Whole is the store that the other commands read, opened for a command that works on all of its files.
type Whole struct {
	store.Store
	// IsPrivate says that it is one of the repository's private stores. Private has the others.
	IsPrivate bool
	Private   []store.Store
	// Repos are the names of the asker's repository.
	Repos []string
	// Replaced has an Address if the settings still name the git store that a database took the place of.
	Replaced config.Place
}

// OpenWhole never goes through a gateway, which hides the store's files. command is for messages.
func (o *Opener) OpenWhole(ctx context.Context, command string) (whole Whole, err error) {
	if o.Settings.Demo || o.Settings.Offline {
		return whole, fault.Usagef("%s works on all of a real store, so it does not go with --demo or --offline", command)
	}
	location := config.FindLocation(ctx, o.Git, o.Settings, true)
	places, err := location.Places(o.Settings)
	if err != nil {
		return whole, err
	}
	whole.Repos, whole.Replaced = location.Repos(), location.Replaced
	hasGateway := places[0].Kind == config.AtGateway
	if hasGateway {
		places = places[1:]
	}
	for i, place := range places {
		whole.Store, err = o.Writable(ctx, place)
		probe := err
		if err == nil {
			probe = whole.Read(ctx, func(store.View) error { return nil })
		}
		switch isAbsent := errors.Is(probe, store.ErrNoStore) || config.HasNoRemote(probe); {
		case !isAbsent && err == nil:
			whole.IsPrivate = place.IsCaptured
			whole.Private, err = o.allWritable(ctx, places[i+1:])
			return whole, err
		case !isAbsent:
			return whole, err
		case hasGateway:
			return whole, fault.WithNext(fmt.Errorf("only the gateway knows the store, and %s cannot work through it", command),
				"Run it where git can reach the store, with --checkpoint-repo or --store.")
		case err == nil && config.HasNoRemote(probe):
			err = probe
		}
	}
	return whole, err
}

func (o *Opener) allWritable(ctx context.Context, places []config.Place) (stores []store.Store, err error) {
	stores = make([]store.Store, len(places))
	for i := 0; i < len(places) && err == nil; i++ {
		stores[i], err = o.Writable(ctx, places[i])
	}
	return stores, err
}

// Check runs fsck.
func (o *Opener) Check(ctx context.Context, repair bool) (*store.Health, error) {
	whole, err := o.OpenWhole(ctx, "fsck")
	if err != nil {
		return nil, err
	}
	health, err := whole.Check(ctx, repair, o.Progress)
	if err != nil {
		return nil, fmt.Errorf("cannot check %s: %w", whole.Name(), err)
	}
	return health, nil
}
