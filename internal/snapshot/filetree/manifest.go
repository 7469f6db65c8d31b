// Package filetree saves a folder exactly, and puts it back. Each distinct content is stored once.
package filetree

import (
	"io/fs"
	"slices"
	"strings"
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
	// HardLinkTo is the first path of this file, if it has several hard links in the folder.
	HardLinkTo string
	// attributes is read only for files and folders.
	attributes attributes
	// generated is the content of a file that a restore makes up, and that is therefore not among the objects.
	generated string

	// changeTime and inode show that a file is unchanged without reading it, since no program can set them back.
	changeTime, inode int64
	// device and links find hard links, and are not stored.
	device, links int64
}

// Manifest lists a folder's entries, each folder before what it holds. It is empty for a folder that does not exist.
type Manifest []Entry

func (e *Entry) kind() fs.FileMode { return e.Mode.Type() }

// Special reports whether the entry is a socket or a device, which no copy can bring back.
func (e *Entry) Special() bool {
	return e.kind()&^(fs.ModeDir|fs.ModeSymlink|fs.ModeNamedPipe) != 0
}

// sameState reports whether two entries have the same mode, owner, content, links and attributes.
// Times count only for files.
func (e *Entry) sameState(other *Entry) bool {
	return e.Mode == other.Mode && e.Owner == other.Owner && e.Group == other.Group &&
		e.Content == other.Content && e.HardLinkTo == other.HardLinkTo && !e.attributes.differsFrom(other.attributes) &&
		(!e.Mode.IsRegular() || e.Modified == other.Modified)
}

func (m Manifest) byPath() map[string]*Entry {
	entries := make(map[string]*Entry, len(m))
	for i := range m {
		entries[m[i].Path] = &m[i]
	}
	return entries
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
