package access

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/ask"
	"egg-checkpoint/internal/store"

	"egg-checkpoint/internal/config"
)

// route is one way to the store: a place, opened.
type route struct {
	config.Place
	Opened
	// private are the repository's private stores after this one. Their checkpoints are read along with its own.
	private []route
}

// routes lists the ways to the store, in the order to try them.
func (r *Reader) routes(ctx context.Context) ([]route, error) {
	places, err := r.locate(ctx, false).Places(r.Settings)
	routes := make([]route, len(places))
	var private []route
	for i, place := range slices.Backward(places) {
		routes[i] = route{Place: place, private: private}
		routes[i].Opened, routes[i].Err = r.Open(place)
		if place.IsCaptured {
			private = slices.Insert(slices.Clone(private), 0, routes[i])
		}
	}
	return routes, err
}

// joined returns a view of the route's store with the private stores.
func (t route) joined(ctx context.Context, view store.View) (store.View, error) {
	var private []store.View
	for _, other := range t.private {
		own, err := other.Cache.Refresh(ctx)
		if err == nil {
			private = append(private, own)
		} else if !errors.Is(err, store.ErrNoStore) {
			return nil, fmt.Errorf("cannot read it with %s: %w", other.Name, err)
		}
	}
	return withPrivate(ctx, view, t.IsCaptured, private)
}

// withPrivate joins this machine's private stores to a store, which may be one of them.
func withPrivate(ctx context.Context, view store.View, isPrivate bool, private []store.View) (_ store.View, err error) {
	if isPrivate {
		view = store.Private(view)
	}
	for _, own := range private {
		view, err = store.Join(ctx, view, store.Private(own), "this machine's own store")
		if err != nil {
			return nil, fmt.Errorf("cannot read it with this machine's own store: %w", err)
		}
	}
	return view, nil
}

func (t route) ask(ctx context.Context, view store.View, lookup ask.Lookup) (ask.Answer, error) {
	view, err := t.joined(ctx, view)
	if err != nil {
		return nil, err
	}
	return ask.From(view)(ctx, lookup)
}

// retryIfDamaged is Cache.RetryIfDamaged for all of the route's caches.
func (t route) retryIfDamaged(use func() error) error {
	if len(t.private) == 0 {
		return t.Cache.RetryIfDamaged(use)
	}
	return t.Cache.RetryIfDamaged(func() error { return t.private[0].retryIfDamaged(use) })
}

// What doctor calls the kinds of route.
const (
	viaGateway  = "gateway"
	viaGit      = "git"
	viaLocal    = "local_store"
	viaFolder   = "folder"
	viaDemo     = "demo"
	viaDatabase = "database"
)

func (t route) way() string {
	switch {
	case t.IsCaptured:
		return viaLocal
	case t.Kind == config.AtGateway:
		return viaGateway
	case t.Kind == config.InFolder:
		return viaFolder
	case t.Kind == config.InDemo:
		return viaDemo
	case t.Kind == config.InDatabase:
		return viaDatabase
	}
	return viaGit
}

func (t route) lacksBranch() error {
	return fmt.Errorf("%s %w %s, so only the gateway could tell where the store is", t.Name, errNoBranch, checkpoint.Branch)
}

// storeName is the name that the route's answers have, which adds a git store's branch to that of the place.
func (t route) storeName() string {
	if t.Cache == nil {
		return t.Name
	}
	return t.Cache.Info().Store
}
