// Package cache keeps the data that is extracted from a store's checkpoints, so that each checkpoint is parsed once.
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

// formatFolder is the version of the cache's format, and the folder that holds its files, so that no release reads
// another format. Raise it when the encoding changes, or what is extracted; a test fails until you do.
const formatFolder = "v3"

const (
	catalogPrefix = "catalog-"
	segmentPrefix = "segment-"
)

// Store is the cache of one source. It is safe for concurrent use.
type Store struct {
	source source.Source
	// Progress, if set, is called as the checkpoints that the cache lacks are read.
	Progress func(done, total int)

	mutex sync.Mutex
	// dir is "" for a cache that lives in memory.
	dir      string
	catalog  *catalog
	segments []*segment
	scanned  bool
	words    []wordsFile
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

// WriteError returns the last error that kept a file off the disk, or nil. Such a file is used from memory.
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
		opened, err := openCatalog(path)
		if err == nil {
			view = &View{store: s, catalog: opened, CheckedAt: info.ModTime()}
		}
	}
	return view, view != nil
}

// Refresh asks the source for the store's present state.
func (s *Store) Refresh(ctx context.Context) (*View, error) {
	asked := time.Now()
	current, err := s.currentCatalog(ctx)
	if errors.Is(err, source.ErrNoStore) {
		s.dropEverything()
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

func (s *Store) currentCatalog(ctx context.Context) (*catalog, error) {
	head, err := s.source.Head(ctx)
	if err != nil {
		return nil, err
	}
	if cached := s.catalogAt(head); cached != nil {
		return cached, nil
	}
	return s.buildCatalog(ctx, head)
}

func catalogName(head string) string { return catalogPrefix + disk.NameFor(head) }

// catalogAt returns the catalog of the store's state head, from memory or disk, or nil if there is none.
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

// patience is how long a process waits for another that shows no progress. One that works writes a file every saveEvery.
const patience = saveEvery + 3*time.Second

// lock waits for the named lock, and reports whether it got it. Callers go on without it,
// because it only keeps processes from doing the same work twice, and its holder may have stalled.
func (s *Store) lock(ctx context.Context, name string) (unlock func(), held bool) {
	dir := s.folder()
	if dir == "" {
		return func() {}, true
	}
	for {
		before := changedAt(dir)
		waiting, cancel := context.WithTimeout(ctx, patience)
		unlock, err := disk.Lock(waiting, filepath.Join(dir, name+".lock"))
		cancel()
		if err == nil {
			disk.SweepPartials(dir)
			return unlock, true
		}
		if ctx.Err() != nil || !errors.Is(err, context.DeadlineExceeded) || changedAt(dir).Equal(before) {
			return func() {}, false
		}
	}
}

func changedAt(dir string) time.Time {
	info, err := os.Stat(dir)
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

func (s *Store) buildCatalog(ctx context.Context, head string) (*catalog, error) {
	unlock, _ := s.lock(ctx, "refresh")
	defer unlock()
	if built := s.catalogAt(head); built != nil {
		return built, nil
	}
	previous, _ := s.Last()
	listing, err := s.listAfter(ctx, head, previous)
	if err != nil {
		return nil, err
	}
	encoded := make(chan []byte, 1)
	go func() { encoded <- encodeCatalog(s.Info().Store, listing) }()
	// This comes before the saving, since nothing would tell that it was cut short once the new catalog is there.
	if hasLostText(previous, listing) {
		s.dropRemoved(ctx, listing)
	}
	reader, path, err := s.save(catalogName(listing.Head), <-encoded)
	if err != nil {
		return nil, err
	}
	for _, other := range s.files(catalogPrefix) {
		if other != path {
			_ = os.Remove(other)
		}
	}
	return readCatalog(reader, path)
}

// listAfter lets a source start from the previous view, which may be nil.
func (s *Store) listAfter(ctx context.Context, head string, previous *View) (*source.Listing, error) {
	continuer, continues := s.source.(source.Continuer)
	if !continues || previous == nil {
		return s.source.List(ctx, head)
	}
	return continuer.ListAfter(ctx, head, source.Earlier{IndexVersion: previous.catalog.indexVersion, Listing: previous.listing})
}

// save writes a page file to the cache and opens it. If the disk refuses, the file is used from memory and path is "".
func (s *Store) save(name string, content []byte) (reader *pagefile.Reader, path string, err error) {
	if dir := s.folder(); dir != "" {
		path = filepath.Join(dir, name)
		err = disk.Replace(path, content)
		if err != nil {
			s.mutex.Lock()
			s.writeErr = err
			s.mutex.Unlock()
		} else {
			reader, err = pagefile.Open(path)
		}
		if err == nil {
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
	switch prefix {
	case catalogPrefix:
		s.catalog = nil
	case segmentPrefix:
		s.segments, s.scanned = nil, false
	case wordsPrefix:
		s.words = nil
	}
}

var errInCatalog = errors.New("in the catalog")

// RetryIfDamaged runs use. If use meets a damaged file, the file is removed and use runs again.
// use must get its own View each time.
func (s *Store) RetryIfDamaged(use func() error) error {
	// Once each for the catalog, the index of words and the segments.
	for range 3 {
		err := use()
		switch {
		case errors.Is(err, errInCatalog):
			s.remove(catalogPrefix)
		case errors.Is(err, errInWords):
			s.remove(wordsPrefix)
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
	// The damaged files could not be removed, so the cache lives in memory from now on.
	s.mutex.Lock()
	s.dir, s.catalog, s.segments, s.words, s.writeErr = "", nil, nil, nil, err
	s.mutex.Unlock()
	return use()
}
