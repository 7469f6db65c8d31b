// Package cache keeps what a store's checkpoints yield, so that each is read once.
//
// A catalog holds the summaries at one state of the store. Segments hold what was
// extracted from checkpoints, keyed by their content, so they outlive any catalog.
// All files are immutable and checksummed, and any of them may be deleted at any time.
package cache

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"egg-checkpoint/internal/base/disk"
	"egg-checkpoint/internal/cache/pagefile"
	"egg-checkpoint/internal/store/source"
)

// formatFolder changes with the encoding, or with what is extracted. Versions never see each other's files.
const formatFolder = "v2"

const (
	catalogPrefix = "catalog-"
	segmentPrefix = "segment-"
)

// Store is the cache of one source. It is safe for concurrent use.
type Store struct {
	source source.Source
	// Progress, if set, hears how many of the checkpoints that a question lacks have been read.
	Progress func(done, total int)

	mutex sync.Mutex
	// dir is "" for a cache that lives in memory.
	dir      string
	catalog  *catalog
	segments []*segment
	scanned  bool
	writeErr error
}

// New returns the cache of from, kept in the folder that Folder names, or in memory if that is "".
func New(from source.Source, folder string) *Store {
	if folder == "" {
		return &Store{source: from}
	}
	return &Store{source: from, dir: filepath.Join(folder, formatFolder)}
}

// Info describes the source.
func (s *Store) Info() source.Info { return s.source.Info() }

// WriteError is why something had to be kept in memory only, if anything had.
func (s *Store) WriteError() error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.writeErr
}

func (s *Store) folder() string {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.dir
}

func (s *Store) files(prefix string) (paths []string) {
	return filesIn(s.folder(), prefix)
}

func filesIn(dir, prefix string) (paths []string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), prefix) {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths
}

// Last returns the store as it was last seen, without asking the source.
func (s *Store) Last() (view *View, found bool) {
	for _, path := range s.files(catalogPrefix) {
		info, err := os.Stat(path)
		if err != nil || view != nil && !info.ModTime().After(view.CheckedAt) {
			continue
		}
		if opened, err := openCatalog(path); err == nil {
			view = &View{store: s, catalog: opened, CheckedAt: info.ModTime()}
		}
	}
	return view, view != nil
}

// Refresh asks the source for the store's present state.
func (s *Store) Refresh(ctx context.Context) (*View, error) {
	asked := time.Now()
	head, err := s.source.Head(ctx)
	var current *catalog
	if err == nil {
		if current = s.catalogAt(head); current == nil {
			current, err = s.buildCatalog(ctx, head)
		}
	}
	if errors.Is(err, source.ErrNoStore) {
		s.remove(catalogPrefix)
		s.remove(segmentPrefix)
	}
	if err != nil {
		return nil, err
	}
	if current.path != "" {
		// The file's time is when the source last confirmed it.
		_ = os.Chtimes(current.path, asked, asked)
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.catalog = current
	return &View{store: s, catalog: current, CheckedAt: asked}, nil
}

func catalogName(head string) string { return catalogPrefix + disk.NameFor(head) }

func (s *Store) catalogAt(head string) *catalog {
	s.mutex.Lock()
	dir, known := s.dir, s.catalog
	s.mutex.Unlock()
	if (known == nil || known.head != head) && dir != "" {
		known, _ = openCatalog(filepath.Join(dir, catalogName(head)))
	}
	if known == nil || known.head != head {
		return nil
	}
	return known
}

// lock only saves processes from doing the same work twice, so failing to get it stops nothing.
func (s *Store) lock(ctx context.Context, name string) (unlock func(), held bool) {
	dir := s.folder()
	if dir == "" {
		return func() {}, true
	}
	unlock, err := disk.Lock(ctx, filepath.Join(dir, name+".lock"))
	if err != nil {
		return func() {}, false
	}
	disk.SweepPartials(dir)
	return unlock, true
}

func (s *Store) buildCatalog(ctx context.Context, head string) (*catalog, error) {
	unlock, _ := s.lock(ctx, "refresh")
	defer unlock()
	if built := s.catalogAt(head); built != nil {
		return built, nil
	}
	listing, err := s.source.List(ctx, head)
	if err != nil {
		return nil, err
	}
	previous, hadPrevious := s.Last()
	reader, path, err := s.keep(catalogName(listing.Head), encodeCatalog(s.Info().Store, listing))
	if err != nil {
		return nil, err
	}
	for _, other := range s.files(catalogPrefix) {
		if other != path {
			_ = os.Remove(other)
		}
	}
	if hadPrevious {
		s.dropDeparted(ctx, previous.catalog, listing)
	}
	return readCatalog(reader, path)
}

// keep writes a pack to the cache. If the disk refuses, the pack is used from memory and path is "".
func (s *Store) keep(name string, content []byte) (reader *pagefile.Reader, path string, err error) {
	if dir := s.folder(); dir != "" {
		path = filepath.Join(dir, name)
		if err = disk.Replace(path, content); err != nil {
			s.mutex.Lock()
			s.writeErr = err
			s.mutex.Unlock()
		} else if reader, err = pagefile.Open(path); err == nil {
			return reader, path, nil
		}
	}
	reader, err = pagefile.FromBytes(content)
	return reader, "", err
}

func (s *Store) remove(prefix string) {
	for _, path := range s.files(prefix) {
		_ = os.Remove(path)
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if prefix == catalogPrefix {
		s.catalog = nil
	} else {
		s.segments, s.scanned = nil, false
	}
}

var errInCatalog = errors.New("in the catalog")

// RetryIfDamaged runs use, and again if it met a damaged file, after that has been removed.
// use must get its own View each time.
func (s *Store) RetryIfDamaged(use func() error) error {
	// Once for the catalog, and once for the segments.
	for range 2 {
		err := use()
		switch {
		case errors.Is(err, errInCatalog):
			s.remove(catalogPrefix)
		case errors.Is(err, pagefile.ErrDamaged):
			s.remove(segmentPrefix)
		default:
			return err
		}
	}
	err := use()
	if !errors.Is(err, pagefile.ErrDamaged) {
		return err
	}
	// The damage cannot be removed, so the disk is of no use.
	s.mutex.Lock()
	s.dir, s.catalog, s.segments, s.writeErr = "", nil, nil, err
	s.mutex.Unlock()
	return use()
}
