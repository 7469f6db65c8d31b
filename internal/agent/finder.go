package agent

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"egg-checkpoint/internal/agent/jsonl"
)

// Head is what the start of a file says about it.
type Head struct {
	// ID is the same in all the files of one conversation. Parent is set for a subagent's.
	ID, Parent     string
	Folder, Branch string
	Repository     Repository
}

// Peek returns the first few thousand bytes of a file's text, which must not be changed.
type Peek func() ([]byte, error)

// PeekAt reads a file at most once, however many agents look at it.
func PeekAt(file string) Peek {
	return sync.OnceValues(func() ([]byte, error) { return jsonl.Opening(file) })
}

// ErrForeign is Layout.Head's answer for a file that is not this agent's.
var ErrForeign = errors.New("it is no transcript of this agent")

// Layout says how one agent keeps its files. A root is a place that holds all the files of its sessions.
type Layout interface {
	// Roots lists the roots in the agent's own folder, and names that folder.
	Roots() (roots []string, folder string)
	RootOf(file string) string
	// Files lists the files of a root that may be transcripts.
	Files(root string) []string
	Head(file string, peek Peek) (Head, error)
	// IsTalk tells a line of the conversation from the bookkeeping that follows a session's end.
	IsTalk(line []byte) bool
}

// Family is one session's files: its own, oldest first, and its subagents'.
type Family struct {
	Head
	Own, Parts []string
}

// path names the session by the file that it writes to.
func (f *Family) path() string {
	if len(f.Own) == 0 {
		return f.Parts[0]
	}
	return f.Own[len(f.Own)-1]
}

// Finder is all of an Agent but its Name and Read.
type Finder struct {
	Layout Layout

	mutex sync.Mutex
	roots map[string]*index
}

// index is what some files' heads say.
type index struct {
	families   []*Family
	byFile     map[string]*Family
	unreadable []Transcript
	// unplaced are the files that did not give a folder.
	unplaced []string
}

func (f *Finder) indexOf(files []string) *index {
	found := &index{byFile: map[string]*Family{}}
	heads, parents := map[string]Head{}, map[string]string{}
	for _, file := range files {
		head, err := f.Layout.Head(file, PeekAt(file))
		if errors.Is(err, ErrForeign) || err == nil && head.Folder == "" && head.Parent == "" {
			found.unplaced = append(found.unplaced, file)
		}
		if err == nil {
			heads[file], parents[head.ID] = head, cmp.Or(parents[head.ID], head.Parent)
		} else if !errors.Is(err, ErrForeign) && !errors.Is(err, fs.ErrNotExist) {
			found.unreadable = append(found.unreadable, Transcript{Path: file, Unreadable: err})
		}
	}
	slices.SortStableFunc(files, func(a, b string) int { return cmp.Compare(filepath.Base(a), filepath.Base(b)) })
	byID := map[string]*Family{}
	for _, file := range files {
		head, isRead := heads[file]
		if !isRead {
			continue
		}
		id := ancestor(head.ID, parents)
		if byID[id] == nil {
			byID[id] = &Family{Head: head}
			found.families = append(found.families, byID[id])
		}
		byID[id].add(file, head, id == head.ID)
		found.byFile[file] = byID[id]
	}
	return found
}

func (f *Family) add(file string, head Head, isOwn bool) {
	if !isOwn {
		f.Parts = append(f.Parts, file)
		return
	}
	if len(f.Own) == 0 {
		f.Head = head
	}
	f.Own = append(f.Own, file)
}

// ancestor follows subagents up to the session that started the first of them.
func ancestor(id string, parents map[string]string) string {
	const deepest = 64
	for depth := 0; parents[id] != "" && depth < deepest; depth++ {
		id = parents[id]
	}
	return id
}

func (f *Finder) wholeRoot(root string) *index {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if f.roots[root] == nil {
		if f.roots == nil {
			f.roots = map[string]*index{}
		}
		f.roots[root] = f.indexOf(f.Layout.Files(root))
	}
	return f.roots[root]
}

// familyOf returns the session that a file is part of. It leaves out the files that have not been active since a time.
func (f *Finder) familyOf(file string, peek Peek, since time.Time) (*Family, error) {
	file, err := filepath.Abs(file)
	if err != nil {
		return nil, err
	}
	head, err := f.Layout.Head(file, peek)
	if err != nil {
		return nil, err
	}
	if family := f.activeIn(f.Layout.RootOf(file), since).byFile[file]; family != nil {
		return family, nil
	}
	// It was copied out under another name.
	family := &Family{Head: head}
	family.add(file, head, head.Parent == "")
	return family, nil
}

