package filetree

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"
)

const stashRef = "refs/stash"

// refs is a repository's refs in one tree. A ref's own file counts before its line in packed-refs.
type refs struct {
	packed map[string]string
	values map[string]string
	// folders has each name that is the start of a longer one, as refs/heads/a is of refs/heads/a/b.
	folders map[string]bool
}

func (r *repository) readRefs(t *tree) refs {
	all := refs{packed: map[string]string{}, folders: map[string]bool{}}
	for line := range strings.SplitSeq(t.text(r.path("packed-refs")), "\n") {
		if value, name, _ := strings.Cut(line, " "); strings.HasPrefix(name, "refs/") {
			all.packed[name] = value
		}
	}
	all.values = maps.Clone(all.packed)
	for _, entry := range t.under(r.path("refs")) {
		if entry.Mode.IsRegular() {
			all.values[strings.TrimPrefix(entry.Path, r.dir+"/")] = t.text(entry.Path)
		}
	}
	for name := range all.values {
		for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
			all.folders[dir] = true
		}
	}
	return all
}

// blocks reports whether another ref's name is in the way of this one.
func (all refs) blocks(name string) bool { return all.folders[name] || all.hasRefAbove(name) }

func (all refs) hasRefAbove(name string) bool {
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		if _, found := all.values[dir]; found {
			return true
		}
	}
	return false
}

// spareRefs rolls back only the refs of the worktrees that are restored, and brings back those that were deleted.
func (r *repository) spareRefs() {
	saved, present := r.readRefs(r.saved), r.readRefs(r.present)
	own := r.ownBranches(saved)
	isRestored := func(name string) bool {
		_, exists := present.values[name]
		switch {
		case own[strings.TrimSuffix(name, ".lock")] || isPerWorktree(name) || isPartial(name):
			return !present.blocks(name)
		case exists || present.blocks(name):
			return false
		}
		_, existed := saved.values[name]
		return existed
	}
	for _, prefix := range []string{"", "logs/"} {
		dir := r.path(prefix + "refs")
		for _, entry := range slices.Concat(r.saved.under(dir), r.present.under(dir)) {
			name := "refs" + strings.TrimPrefix(entry.Path, dir)
			isMissingFolder := entry.Mode.IsDir() && r.present.entry(entry.Path) == nil && !present.hasRefAbove(name)
			if !isRestored(name) && !isMissingFolder {
				r.untouched[entry.Path] = true
			}
		}
	}
	for name, value := range present.values {
		if value != saved.values[name] && !isRestored(name) {
			r.leftAlone[r.path(name)] = true
		}
	}
	for name, value := range saved.packed {
		if isRestored(name) && !r.saved.hasFile(r.path(name)) {
			r.restorePacked(name, value, present)
		}
	}
	r.restoreStashEntries()
}

func isPerWorktree(ref string) bool {
	return slices.ContainsFunc([]string{"refs/bisect/", "refs/worktree/", "refs/rewritten/"},
		func(prefix string) bool { return strings.HasPrefix(ref, prefix) })
}

// restorePacked restores a ref that was saved only in packed-refs, which is shared and so stays as it is.
func (r *repository) restorePacked(name, value string, present refs) {
	switch {
	case present.packed[name] == value || !r.present.hasFile(r.path("packed-refs")):
	case present.values[name] == value:
		r.untouched[r.path(name)] = true
	default:
		r.generate(r.path(name), value, r.saved.entry(r.path("refs")))
	}
}

// ownBranches returns the branches that can be rolled back without taking anything from another worktree.
func (r *repository) ownBranches(saved refs) map[string]bool {
	head := func(t *tree, admin string) string {
		return strings.TrimPrefix(t.text(path.Join(admin, "HEAD")), "ref: ")
	}
	own := map[string]bool{}
	for _, admin := range r.own {
		branch := head(r.saved, admin)
		isCheckedOut := head(r.present, admin) == branch
		own[branch] = r.ownLog.Owns(r.present.text(r.path("logs/"+branch)), saved.values[branch], isCheckedOut)
	}
	// A branch loses nothing if the snapshot has its whole history and more, as when a rollback is undone.
	for _, entry := range r.present.under(r.path("logs/refs/heads")) {
		hasChanged := entry.Mode.IsRegular() && !r.isSame(entry.Path)
		if hasChanged && strings.HasPrefix(r.saved.text(entry.Path), r.present.text(entry.Path)+"\n") {
			own[strings.TrimPrefix(entry.Path, r.path("logs")+"/")] = true
		}
	}
	for _, admin := range r.others {
		delete(own, head(r.present, admin))
	}
	return own
}

// restoreStashEntries brings back the entries that have left the stash, and keeps the later ones on top of them.
// The stash is the reflog of one ref: each line is the commit before, the entry's commit, and a description.
func (r *repository) restoreStashEntries() {
	log := r.path("logs/" + stashRef)
	if !r.present.hasFile(log) || !r.saved.hasFile(log) {
		return
	}
	present := r.present.text(log)
	var lines []string
	var top string
	seen, isAnyLost := map[string]bool{}, false
	for line := range strings.SplitSeq(r.saved.text(log)+"\n"+present, "\n") {
		fields := strings.SplitN(line, " ", 3)
		if len(fields) < 3 || seen[fields[1]] {
			continue
		}
		commit := fields[1]
		fields[0] = cmp.Or(top, strings.Repeat("0", len(commit)))
		lines = append(lines, strings.Join(fields, " "))
		top, seen[commit] = commit, true
		isAnyLost = isAnyLost || !strings.Contains(present, commit)
	}
	if isAnyLost {
		like := r.saved.entry(r.path("refs"))
		r.generate(log, strings.Join(lines, "\n"), like)
		r.generate(r.path(stashRef), top, like)
		if len(lines) == strings.Count(r.saved.text(log), "\n")+1 {
			delete(r.leftAlone, r.path(stashRef))
		}
	}
}
