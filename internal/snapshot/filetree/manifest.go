// Package filetree saves a folder exactly, and puts it back. Each distinct content is stored once.
package filetree

import (
	"crypto/sha256"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"egg-checkpoint/internal/cache/pagefile"
)

// Entry is one thing in a folder. The folder itself has the path ".".
type Entry struct {
	// Path has forward slashes, and need not be valid UTF-8.
	Path         string
	Mode         fs.FileMode
	Size         int64
	Modified     int64
	Owner, Group int
	// Content is a file's SHA-256, or a link's target.
	Content string
	// SameAs is the first path of this file, if it has several hard links in the folder.
	SameAs string

	// These tell that a file is unchanged without reading it: no program can set them back.
	changed, inode, device int64
	links                  int64
}

// Manifest lists a folder's entries, each folder before what it holds. It is empty for a folder that does not exist.
type Manifest []Entry

func (e *Entry) kind() fs.FileMode { return e.Mode.Type() }

// Special reports whether the entry is a socket or a device, which no copy can bring back.
func (e *Entry) Special() bool {
	return e.kind()&^(fs.ModeDir|fs.ModeSymlink|fs.ModeNamedPipe) != 0
}

// sameState ignores a folder's time, which follows from its content.
func (e *Entry) sameState(other *Entry) bool {
	return e.Mode == other.Mode && e.Owner == other.Owner && e.Group == other.Group && e.Content == other.Content && e.SameAs == other.SameAs &&
		(!e.Mode.IsRegular() || e.Modified == other.Modified)
}

func (m Manifest) byPath() map[string]*Entry {
	entries := make(map[string]*Entry, len(m))
	for i := range m {
		entries[m[i].Path] = &m[i]
	}
	return entries
}

// manifestVersion is part of a snapshot's format: what is written under it must always be read.
const manifestVersion = 1

func (m Manifest) encode() []byte {
	e := make(pagefile.Encoder, 0, 100*len(m))
	e.Count(manifestVersion)
	for i := range m {
		entry := &m[i]
		e.String(entry.Path)
		e.String(entry.Content)
		e.String(entry.SameAs)
		for _, number := range [...]int64{int64(entry.Mode), entry.Size, entry.Modified, int64(entry.Owner), int64(entry.Group), entry.changed, entry.inode} {
			e.Int(number)
		}
	}
	return e
}

var errManifest = errors.New("its list of files is damaged, or from a later version")

func decodeManifest(data []byte) (Manifest, error) {
	d, m := pagefile.Decode(data), make(Manifest, 0, len(data)/80)
	if d.Count() != manifestVersion {
		return nil, errManifest
	}
	for d.More() {
		m = append(m, Entry{
			Path: d.String(), Content: d.String(), SameAs: d.String(), Mode: fs.FileMode(d.Int()), Size: d.Int(), Modified: d.Int(),
			Owner: int(d.Int()), Group: int(d.Int()), changed: d.Int(), inode: d.Int(),
		})
		if entry := &m[len(m)-1]; entry.Mode.IsRegular() && len(entry.Content) != sha256.Size {
			return nil, errManifest
		}
	}
	if d.Err() != nil {
		return nil, errManifest
	}
	return m, nil
}

// Kinds of Change.
const (
	Added    = "added"
	Modified = "modified"
	Deleted  = "deleted"
)

// Change is how one path differs.
type Change struct {
	Kind string `json:"change"`
	Path string `json:"path"`
}

// Diff lists what happened between two states, by path.
func Diff(before, after Manifest) (changes []Change) {
	earlier := before.byPath()
	for i := range after {
		if old := earlier[after[i].Path]; old == nil {
			changes = append(changes, Change{Added, after[i].Path})
		} else if !old.sameState(&after[i]) {
			changes = append(changes, Change{Modified, after[i].Path})
		}
		delete(earlier, after[i].Path)
	}
	for path := range earlier {
		changes = append(changes, Change{Deleted, path})
	}
	slices.SortFunc(changes, func(a, b Change) int { return strings.Compare(a.Path, b.Path) })
	return changes
}
