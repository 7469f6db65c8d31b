// Package cache is the view of a store that is kept as files: in a folder, on a git branch or behind a gateway.
//
// A catalog holds the summaries at one state of the store. Segments hold what was derived from checkpoints, keyed by
// their content, so they outlive any catalog. All files are immutable and checksummed, and any may be deleted at any time.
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
	"egg-checkpoint/internal/index"
	"egg-checkpoint/internal/store"
	"egg-checkpoint/internal/store/source"
)

const catalogPrefix = "catalog-"

// Cache is the cache of one source. It is safe for concurrent use.
type Cache struct {
	source source.Source
	// Progress, if set, is called as the checkpoints that the cache lacks are read.
	Progress func(done, total int)

	mutex sync.Mutex
	// dir is "" for a cache that lives in memory.
	dir     string
	catalog *catalog
	// segments is nil for a layer that has not been looked for.
	segments [layerCount][]*segment
	writeErr error
}

// versionFolder changes with what is derived, and in its last two digits with the cache's own encoding, which no database shares.
const versionFolder = index.Version + "01"

// New returns the cache of from, kept in the folder that Folder names, or in memory if that is "".
func New(from source.Source, folder string) *Cache {
	if folder == "" {
		return &Cache{source: from}
	}
	return &Cache{source: from, dir: filepath.Join(folder, versionFolder)}
}

// Info describes the source.
func (c *Cache) Info() source.Info { return c.source.Info() }

// WriteError returns the last error that kept a file off the disk, or nil. Such a file is used from memory.
func (c *Cache) WriteError() error {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.writeErr
}

func (c *Cache) folder() string {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.dir
}