// LastWritten returns the latest time at which one of the files was changed.
func LastWritten(files ...string) (last time.Time) {
	for _, file := range files {
		info, err := os.Stat(file)
		if err == nil && info.ModTime().After(last) {
			last = info.ModTime()
		}
	}
	return last
}

// activeIn indexes a root. Given a time, it opens no older file, since a commit waits for it.
func (f *Finder) activeIn(root string, since time.Time) *index {
	if since.IsZero() {
		return f.wholeRoot(root)
	}
	return f.indexOf(slices.DeleteFunc(f.Layout.Files(root), func(file string) bool { return LastWritten(file).Before(since) }))
}

func (f *Family) transcript() Transcript {
	return Transcript{Path: f.path(), Active: LastWritten(slices.Concat(f.Own, f.Parts)...)}
}

// OfCheckout implements Agent.
func (f *Finder) OfCheckout(top string, since time.Time) (transcripts []Transcript, searched string) {
	roots, searched := f.Layout.Roots()
	for _, root := range roots {
		found := f.activeIn(root, since)
		if since.IsZero() {
			transcripts = append(transcripts, slices.Concat(found.unreadable, found.unplacedIn(top))...)
		}
		for _, family := range found.families {
			// While a subagent works, the session's own file stands still.
			exists := len(family.Own) > 0 || !since.IsZero()
			if exists && InCheckout(family.Folder, top) {
				transcripts = append(transcripts, family.transcript())
			}
		}
	}
	return transcripts, searched
}

var errUnknownStart = errors.New("it names this checkout, but does not begin in a way that this version knows")

// unplacedIn lists the files whose folder could not be read, but whose first lines hold a checkout's path.
func (i *index) unplacedIn(top string) (transcripts []Transcript) {
	for _, file := range i.unplaced {
		opening, _ := jsonl.Opening(file)
		if mentions(opening, inJSON(top)) {
			transcripts = append(transcripts, Transcript{Path: file, Active: LastWritten(file), Unreadable: errUnknownStart})
		}
	}
	return transcripts
}

// Everywhere implements Lister.
func (f *Finder) Everywhere(since time.Time) (transcripts []Transcript) {
	roots, _ := f.Layout.Roots()
	for _, root := range roots {
		for _, family := range f.activeIn(root, since).families {
			transcripts = append(transcripts, family.transcript())
		}
	}
	return transcripts
}

// Claim implements Agent. Any file of a session stands for all of it.
func (f *Finder) Claim(file string, peek Peek) (transcripts []string, isPart bool) {
	family, err := f.familyOf(file, peek, time.Time{})
	if err != nil || len(family.Own) == 0 {
		return nil, err == nil
	}
	whole, _ := filepath.Abs(file)
	if family.path() == whole {
		return []string{file}, false
	}
	// It is spelled as the file is, so that a folder gives each session under one name.
	sibling, err := filepath.Rel(filepath.Dir(whole), family.path())
	if err != nil {
		return []string{family.path()}, false
	}
	return []string{filepath.Join(filepath.Dir(file), sibling)}, false
}

// Orphans implements Agent.
func (f *Finder) Orphans() (orphans []Orphan) {
	roots, _ := f.Layout.Roots()
	for _, root := range roots {
		for _, family := range f.wholeRoot(root).families {
			_, err := os.Stat(family.Folder)
			if errors.Is(err, fs.ErrNotExist) && family.Folder != "" && len(family.Own) > 0 {
				orphans = append(orphans, Orphan{Path: family.path(), Folder: family.Folder, Branch: family.Branch, Repository: family.Repository})
			}
		}
	}
	return orphans
}

// Stamp implements Agent.
func (f *Finder) Stamp(path string) string {
	family, err := f.familyOf(path, PeekAt(path), time.Time{})
	if err != nil {
		return ""
	}
	return StampFiles(slices.Concat(family.Own, family.Parts)...)
}

// Length implements Agent.
func (*Finder) Length(path string) (int64, error) { return FileLength(path) }

// Continues implements Agent.
func (f *Finder) Continues(path string, length int64) bool {
	return jsonl.HasAfter(path, length, f.Layout.IsTalk)
}
