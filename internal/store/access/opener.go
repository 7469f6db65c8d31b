// Package access opens the places that locate chooses: to read through the cache, to write, or to ask a gateway.
package access

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"egg-checkpoint/gitinfo"
	"egg-checkpoint/internal/base/disk"
	"egg-checkpoint/internal/base/fault"
	"egg-checkpoint/internal/cache"
	"egg-checkpoint/internal/settings"
	"egg-checkpoint/internal/store/gitobjects"
	"egg-checkpoint/internal/store/locate"
	"egg-checkpoint/remote"
)

// Opener opens places for one command. Close it afterwards.
type Opener struct {
	Settings  *settings.Settings
	Git       gitinfo.Git
	UserAgent string
	// Progress hears how much of a long piece of work is done.
	Progress func(done, total int)

	mutex        sync.Mutex
	temporaryDir string
}

// Close removes the temporary folder, if one was needed.
func (o *Opener) Close() {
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

// CacheRoot falls back on a temporary folder, and then on "", which keeps the cache in memory.
func (o *Opener) CacheRoot() (root string, lasts bool) {
	if root = o.Settings.CacheDir; root != "" && os.MkdirAll(root, disk.DirMode) == nil {
		return root, true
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

// ErrNoFolder refuses work that needs files.
var ErrNoFolder = fault.WithNext(errors.New("there is no folder that can be written, not even a temporary one"), "Set EGG_CHECKPOINT_CACHE_DIR.")

// Connect returns a client of the gateway at a place.
func (o *Opener) Connect(place locate.Place) (*remote.Client, error) {
	return remote.New(remote.Config{
		URL: place.Address, Token: o.Settings.GatewayToken, Timeout: o.Settings.Timeout, UserAgent: o.UserAgent, Trace: o.Git.Trace,
		CheckpointRepo: place.CheckpointRepo, SourceRepo: place.SourceRepo, RepoPath: place.Checkout,
	})
}

func (o *Opener) remote(place locate.Place) *gitobjects.Remote {
	return &gitobjects.Remote{Git: o.Git, URL: place.Address, Checkout: place.Checkout, IsOrigin: place.IsOrigin}
}

// identity is what a place is known by in the cache. It holds no credentials.
func identity(place locate.Place) string {
	address := gitinfo.Redact(place.Address)
	if gitinfo.IsLocalPath(address) && !filepath.IsAbs(address) {
		return filepath.Join(place.Checkout, address)
	}
	return strings.TrimRight(address, "/")
}
