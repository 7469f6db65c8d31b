package cache

import (
	"os"
	"path/filepath"
	"regexp"

	"egg-checkpoint/internal/base/disk"
	"egg-checkpoint/internal/store/source"
)

// hasLostText reports whether a checkpoint has left the store, changed or been forgotten since the previous view, which may be nil.
// A marker counts even if that view never had its checkpoint, since a writer or an earlier release may have a copy.
func hasLostText(previous *View, listing *source.Listing) bool {
	isNewMarker := make(map[uint64]bool, len(listing.Entries)+len(listing.Unlisted))
	for i := range listing.Entries {
		isNewMarker[keyOf(listing.Entries[i].Ref)] = listing.Entries[i].Summary.IsMarker()
	}
	for _, file := range listing.Unlisted {
		isNewMarker[keyOf(file)] = false
	}
	lost := false
	see := func(row *Row) error {
		_, stays := isNewMarker[row.key]
		lost, isNewMarker[row.key] = lost || !stays, false
		return nil
	}
	if previous != nil {
		unlisted, err := previous.Unlisted()
		if err != nil || previous.catalog.each(see) != nil {
			return true
		}
		for i := range unlisted {
			_ = see(&unlisted[i])
		}
	}
	for _, isNew := range isNewMarker {
		lost = lost || isNew
	}
	return lost
}

// dropEverything removes all that is kept of a store that is gone.
func (s *Store) dropEverything() {
	s.remove(catalogPrefix)
	s.remove(segmentPrefix)
	s.remove(wordsPrefix)
	s.removeWorkIndex()
	s.dropOtherCopies()
	if s.folder() != "" {
		_ = os.RemoveAll(MirrorFolder(filepath.Dir(s.folder())))
	}
}

// dropOtherCopies removes what a writer, and releases with another format, keep of the store.
// A writer that is at work sees the change itself, and starts afresh.
func (s *Store) dropOtherCopies() {
	if s.folder() == "" {
		return
	}
	folder := filepath.Dir(s.folder())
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
		case entry.Name() != formatFolder && regexp.MustCompile(`^v\d+$`).MatchString(entry.Name()):
			_ = os.RemoveAll(path)
		}
	}
	disk.SweepPartials(folder)
}
