// Package reader finds the store and gets a question answered: by the first way that works,
// else from the cache. Whatever failed on the way is part of the answer.
package reader

import (
	"context"
	"os"
	"sync"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/gitinfo"
	"egg-checkpoint/internal/cache"
	"egg-checkpoint/internal/disk"
	"egg-checkpoint/internal/locate"
	"egg-checkpoint/internal/query"
	"egg-checkpoint/internal/settings"
)

// Reader is a query.Answerer for one command. Close it afterwards.
type Reader struct {
	Git       gitinfo.Git
	UserAgent string
	// Progress, if set, hears how many of the checkpoints that a question lacks have been read.
	Progress func(done, total int)

	settings *settings.Settings
	location *locate.Location

	mutex        sync.Mutex
	temporaryDir string
}

// New returns a reader that has opened nothing yet.
func New(s *settings.Settings, git gitinfo.Git) *Reader { return &Reader{settings: s, Git: git} }

// Close removes the temporary folder, if one was needed.
func (r *Reader) Close() {
	if r.temporaryDir != "" {
		_ = os.RemoveAll(r.temporaryDir)
	}
}

// Location tells all about the checkout and its store. Call it before any question, so that git is asked once.
func (r *Reader) Location(ctx context.Context) *locate.Location { return r.locate(ctx, true) }

func (r *Reader) locate(ctx context.Context, thorough bool) *locate.Location {
	if r.location == nil {
		r.location = locate.Find(ctx, r.Git, r.settings, thorough)
	}
	return r.location
}

func (r *Reader) temporary() (dir string, err error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.temporaryDir == "" {
		r.temporaryDir, err = os.MkdirTemp("", "egg-checkpoint-")
	}
	return r.temporaryDir, err
}

// cacheRoot falls back on a temporary folder, and then on "", which keeps the cache in memory.
func (r *Reader) cacheRoot() (root string, lasts bool) {
	if root = r.settings.CacheDir; root != "" && os.MkdirAll(root, disk.DirMode) == nil {
		return root, true
	}
	root, _ = r.temporary()
	return root, false
}

func (r *Reader) cacheFolder(identity ...string) string {
	if root, _ := r.cacheRoot(); root != "" {
		return cache.Folder(root, identity...)
	}
	return ""
}

// List implements query.Answerer.
func (r *Reader) List(ctx context.Context, request query.ListRequest) (*query.List, error) {
	return ask(ctx, r, func(a query.Answerer) (*query.List, error) { return a.List(ctx, request) })
}

// Show implements query.Answerer.
func (r *Reader) Show(ctx context.Context, reference checkpoint.Reference) (*query.Shown, error) {
	return ask(ctx, r, func(a query.Answerer) (*query.Shown, error) { return a.Show(ctx, reference) })
}

// Spend implements query.Answerer.
func (r *Reader) Spend(ctx context.Context, request query.SpendRequest) (*query.Spending, error) {
	return ask(ctx, r, func(a query.Answerer) (*query.Spending, error) { return a.Spend(ctx, request) })
}
