package access

import (
	"context"
	"errors"
	"strings"

	"egg-checkpoint/internal/base/fault"
	"egg-checkpoint/internal/cache"
	"egg-checkpoint/internal/store/database"
	"egg-checkpoint/internal/store/locate"
	"egg-checkpoint/internal/store/source"
)

var errOfflineDatabase = fault.WithNext(errors.New("--offline is set, and a database is always asked directly"), "Leave --offline out.")

// database opens the database at a place once, however often it is asked for.
func (o *Opener) database(place locate.Place) (store *database.Store, err error) {
	if o.Settings.Offline {
		return nil, errOfflineDatabase
	}
	o.mutex.Lock()
	defer o.mutex.Unlock()
	if known := o.databases[place.Address]; known != nil {
		return known, nil
	}
	store, err = database.Open(database.Config{URL: place.Address, Name: place.Name, Timeout: o.Settings.Timeout, Trace: o.Git.Trace})
	if err != nil {
		return nil, err
	}
	if o.databases == nil {
		o.databases = map[string]*database.Store{}
	}
	o.databases[place.Address] = store
	return store, nil
}

func (o *Opener) readableDatabase(place locate.Place) (Readable, error) {
	store, err := o.database(place)
	return Readable{Store: cache.New(uncached(place.Name), ""), Database: store}, err
}

// Recent returns the cache of this repository's newest checkpoints in a database. No question is answered from it,
// since it is only a part: it is for recall and completions, which never wait on the network.
func (o *Opener) Recent(ctx context.Context, place locate.Place) (*cache.Store, error) {
	store, err := o.database(place)
	if err != nil {
		return nil, err
	}
	from := database.Recent{Store: store}
	if top, inCheckout := locate.CheckoutTop(o.Settings); inCheckout {
		from.Repo = locate.RepoOf(ctx, o.Git, top)
	}
	recent := cache.New(from, o.cacheFolder("database", place.Name, strings.ToLower(from.Repo)))
	recent.Progress = o.Progress
	return recent, nil
}

// uncached is the name of a database, as the source of a cache that stays empty.
type uncached string

var errUncached = errors.New("a database is asked directly, and is not cached")

func (u uncached) Info() source.Info { return source.Info{Store: string(u)} }

func (uncached) Head(context.Context) (string, error) { return "", errUncached }

func (uncached) List(context.Context, string) (*source.Listing, error) { return nil, errUncached }

func (uncached) Read(context.Context, []source.Ref, bool, func(source.Item) error) error {
	return errUncached
}
