package serve

import (
	"context"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"egg-checkpoint/gitinfo"
	"egg-checkpoint/internal/base/disk"
)

// origins tells which repository a checkout on this machine came from.
type origins struct {
	git   gitinfo.Git
	roots []string

	mutex sync.Mutex
	known map[string]string
	since time.Time
}

// originsLast spares most requests a run of git.
const originsLast = time.Second

// of is "" for a path that is not allowed, not here, or not a checkout with a named origin.
func (o *origins) of(ctx context.Context, path string) string {
	if path == "" {
		return ""
	}
	// Links are followed first, so that none leads out of the roots.
	dir, err := filepath.EvalSymlinks(path)
	if err != nil {
		return ""
	}
	if top, found := gitinfo.TopFolder(dir); !found || !o.allows(top) {
		return ""
	}
	o.mutex.Lock()
	if time.Since(o.since) > originsLast {
		o.known, o.since = map[string]string{}, time.Now()
	}
	repo, known := o.known[dir]
	o.mutex.Unlock()
	if known {
		return repo
	}
	checkout, err := o.git.Open(ctx, dir)
	if err != nil {
		return ""
	}
	repo = checkout.Repo
	if repo == "" {
		repo, _ = o.git.StoredRepo(ctx, checkout)
	}
	o.mutex.Lock()
	defer o.mutex.Unlock()
	o.known[dir] = repo
	return repo
}

func (o *origins) allows(dir string) bool {
	return slices.ContainsFunc(o.roots, func(root string) bool {
		root, err := filepath.EvalSymlinks(root)
		return err == nil && disk.Within(dir, root)
	})
}
