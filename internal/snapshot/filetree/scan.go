package filetree

import (
	"bytes"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
)

// Folder is a folder to save or to restore.
type Folder struct {
	// Path has no link in it.
	Path string
	// Excluded is a folder that is left alone if it lies inside: our own data.
	Excluded string
	// Previous is an earlier state and when it was read. Files that have not changed since are not read again.
	Previous   Manifest
	PreviousAt time.Time
}

// Save stores the folder's present state, and returns its manifest and the name of that.
func (o Objects) Save(ctx context.Context, folder Folder) (m Manifest, name string, err error) {
	b := &batch{objects: o, staged: map[string]string{}}
	defer func() { _ = os.RemoveAll(b.staging) }()
	m, err = scan(ctx, folder, b.add)
	if err != nil {
		return nil, "", err
	}
	hash, _, err := b.add(bytes.NewReader(m.encode()))
	if err != nil {
		return nil, "", err
	}
	return m, hex.EncodeToString([]byte(hash)), b.commit()
}

// Scan returns the folder's present state, and stores nothing.
func Scan(ctx context.Context, folder Folder) (Manifest, error) {
	return scan(ctx, folder, func(content io.ReadSeeker) (string, int64, error) { return hashOf(content, io.Discard) })
}

type scanner struct {
	Folder
	// root is the folder, open. It takes a path one name at a time, so one may be longer than the system allows.
	root     *os.Root
	previous map[string]*Entry
	readFile func(io.ReadSeeker) (hash string, size int64, err error)
	workers  *errgroup.Group

	mutex sync.Mutex
	// found has each folder's entries, by its path.
	found map[string][]Entry
}

