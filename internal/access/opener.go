// Package access opens a store from its address, and gets a lookup answered: by the first way that works,
// else from the cache. Whatever failed on the way is part of the answer.
package access

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"egg-checkpoint/gitinfo"
	"egg-checkpoint/internal/base/disk"
	"egg-checkpoint/internal/base/fault"
	"egg-checkpoint/internal/config"
	"egg-checkpoint/internal/githost"
	"egg-checkpoint/internal/store/cache"
	"egg-checkpoint/internal/store/gitobjects"

	"egg-checkpoint/internal/store/postgres"
	"egg-checkpoint/remote"
)

// Opener opens places for one command. Close it afterwards.
type Opener struct {
	Settings  *config.Settings
	Git       gitinfo.Git
	UserAgent string
	// Progress is called as a long piece of work goes on.
	Progress func(done, total int)
	// Warn, if set, is told that a store which was written is running out of room.
	Warn func(message string)

	mutex        sync.Mutex
	temporaryDir string
	databases    map[string]*postgres.Store
}

// Close ends the connections to databases, and removes the temporary folder if one was needed.
func (o *Opener) Close() {
	for _, store := range o.databases {
		store.Close()
	}
	if o.temporaryDir != "" {
		_ = os.RemoveAll(o.temporaryDir)
	}
}

func (o *Opener) temporary() (dir string, err error) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	if o.temporaryDir == "" {
		o.temporaryDir, err = os.MkdirTemp("", "egg-checkpoint-")
	}
	return o.temporaryDir, err
}

// CacheRoot returns the cache folder, and whether it outlasts this command. If the user's cannot be made,
// it returns a temporary one, and failing that "", which keeps the cache in memory.
func (o *Opener) CacheRoot() (root string, lasts bool) {
	root = o.Settings.CacheDir
	if root != "" {
		err := os.MkdirAll(root, disk.DirMode)
		if err == nil && gitinfo.InsideCheckout(root) {
			// A folder that cannot be written gains nothing to stage, and can still be read.
			_ = disk.GitIgnore(root, "*")
		}
		if err == nil {
			return root, true
		}
	}
	root, _ = o.temporary()
	return root, false
}

func (o *Opener) cacheFolder(identity ...string) string {
	if root, _ := o.CacheRoot(); root != "" {
		return cache.Folder(root, identity...)
	}
	return ""
}

// ErrNoFolder is the error of work that needs files, such as a git mirror, where none can be written.
var ErrNoFolder = fault.WithNext(errors.New("there is no folder that can be written, not even a temporary one"),
	"Set EGG_CHECKPOINT_CACHE_DIR.")

// Connect returns a client of the gateway at a place.
func (o *Opener) Connect(place config.Place) (*remote.Client, error) {
	return remote.New(remote.Config{
		URL: place.Address, Token: o.Settings.GatewayToken, Timeout: o.Settings.Timeout, UserAgent: o.UserAgent, Trace: o.Git.Trace,
		CheckpointRepo: place.CheckpointRepo, SourceRepo: place.SourceRepo, RepoPath: place.Checkout,
	})
}

func (o *Opener) remote(place config.Place) *gitobjects.Remote {
	credentials := sync.OnceValues(func() ([]gitinfo.Setting, error) {
		return githost.Offer(context.Background(), o.Git, place.Checkout, place.Address), nil
	})
	return &gitobjects.Remote{
		Git: o.Git, URL: place.Address, Checkout: place.Checkout, IsOrigin: place.IsOrigin,
		PublicStore: o.Settings.PublicStore, Credentials: credentials,
	}
}

// identity returns the name of a place in the cache: its address, made absolute and without credentials.
func identity(place config.Place) string {
	address := gitinfo.Redact(place.Address)
	if gitinfo.IsLocalPath(address) && !filepath.IsAbs(address) {
		return filepath.Join(place.Checkout, address)
	}
	return strings.TrimRight(address, "/")
}
