package access

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"egg-checkpoint/internal/base/disk"
	"egg-checkpoint/internal/base/fault"
	"egg-checkpoint/internal/config"
	"egg-checkpoint/internal/demo"
	"egg-checkpoint/internal/store"
	"egg-checkpoint/internal/store/cache"
	"egg-checkpoint/internal/store/files"
	"egg-checkpoint/internal/store/gitobjects"
	"egg-checkpoint/internal/store/postgres"
	"egg-checkpoint/internal/store/source"
	"egg-checkpoint/remote"
)

// Opened is what a place offers.
type Opened struct {
	// Store is nil for the demo and behind a gateway, which cannot be changed from here.
	Store store.Store
	// Cache is nil for a database, which is asked directly.
	Cache *cache.Cache
	// Gateway is set for a place behind one.
	Gateway *remote.Client
}

// Open opens a place of any kind. It does not touch the network.
func (o *Opener) Open(place config.Place) (opened Opened, err error) {
	if place.Err != nil {
		return opened, place.Err
	}
	switch place.Kind {
	case config.InDatabase:
		opened.Store, err = o.database(place)
		return opened, err
	case config.AtGateway:
		opened, err = o.openGateway(place)
	case config.InDemo:
		content, demoErr := demo.Files()
		opened.Cache, err = cache.New(source.Folder{Name: place.Name, Files: content}, ""), demoErr
	default:
		var inFiles *files.Store
		inFiles, err = o.openFiles(place)
		inFiles.Warn = o.Warn
		opened.Store, opened.Cache = inFiles, inFiles.Cache
	}
	opened.Cache.Progress = o.Progress
	return opened, err
}

func (o *Opener) openGateway(place config.Place) (Opened, error) {
	client, err := o.Connect(place)
	from := &source.Gateway{Name: place.Name, Client: client, Budget: o.Settings.GatewayLimit, Reader: disk.NameFor(o.Settings.GatewayToken)}
	folder := o.cacheFolder("gateway", identity(place), strings.ToLower(place.Name))
	return Opened{Cache: cache.New(from, folder), Gateway: client}, err
}

func (o *Opener) openFiles(place config.Place) (*files.Store, error) {
	switch place.Kind {
	case config.InFolder:
		return files.InFolder(place.Name, place.Address, o.cacheFolder("folder", identity(place))), nil
	case config.InRepository:
		from := source.Git{Name: place.Name, Local: true, Objects: gitobjects.Local{Git: o.Git, Dir: place.Address}}
		return files.OnBranch(from, o.remote(place), o.cacheFolder("repository", identity(place))), nil
	}
	folder, mirrored := o.cacheFolder("git", identity(place)), o.remote(place)
	mirrored.Dir = cache.MirrorFolder(folder)
	mirrored.SpareDir = func() (string, error) {
		spare, err := o.temporary()
		return cache.MirrorFolder(spare), err
	}
	opened := files.OnBranch(source.Git{Name: place.Name, Objects: mirrored}, o.remote(place), folder)
	if folder == "" {
		return opened, ErrNoFolder
	}
	return opened, nil
}

// Writable opens a folder, a repository, a git URL or a database for changing. It refuses a place that a change would harm.
func (o *Opener) Writable(ctx context.Context, place config.Place) (store.Store, error) {
	opened, err := o.Open(place)
	if err != nil {
		return nil, err
	}
	switch place.Kind {
	case config.InFolder:
		if hasIndex, hasFiles := config.StoreFilesIn(place.Address); !hasIndex && !hasFiles {
			return nil, fault.WithNext(fmt.Errorf("%s is neither a store nor a git repository", place.Name),
				"Give --store one of those, or a path that does not exist yet.")
		}
	case config.AtURL:
		// It may be an origin that is about to get a store.
		_ = os.Remove(o.noStoreFile(place))
	case config.InRepository:
		if (gitobjects.Local{Git: o.Git, Dir: place.Address}).OnlyTracks(ctx) {
			return nil, fault.WithNext(fmt.Errorf("%s has only a copy of its origin's store, which a branch of its own would hide", place.Name),
				"Give --store the origin's URL.")
		}
		if root, _ := o.CacheRoot(); root == "" {
			return nil, ErrNoFolder
		}
	}
	return opened.Store, nil
}

// database opens the database at a place once, however often it is asked for.
func (o *Opener) database(place config.Place) (*postgres.Store, error) {
	if o.Settings.Offline {
		return nil, fault.WithNext(errors.New("--offline is set, and a database is always asked directly"), "Leave --offline out.")
	}
	o.mutex.Lock()
	defer o.mutex.Unlock()
	if known := o.databases[place.Address]; known != nil {
		return known, nil
	}
	opened, err := postgres.Open(postgres.Config{URL: place.Address, Name: place.Name, Timeout: o.Settings.Timeout, Trace: o.Git.Trace})
	if err != nil {
		return nil, err
	}
	if o.databases == nil {
		o.databases = map[string]*postgres.Store{}
	}
	o.databases[place.Address] = opened
	return opened, nil
}

// Recent returns the cache of this repository's newest checkpoints in a database. No question is answered from it,
// since it is only a part: it is for recall and completions, which never wait on the network.
func (o *Opener) Recent(ctx context.Context, place config.Place) (*cache.Cache, error) {
	database, err := o.database(place)
	if err != nil {
		return nil, err
	}
	from := postgres.Recent{Store: database}
	if top, inCheckout := config.CheckoutTop(o.Settings); inCheckout {
		from.Repo = config.RepoOf(ctx, o.Git, top)
	}
	recent := cache.New(from, o.cacheFolder("database", place.Name, strings.ToLower(from.Repo)))
	recent.Progress = o.Progress
	return recent, nil
}