func scan(ctx context.Context, folder Folder, readFile func(io.ReadSeeker) (string, int64, error)) (Manifest, error) {
	info, err := os.Lstat(folder.Path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && !info.IsDir() {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	top := newEntry(".", info)
	revoke, _ := grantAccess(os.Chmod, folder.Path, &top, 0o500)
	defer revoke()
	root, err := os.OpenRoot(folder.Path)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	s := &scanner{Folder: folder, root: root, readFile: readFile, found: map[string][]Entry{}}
	s.previous = folder.Previous.byPath()
	s.workers, ctx = errgroup.WithContext(ctx)
	s.workers.SetLimit(runtime.GOMAXPROCS(0))
	s.workers.Go(func() error { return s.readFolder(ctx, &top, false) })
	if err := s.workers.Wait(); err != nil {
		return nil, err
	}
	m := make(Manifest, 0, len(folder.Previous)+1)
	m = s.appendBelow(append(m, top), ".")
	m.findHardLinks()
	return m, nil
}

// appendBelow appends all that was found below dir, each folder before what it holds.
func (s *scanner) appendBelow(m Manifest, dir string) Manifest {
	for _, entry := range s.found[dir] {
		m = append(m, entry)
		if entry.Mode.IsDir() {
			m = s.appendBelow(m, entry.Path)
		}
	}
	return m
}

func (m Manifest) findHardLinks() {
	first := map[[2]int64]*Entry{}
	for i := range m {
		if entry := &m[i]; entry.Mode.IsRegular() && entry.links > 1 {
			if original := first[[2]int64{entry.device, entry.inode}]; original != nil {
				entry.HardLinkTo = original.Path
			} else {
				first[[2]int64{entry.device, entry.inode}] = entry
			}
		}
	}
}

func newEntry(path string, info fs.FileInfo) Entry {
	entry := Entry{Path: path, Mode: info.Mode(), Modified: info.ModTime().UnixNano()}
	addSystemMetadata(&entry, info)
	if entry.Mode.IsRegular() {
		entry.Size = info.Size()
	}
	return entry
}

// grantAccess adds the owner's permissions in access to a path that lacks them, until revoke is called.
func grantAccess(chmod func(string, fs.FileMode) error, path string, entry *Entry, access fs.FileMode) (revoke func(), granted bool) {
	if entry.Mode&access == access || os.Geteuid() == 0 || chmod(path, entry.Mode|access) != nil {
		return func() {}, false
	}
	return func() { _ = chmod(path, entry.Mode) }, true
}

// readFolder lists a folder and all below it, in parallel unless serial is set.
func (s *scanner) readFolder(ctx context.Context, dir *Entry, serial bool) error {
	entries, err := s.list(ctx, dir)
	if err != nil {
		return fmt.Errorf("reading %s: %w", filepath.Join(s.Path, dir.Path), err)
	}
	s.mutex.Lock()
	s.found[dir.Path] = entries
	s.mutex.Unlock()
	for i := range entries {
		child := &entries[i]
		if !child.Mode.IsDir() {
			continue
		}
		if !serial {
			handedOff := s.workers.TryGo(func() error { return s.readWithAccess(ctx, child, false) })
			if handedOff {
				continue
			}
		}
		if err := s.readWithAccess(ctx, child, serial); err != nil {
			return err
		}
	}
	return nil
}

// readWithAccess reads a folder whatever its mode. If that takes a change of mode, it reads all below in this goroutine,
// so that it knows when to change the mode back.
func (s *scanner) readWithAccess(ctx context.Context, dir *Entry, serial bool) error {
	revoke, granted := grantAccess(s.root.Chmod, dir.Path, dir, 0o500)
	defer revoke()
	return s.readFolder(ctx, dir, serial || granted)
}

// list returns a folder's entries with their content, by name. It skips any that vanish meanwhile, since the folder may be in use.
func (s *scanner) list(ctx context.Context, dir *Entry) ([]Entry, error) {
	folder, err := s.root.OpenRoot(dir.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer folder.Close()
	infos, err := readListing(folder, dir)
	if err != nil {
		return nil, err
	}
	entries := make([]Entry, 0, len(infos))
	prefix := strings.TrimPrefix(dir.Path+"/", "./")
	for _, info := range infos {
		entry := newEntry(prefix+info.Name(), info)
		if info.IsDir() && filepath.Join(s.Path, entry.Path) == s.Excluded {
			continue
		}
		err := s.readContent(ctx, folder, info.Name(), &entry)
		if err == nil {
			entries = append(entries, entry)
		} else if !errors.Is(err, errVanished) {
			return nil, err
		}
	}
	return entries, nil
}

// readListing returns what a folder holds, by name, and fills in the attributes of its own entry.
func readListing(folder *os.Root, dir *Entry) ([]fs.FileInfo, error) {
	listing, err := folder.Open(".")
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer listing.Close()
	dir.attributes, err = readAttributes(listing)
	if err != nil {
		return nil, err
	}
	infos, err := listing.Readdir(0)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	slices.SortFunc(infos, func(a, b fs.FileInfo) int { return strings.Compare(a.Name(), b.Name()) })
	return infos, err
}

var errVanished = errors.New("it is gone")

func (s *scanner) readContent(ctx context.Context, folder *os.Root, name string, entry *Entry) (err error) {
	switch previous := s.previous[entry.Path]; {
	case entry.kind() == fs.ModeSymlink:
		entry.Content, err = folder.Readlink(name)
		if errors.Is(err, fs.ErrNotExist) {
			return errVanished
		}
		return err
	case !entry.Mode.IsRegular():
		return nil
	case previous != nil && previous.attributes.known && previous.Mode == entry.Mode && s.isUnchanged(previous, entry):
		entry.Content, entry.attributes = previous.Content, previous.attributes
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	}
	revoke, _ := grantAccess(folder.Chmod, name, entry, 0o400)
	file, err := folder.OpenFile(name, os.O_RDONLY|nonBlocking, 0)
	if err == nil {
		defer file.Close()
		entry.attributes, err = readAttributes(file)
	}
	revoke()
	if errors.Is(err, fs.ErrNotExist) {
		return errVanished
	} else if err != nil {
		return err
	}
	entry.Content, entry.Size, err = s.readFile(file)
	return err
}

// isUnchanged reports whether a file's metadata shows that it is as it was last read. It is false for a file
// that had changed just before that, since it could have changed again within one tick of the clock.
func (s *scanner) isUnchanged(previous, now *Entry) bool {
	tick := 20 * time.Millisecond
	if previous.changeTime%1e9 == 0 {
		// This filesystem seems to keep only whole seconds.
		tick = 2 * time.Second
	}
	wasSettled := previous.changeTime != 0 && previous.changeTime < s.PreviousAt.Add(-tick).UnixNano()
	return wasSettled && previous.changeTime == now.changeTime && previous.inode == now.inode &&
		previous.Size == now.Size && previous.Modified == now.Modified
}
