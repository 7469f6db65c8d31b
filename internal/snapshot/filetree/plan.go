package filetree

import (
	"context"
	"crypto/sha256"
	"io"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"time"
)

// Plan is what a restore has to do. Neither of its manifests has the paths that the restore must leave alone.
type Plan struct {
	present, wanted Manifest
	// LeftAlone names what has changed since the snapshot and stays so, because it may be the work of another git worktree.
	LeftAlone []string
}

// Changes lists what has happened since the snapshot, of the things that a restore takes back.
func (p *Plan) Changes() []Change { return Diff(p.wanted, p.present) }

// Plan compares a folder with its saved state.
func (o Objects) Plan(ctx context.Context, folder Folder, saved Manifest) (*Plan, error) {
	present, err := Scan(ctx, folder)
	if err != nil || len(present) == 0 {
		return &Plan{wanted: saved}, err
	}
	p := &planner{folder: folder.Path, untouched: map[string]bool{}, leftAlone: map[string]bool{}}
	p.saved = newTree(saved, o.copyOut)
	p.present = newTree(present, folder.copyOut)
	p.spareOtherWorktrees()
	if p.saved.err != nil {
		return nil, p.saved.err
	}
	plan := p.plan()
	plan.wanted = withHeadLogsLast(plan.wanted)
	return plan, nil
}

// copyOut writes the present content of one of the folder's files.
func (f Folder) copyOut(entry *Entry, to io.Writer) error {
	root, err := os.OpenRoot(f.Path)
	if err != nil {
		return err
	}
	defer root.Close()
	file, err := root.OpenFile(entry.Path, os.O_RDONLY|nonBlocking, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.Copy(to, file)
	return err
}

// tree is a manifest whose entries can be looked up, and whose files can be read.
type tree struct {
	entries Manifest
	index   map[string]int
	copyOut func(*Entry, io.Writer) error
	// err is set once a file could not be read.
	err error
}

func newTree(m Manifest, copyOut func(*Entry, io.Writer) error) *tree {
	t := &tree{entries: m, index: make(map[string]int, len(m)), copyOut: copyOut}
	for i := range m {
		t.index[m[i].Path] = i
	}
	return t
}

func (t *tree) entry(path string) *Entry {
	if i, found := t.index[path]; found {
		return &t.entries[i]
	}
	return nil
}

func (t *tree) hasFolder(path string) bool { return t.entry(path) != nil && t.entry(path).Mode.IsDir() }

func (t *tree) hasFile(path string) bool {
	return t.entry(path) != nil && t.entry(path).Mode.IsRegular()
}

// under returns the entry at a path, and all that lies below it.
func (t *tree) under(path string) Manifest {
	start, found := t.index[path]
	if !found {
		return nil
	}
	end, prefix := start+1, strings.TrimPrefix(path+"/", "./")
	for end < len(t.entries) && strings.HasPrefix(t.entries[end].Path, prefix) {
		end++
	}
	return t.entries[start:end]
}

// text returns a file's content without its last line end, or "" if there is no such file.
func (t *tree) text(path string) string {
	if !t.hasFile(path) {
		return ""
	}
	var content strings.Builder
	if err := t.copyOut(t.entry(path), &content); err != nil {
		t.err = err
	}
	return strings.TrimRight(content.String(), "\r\n")
}

// planner collects the ways in which a restore departs from the saved state.
type planner struct {
	folder         string
	saved, present *tree
	// untouched has the paths that are neither created, changed nor removed.
	untouched map[string]bool
	// generated has files with new content, which take the place of the saved ones, and the folders that they need.
	generated Manifest
	leftAlone map[string]bool
}

// isSame reports whether a path has the content that it had, or is missing from both trees.
func (p *planner) isSame(path string) bool {
	saved, present := p.saved.entry(path), p.present.entry(path)
	if saved == nil || present == nil {
		return saved == present
	}
	return saved.Mode == present.Mode && saved.Content == present.Content
}

// leaveWhole leaves a folder and all below it as they are, and reports whether any of that has changed.
func (p *planner) leaveWhole(dir string) (changed bool) {
	for _, entry := range slices.Concat(p.saved.under(dir), p.present.under(dir)) {
		p.untouched[entry.Path] = true
		changed = changed || !p.isSame(entry.Path)
	}
	return changed
}

// removeNothing lets a restore bring back or repair what a folder held, and keeps whatever has been added to it.
func (p *planner) removeNothing(dir string) {
	for _, entry := range p.present.under(dir) {
		isAdded := p.saved.entry(entry.Path) == nil && !isPartial(entry.Path)
		if isAdded || p.isSame(entry.Path) {
			p.untouched[entry.Path] = true
		}
	}
}

// generate makes the restore write a line of text to a file. The file, and any folder that it needs, is modelled on the folder like.
func (p *planner) generate(file, line string, like *Entry) {
	model := Entry{Mode: like.Mode, Owner: like.Owner, Group: like.Group, Modified: time.Now().UnixNano()}
	var created Manifest
	for dir := path.Dir(file); !p.saved.hasFolder(dir) && !p.untouched[dir]; dir = path.Dir(dir) {
		model.Path = dir
		created = slices.Insert(created, 0, model)
	}
	hash := sha256.Sum256([]byte(line + "\n"))
	model.Path, model.Mode = file, like.Mode&0o666
	model.generated, model.Content = line+"\n", string(hash[:])
	p.generated = append(append(p.generated, created...), model)
	delete(p.untouched, file)
}

func (p *planner) plan() *Plan {
	if len(p.untouched) == 0 && len(p.generated) == 0 {
		return &Plan{present: p.present.entries, wanted: p.saved.entries}
	}
	// A folder that is newer than the snapshot has to stay if anything in it does.
	for _, entry := range slices.Backward(p.present.entries) {
		if dir := path.Dir(entry.Path); p.untouched[entry.Path] && dir != "." && !p.saved.hasFolder(dir) {
			p.untouched[dir] = true
		}
	}
	generated := p.generated.byPath()
	wanted := p.saved.entries.without(func(path string) bool { return p.untouched[path] || generated[path] != nil })
	for i := range p.generated {
		// Two files may each have asked for the same folder.
		if entry := p.generated[i]; generated[entry.Path] != nil && !p.untouched[entry.Path] {
			wanted = append(wanted, entry)
			delete(generated, entry.Path)
		}
	}
	present := p.present.entries.without(func(path string) bool { return p.untouched[path] })
	return &Plan{present: present, wanted: wanted, LeftAlone: slices.Sorted(maps.Keys(p.leftAlone))}
}

// without returns a manifest less some paths. Where the first of several hard links goes, the next takes its place.
func (m Manifest) without(isDropped func(path string) bool) Manifest {
	rest, successors := make(Manifest, 0, len(m)), map[string]string{}
	for _, entry := range m {
		if isDropped(entry.Path) {
			continue
		}
		if first := entry.HardLinkTo; first != "" && isDropped(first) {
			entry.HardLinkTo = successors[first]
			if entry.HardLinkTo == "" {
				successors[first] = entry.Path
			}
		}
		rest = append(rest, entry)
	}
	return rest
}
