package access

import (
	"context"
	"slices"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/cache"
	"egg-checkpoint/internal/store/gitobjects"
	"egg-checkpoint/internal/store/locate"
	"egg-checkpoint/internal/store/source"
)

// DropCopies empties the cache. All of it goes, since one store may be there under several addresses.
func (o *Opener) DropCopies() error {
	root, lasts := o.CacheRoot()
	if !lasts {
		return nil
	}
	_, err := cache.Clear(root)
	return err
}

// LocalStoresWith returns the stores on this machine that have a checkpoint for which hasWords holds.
// One is left behind when a repository moves to a team's store.
func (o *Opener) LocalStoresWith(ctx context.Context, hasWords func(*checkpoint.Header) bool) []checkpoint.Label {
	holders := []checkpoint.Label{}
	for _, dir := range locate.LocalStores(o.Settings.DataDir) {
		store := source.Git{Objects: gitobjects.Local{Git: o.Git, Dir: dir}}
		head, err := store.Head(ctx)
		if err != nil {
			continue
		}
		listing, err := store.List(ctx, head)
		if err == nil && slices.ContainsFunc(listing.Entries, func(entry source.Entry) bool { return hasWords(&entry.Summary.Header) }) {
			holders = append(holders, checkpoint.Label(dir))
		}
	}
	return holders
}
