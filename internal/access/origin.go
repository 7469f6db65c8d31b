package access

import (
	"context"
	"errors"
	"os"
	"time"

	"egg-checkpoint/internal/base/disk"
	"egg-checkpoint/internal/config"
	"egg-checkpoint/internal/store"
	"egg-checkpoint/internal/store/cache"
)

// Most origins have no store. Someone with a private store should not wait for one to say so with every answer.
// So a file in the cache remembers it, and its time is that of the last look.

// lookEvery is how often an origin without a store is asked again.
const lookEvery = time.Hour

func (o *Opener) noStoreFile(place config.Place) string {
	if root, lasts := o.CacheRoot(); lasts {
		return cache.HostFile(root, "no store", identity(place))
	}
	return ""
}

// rememberOrigin keeps the outcome of asking origin. A failure says nothing about its store.
func (r *Reader) rememberOrigin(origin route, err error) {
	switch file := r.noStoreFile(origin.Place); {
	case file == "":
	case errors.Is(err, store.ErrNoStore):
		_ = disk.Replace(file, nil)
	case err == nil:
		_ = os.Remove(file)
	}
}

// passesOverOrigin reports whether origin is known to have no store. When that is due, it has origin asked again.
func (r *Reader) passesOverOrigin(ctx context.Context, origin route) bool {
	file := r.noStoreFile(origin.Place)
	last, err := os.Stat(file)
	if err != nil {
		return false
	}
	if r.Settings.Offline || time.Since(last.ModTime()).Abs() < lookEvery {
		return true
	}
	// A look that fails counts too, or every command on a train would start one.
	_ = disk.Replace(file, nil)
	if r.InBackground != nil {
		r.InBackground()
		return true
	}
	return r.LookAtOrigin(ctx) != nil
}

// LookAtOrigin asks origin whether it has a store by now. If it has, later commands read it.
func (r *Reader) LookAtOrigin(ctx context.Context) error {
	routes, err := r.routes(ctx)
	if err != nil || !routes[0].IsOrigin || routes[0].Err != nil {
		return err
	}
	_, err = routes[0].Cache.Refresh(ctx)
	r.rememberOrigin(routes[0], err)
	return err
}