func (c *Cache) files(prefix string) (paths []string) {
	return filesIn(c.folder(), prefix)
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
func (c *Cache) Last() (view *View, found bool) {
	view = c.lastOfAnyReader()
	if view == nil || view.catalog.Reader != c.Info().Reader {
		return nil, false
	}
	return view, true
}

func (c *Cache) lastOfAnyReader() (view *View) {
	for _, path := range c.files(catalogPrefix) {
		info, err := os.Stat(path)
		if err != nil || view != nil && !info.ModTime().After(view.CheckedAt) {
			continue
		}
		opened, err := openCatalog(path)
		if err == nil {
			view = &View{cache: c, catalog: opened, CheckedAt: info.ModTime()}
		}
	}
	return view
}

// Refresh asks the source for the store's present state.
func (c *Cache) Refresh(ctx context.Context) (*View, error) {
	asked := time.Now()
	current, err := c.currentCatalog(ctx)
	if errors.Is(err, store.ErrNoStore) {
		c.dropEverything()
	}
	if err != nil {
		return nil, err
	}
	if current.path != "" {
		// The file's time is when the source last confirmed it.
		_ = os.Chtimes(current.path, asked, asked)
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.catalog = current
	return &View{cache: c, catalog: current, CheckedAt: asked}, nil
}

func (c *Cache) currentCatalog(ctx context.Context) (*catalog, error) {
	head, err := c.source.Head(ctx)
	if err != nil {
		return nil, err
	}
	if cached := c.catalogAt(head); cached != nil {
		return cached, nil
	}
	return c.buildCatalog(ctx, head)
}

func (c *Cache) catalogName(head string) string {
	return catalogPrefix + disk.NameFor(head, c.Info().Reader)
}

// catalogAt returns the catalog of the store's state head, from memory or disk, or nil if there is none.
func (c *Cache) catalogAt(head string) *catalog {
	c.mutex.Lock()
	dir, known := c.dir, c.catalog
	c.mutex.Unlock()
	if (known == nil || known.Head != head) && dir != "" {
		known, _ = openCatalog(filepath.Join(dir, c.catalogName(head)))
	}
	if known == nil || known.Head != head {
		return nil
	}
	return known
}

// patience is how long a process waits for another that shows no progress. One that works writes a file every saveEvery.
const patience = saveEvery + 3*time.Second

// lock waits for the named lock, and reports whether it got it. Callers go on without it,
// because it only keeps processes from doing the same work twice, and its holder may have stalled.
func (c *Cache) lock(ctx context.Context, name string) (unlock func(), held bool) {
	dir := c.folder()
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

func (c *Cache) buildCatalog(ctx context.Context, head string) (*catalog, error) {
	unlock, _ := c.lock(ctx, "refresh")
	defer unlock()
	if built := c.catalogAt(head); built != nil {
		return built, nil
	}
	previous := c.lastOfAnyReader()
	listing, err := c.listAfter(ctx, head, previous)
	if err != nil {
		return nil, err
	}
	encoded := make(chan []byte, 1)
	go func() { encoded <- encodeCatalog(c.Info(), listing) }()
	// This comes before the saving, since nothing would tell that it was cut short once the new catalog is there.
	if hasLostText(previous, listing) {
		c.dropRemoved(ctx, listing)
	}
	reader, path, err := c.save(c.catalogName(listing.Head), <-encoded)
	if err != nil {
		return nil, err
	}
	for _, other := range c.files(catalogPrefix) {
		if other != path {
			_ = os.Remove(other)
		}
	}
	return readCatalog(reader, path)
}

// listAfter lets a source start from the previous view, which may be nil.
func (c *Cache) listAfter(ctx context.Context, head string, previous *View) (*source.Listing, error) {
	continuer, continues := c.source.(source.Continuer)
	if !continues || previous == nil {
		return c.source.List(ctx, head)
	}
	return continuer.ListAfter(ctx, head, source.Earlier{IndexVersion: previous.catalog.IndexVersion, Listing: previous.catalog.listing})
}

// save writes a page file to the cache and opens it. If the disk refuses, the file is used from memory and path is "".
func (c *Cache) save(name string, content []byte) (reader *pageReader, path string, err error) {
	if dir := c.folder(); dir != "" {
		path = filepath.Join(dir, name)
		err = disk.Replace(path, content)
		if err != nil {
			c.mutex.Lock()
			c.writeErr = err
			c.mutex.Unlock()
		} else {
			reader, err = openPageFile(path)
		}
		if err == nil {
			return reader, path, nil
		}
	}
	reader, err = pageFileOf(content)
	return reader, "", err
}

func (c *Cache) reportProgress(done, total int) {
	if c.Progress != nil {
		c.Progress(done, total)
	}
}

func (c *Cache) removeCatalogs() {
	c.removeFiles(catalogPrefix)
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.catalog = nil
}

func (c *Cache) removeSegments() {
	for _, l := range layers {
		c.removeFiles(l.prefix)
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.segments = [layerCount][]*segment{}
}

func (c *Cache) removeFiles(prefix string) {
	for _, path := range c.files(prefix) {
		_ = os.Remove(path)
	}
}

// RetryIfDamaged runs use. If use meets a damaged file, the file is removed and use runs again.
// use must get its own View each time.
func (c *Cache) RetryIfDamaged(use func() error) error {
	// Once for the catalog, and once for the segments.
	for range 2 {
		err := use()
		switch {
		case errors.Is(err, errInCatalog):
			c.removeCatalogs()
		case errors.Is(err, index.ErrDamaged):
			c.removeSegments()
		default:
			return err
		}
	}
	err := use()
	if !errors.Is(err, index.ErrDamaged) {
		return err
	}
	// The damaged files could not be removed, so the cache lives in memory from now on.
	c.mutex.Lock()
	c.dir, c.catalog, c.segments, c.writeErr = "", nil, [layerCount][]*segment{}, err
	c.mutex.Unlock()
	return use()
}

// Read gives work the store's present state. work may run more than once.
func (c *Cache) Read(ctx context.Context, work func(store.View) error) error {
	return c.RetryIfDamaged(func() error {
		view, err := c.Refresh(ctx)
		if err != nil {
			return err
		}
		return work(view)
	})
}
