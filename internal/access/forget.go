package access

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/gitinfo"
	"egg-checkpoint/internal/ask"
	"egg-checkpoint/internal/base/fault"
	"egg-checkpoint/internal/store"

	"egg-checkpoint/internal/config"
	"egg-checkpoint/internal/store/cache"
)

// Spool is checkpoints that wait on this machine for some store.
type Spool interface {
	Forget(ctx context.Context, forgotten *store.Forgotten, at checkpoint.Time) error
}

// ForgetPlan is the runs that a request means, and the stores that they will be forgotten in.
type ForgetPlan struct {
	*ask.ForgetReport
	opener   *Opener
	stores   []store.Store
	replaced config.Place
}

// PlanForget chooses among the runs of the store, of the repository's private stores, and of those that wait for the store.
// With ownOnly, it spares the runs of other repositories.
func (r *Reader) PlanForget(ctx context.Context, request ask.ForgetRequest, waiting store.View, ownOnly bool) (*ForgetPlan, error) {
	whole, err := r.OpenWhole(ctx, "forget")
	if err != nil {
		return nil, err
	}
	if ownOnly {
		request.OwnRepos = whole.Repos
	}
	plan := &ForgetPlan{opener: r.Opener, stores: append([]store.Store{whole.Store}, whole.Private...), replaced: whole.Replaced}
	err = readAll(ctx, plan.stores, nil, func(views []store.View) error {
		view, err := withPrivate(ctx, views[0], whole.IsPrivate, views[1:])
		if err == nil {
			view, err = store.Join(ctx, view, waiting, "")
		}
		if err == nil {
			plan.ForgetReport, err = request.Choose(ctx, view)
		}
		return err
	})
	return plan, err
}

// readAll gives work the views of all the stores, after those that it has already.
func readAll(ctx context.Context, stores []store.Store, views []store.View, work func([]store.View) error) error {
	if len(stores) == 0 {
		return work(views)
	}
	isOpen := false
	next := func(view store.View) error {
		isOpen = true
		return readAll(ctx, stores[1:], append(slices.Clip(views), view), work)
	}
	err := stores[0].Read(ctx, next)
	switch {
	case err == nil || isOpen:
		return err
	case errors.Is(err, store.ErrNoStore):
		return next(store.None(stores[0].Name()))
	}
	return fmt.Errorf("cannot read %s: %w", stores[0].Name(), err)
}

// Do forgets the runs. It starts with the spool, if there is one, so that nothing in it reaches a store afterwards.
// Each step can be repeated.
func (p *ForgetPlan) Do(ctx context.Context, spool Spool, at checkpoint.Time) error {
	if spool != nil {
		if err := spool.Forget(ctx, p.Forgotten, at); err != nil {
			return err
		}
	}
	for i, s := range p.stores {
		var remains string
		_, err := store.Forget(ctx, s, p.Forgotten, at)
		if err == nil {
			remains, err = s.Erase(ctx)
		}
		if err != nil {
			return fault.WithNext(fmt.Errorf("cannot forget in %s: %w", s.Name(), err), "%s", cmp.Or(fault.Next(err), "Run this again."))
		}
		if i == 0 {
			p.Remains = checkpoint.Label(remains)
		}
	}
	p.findOtherStores(ctx)
	// All of the cache goes, since one store may be there under several addresses.
	if root, lasts := p.opener.CacheRoot(); lasts {
		if _, err := cache.Clear(ctx, root); err != nil {
			return fault.WithNext(fmt.Errorf("the store has forgotten, but the cache has not: %w", err), "Run `egg-checkpoint cache clear`.")
		}
	}
	return nil
}

// findOtherStores looks for the runs in every store that `capture` has made on this machine, and in the one that a database replaced.
func (p *ForgetPlan) findOtherStores(ctx context.Context) {
	var places []config.Place
	for _, dir := range config.LocalStores(p.opener.Settings.DataDir) {
		places = append(places, config.PlaceNamed(dir, ""))
	}
	if p.replaced.Address != "" {
		places = append(places, p.replaced)
	}
	for _, place := range places {
		if err := p.lookIn(ctx, place); err != nil && !errors.Is(err, store.ErrNoStore) {
			p.Warn(ask.Note, "%s was not checked, and may still have the words: %v", place.Name, err)
		}
	}
}

func (p *ForgetPlan) lookIn(ctx context.Context, place config.Place) error {
	opened, err := p.opener.Open(place)
	if err != nil {
		return err
	}
	return opened.Store.Read(ctx, func(view store.View) error {
		hasWords, err := p.Forgotten.AreIn(ctx, view)
		if hasWords {
			p.OtherStores = append(p.OtherStores, checkpoint.Label(gitinfo.Redact(place.Address)))
		}
		return err
	})
}

// ForgottenPrivately returns the runs that the private stores of a destination's checkout have forgotten, or nil if there are none.
// The agent still has their transcripts, and a store that is named afterwards has no marker to keep them out.
func (o *Opener) ForgottenPrivately(ctx context.Context, d config.Destination) (forgotten *store.Forgotten, err error) {
	isOther := func(dir string) bool { return dir != d.Store }
	if d.Checkout == "" || !slices.ContainsFunc(config.LocalStores(o.Settings.DataDir), isOther) {
		return nil, nil
	}
	var stores []store.Store
	settings := &config.Settings{RepoPath: d.Checkout, DataDir: o.Settings.DataDir}
	// A checkout that is gone has no places.
	places, _ := config.FindLocation(ctx, o.Git, settings, true).Places(settings)
	for _, place := range places {
		if place.IsCaptured && isOther(place.Address) {
			opened, err := o.Open(place)
			if err != nil {
				return nil, err
			}
			stores = append(stores, opened.Store)
		}
	}
	err = readAll(ctx, stores, nil, func(views []store.View) (err error) {
		var markers []*store.Record
		for _, view := range views {
			some, err := store.All(ctx, view, store.Query{Markers: true, Want: store.Want{Parts: store.ForgottenParts}})
			if err != nil {
				return err
			}
			markers = append(markers, some...)
		}
		if len(markers) > 0 {
			forgotten, err = store.NewForgotten(markers)
		}
		return err
	})
	return forgotten, err
}
