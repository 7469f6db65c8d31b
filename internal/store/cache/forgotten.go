package cache

import (
	"context"
	"os"
	"path/filepath"
	"regexp"

	"egg-checkpoint/internal/base/disk"
	"egg-checkpoint/internal/store/source"
)

// hasLostText reports whether a checkpoint has left the store, changed or been forgotten since the previous view, which may be nil.
// A marker counts even if that view never had its checkpoint, since a writer or an earlier release may have a copy.
func hasLostText(previous *View, listing *source.Listing) bool {
	isNewMarker := make(map[contentKey]bool, len(listing.Entries)+len(listing.Unlisted))
	for i := range listing.Entries {
		isNewMarker[keyOf(listing.Entries[i].Ref)] = listing.Entries[i].Summary.IsMarker()
	}
	for _, file := range listing.Unlisted {
		isNewMarker[keyOf(file)] = false
	}
	if previous != nil {
		keys, err := previous.catalog.keysOf(upTo(-len(previous.catalog.Unlisted), previous.Len()))
		if err != nil {
			return true
		}
		for _, key := range keys {
			if _, stays := isNewMarker[key]; !stays {
				return true
			}
			isNewMarker[key] = false
		}
	}
	for _, isNew := range isNewMarker {
		if isNew {
			return true
		}
	}
	return false
}

// dropRemoved deletes what is kept of checkpoints that have left the store, as after a force-push that took out a secret.
// Answers do not depend on it, since no row leads to that data any more.
func (c *Cache) dropRemoved(ctx context.Context, listing *source.Listing) {
	live := make(map[contentKey]bool, len(listing.Entries))
	for i := range listing.Entries {
		live[keyOf(listing.Entries[i].Ref)] = true
	}
	c.dropOtherCopies()
	c.keepOnly(ctx, live)
	if pruner, ok := c.source.(source.Pruner); ok {
		_ = pruner.Prune(ctx)
	}
}

// HeardOfMarkers is for a store that answered by itself, and said how many of its checkpoints are forgotten.
// If the cache knows another number, it may hold their words, and so is emptied.
func (c *Cache) HeardOfMarkers(count int) {
	if last := c.lastOfAnyReader(); last != nil && last.catalog.Markers != count {
		c.dropEverything()
	}
}

// dropEverything removes all that is kept of the store.
func (c *Cache) dropEverything() {
	c.removeCatalogs()
	c.removeSegments()
	c.dropOtherCopies()
	if c.folder() != "" {
		_ = os.RemoveAll(MirrorFolder(filepath.Dir(c.folder())))
	}
}

// dropOtherCopies removes what a writer, and releases with another format, keep of the store.
// A writer that is at work sees the change itself, and starts afresh.
func (c *Cache) dropOtherCopies() {
	if c.folder() == "" {
		return
	}
	folder := filepath.Dir(c.folder())
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		path := filepath.Join(folder, entry.Name())
		switch {
		case path == source.WriterFolder(folder):
			unlock, err := disk.TryLock(path + ".lock")
			if err == nil {
				_ = os.RemoveAll(path)
				unlock()
			}
		case entry.Name() != versionFolder && regexp.MustCompile(`^v\d+$`).MatchString(entry.Name()):
			_ = os.RemoveAll(path)
		}
	}
	disk.SweepPartials(folder)
}
