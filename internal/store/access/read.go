package access

import (
	"io/fs"
	"os"
	"strings"

	"egg-checkpoint/internal/cache"
	"egg-checkpoint/internal/demo"
	"egg-checkpoint/internal/store/database"
	"egg-checkpoint/internal/store/gitobjects"
	"egg-checkpoint/internal/store/locate"
	"egg-checkpoint/internal/store/source"
	"egg-checkpoint/remote"
)

// Readable is a place, opened for questions.
type Readable struct {
	Store *cache.Store
	// Gateway is set for a place behind one.
	Gateway *remote.Client
	// Database is set for a place in one, which answers by itself. Store then stays empty.
	Database *database.Store
}

// Readable opens a place for questions, through its cache. It does not touch the network.
func (o *Opener) Readable(place locate.Place) (opened Readable, err error) {
	if place.Err != nil {
		return opened, place.Err
	}
	var from source.Source
	var folder string
	switch place.Kind {
	case locate.InDatabase:
		return o.readableDatabase(place)
	case locate.AtGateway:
		opened.Gateway, err = o.Connect(place)
		from = &source.Gateway{Name: place.Name, Client: opened.Gateway, Budget: o.Settings.GatewayLimit}
		folder = o.cacheFolder("gateway", identity(place), strings.ToLower(place.Name))
	default:
		from, folder, err = o.sourceOf(place)
	}
	opened.Store = cache.New(from, folder)
	opened.Store.Progress = o.Progress
	return opened, err
}

// sourceOf returns the files of a place, and its folder in the cache.
func (o *Opener) sourceOf(place locate.Place) (from source.Source, folder string, err error) {
	switch place.Kind {
	case locate.AtURL:
		folder = o.cacheFolder("git", identity(place))
		if folder == "" {
			err = ErrNoFolder
		}
		from = source.Git{Name: place.Name, Objects: o.mirrored(place, folder)}
	case locate.InRepository:
		from = source.Git{Name: place.Name, Local: true, Objects: gitobjects.Local{Git: o.Git, Dir: place.Address}}
		folder = o.cacheFolder("repository", identity(place))
	case locate.InFolder:
		from, folder = source.Folder{Name: place.Name, Files: os.DirFS(place.Address)}, o.cacheFolder("folder", identity(place))
	case locate.InDemo:
		var files fs.FS
		files, err = demo.Files()
		from = source.Folder{Name: place.Name, Files: files}
	}
	return from, folder, err
}

func (o *Opener) mirrored(place locate.Place, folder string) *gitobjects.Remote {
	objects := o.remote(place)
	objects.Dir = cache.MirrorFolder(folder)
	objects.SpareDir = func() (string, error) {
		spare, err := o.temporary()
		return cache.MirrorFolder(spare), err
	}
	return objects
}
