package filetree

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"egg-checkpoint/internal/base/disk"
)

// A git repository's worktrees share its objects and refs, so rolling one back must spare what the others have done there.
// This goes by git's files, as gitrepository-layout(5) describes them. Git itself cannot be asked about a saved state,
// nor about a repository that a failed command has damaged.

// spareOtherWorktrees leaves alone the worktrees that lie inside a checkout, and what any other worktree may have put in a repository.
func (p *planner) spareOtherWorktrees() {
	isCheckout := p.saved.isCheckout() || p.present.isCheckout()
	for i := range p.present.entries {
		entry := &p.present.entries[i]
		if !entry.Mode.IsDir() || p.untouched[entry.Path] {
			continue
		}
		switch {
		case isCheckout && entry.Path != "." && p.present.isLinkedWorktree(entry.Path):
			if p.leaveWhole(entry.Path) {
				p.leftAlone["the worktree "+entry.Path] = true
			}
		case p.present.isGitDir(entry.Path) || p.saved.isGitDir(entry.Path):
			p.spareInRepository(entry.Path, isCheckout)
		}
	}
}

// isCheckout reports whether the tree is one worktree, as against a folder that merely holds some.
func (t *tree) isCheckout() bool {
	return t.hasFile(".git/index") || t.isLinkedWorktree(".") || t.isSubmodule()
}

func (t *tree) isSubmodule() bool { return strings.Contains(t.text(".git"), "/modules/") }

func (t *tree) isLinkedWorktree(dir string) bool {
	parent := path.Dir(t.text(path.Join(dir, ".git")))
	return strings.HasSuffix(parent, "/worktrees") && !strings.HasSuffix(parent, "/modules/worktrees")
}

func (t *tree) isGitDir(dir string) bool {
	return t.hasFile(path.Join(dir, "HEAD")) && t.hasFolder(path.Join(dir, "objects")) && t.hasFolder(path.Join(dir, "refs"))
}

// adminFolders lists the folders in which a repository keeps the HEAD and the index of each of its linked worktrees.
func (t *tree) adminFolders(gitDir string) (folders []string) {
	parent := path.Join(gitDir, "worktrees")
	for _, entry := range t.under(parent) {
		if entry.Mode.IsDir() && path.Dir(entry.Path) == parent {
			folders = append(folders, entry.Path)
		}
	}
	return folders
}

// repository is a git folder inside the folder that is restored.
type repository struct {
	*planner
	dir string
	// own has the folder with the HEAD of each worktree that is restored, and others that of each one that is not.
	own, others []string
	ownLog      HeadLog
}

func (p *planner) spareInRepository(dir string, isCheckout bool) {
	r := &repository{planner: p, dir: dir, own: []string{dir}}
	adminFolders := slices.Concat(p.present.adminFolders(dir), p.saved.adminFolders(dir))
	for _, admin := range slices.Compact(slices.Sorted(slices.Values(adminFolders))) {
		if !isCheckout && p.holdsWorktree(admin) {
			r.own = append(r.own, admin)
		} else {
			r.others = append(r.others, admin)
		}
	}
	var logs []string
	for _, admin := range r.own {
		logs = append(logs, p.present.text(path.Join(admin, "logs/HEAD")))
	}
	r.ownLog = NewHeadLog(strings.Join(logs, "\n"))
	switch {
	case !p.saved.isGitDir(dir):
		if len(r.others) > 0 && dir != "." {
			p.leaveWhole(dir)
			p.leftAlone["the repository "+dir] = true
		}
	case len(r.others) > 0 || r.hasCommitsFromElsewhere():
		r.noticeNewPackedRefs()
		r.spareSharedFiles()
		r.spareRefs()
	}
}

// holdsWorktree reports whether the linked worktree of an admin folder lies inside the folder that is restored.
func (p *planner) holdsWorktree(admin string) bool {
	place := p.present.text(admin + "/gitdir")
	if place == "" {
		place = p.saved.text(admin + "/gitdir")
	}
	if !filepath.IsAbs(place) {
		place = filepath.Join(p.folder, admin, place)
	}
	return disk.Within(place, p.folder)
}

func (r *repository) path(name string) string { return path.Join(r.dir, name) }

// hasCommitsFromElsewhere finds the work of a worktree that was added and removed again since the snapshot.
func (r *repository) hasCommitsFromElsewhere() bool {
	for _, entry := range r.present.under(r.path("logs/refs/heads")) {
		if entry.Mode.IsDir() || r.isSame(entry.Path) {
			continue
		}
		later := strings.TrimPrefix(r.present.text(entry.Path), r.saved.text(entry.Path))
		if slices.ContainsFunc(strings.Split(later, "\n"), r.ownLog.lacksCommit) {
			return true
		}
	}
	return false
}

// noticeNewPackedRefs adds packed-refs to the present tree if git has first made it during the scan.
// The scan may have missed both that file and the refs that went into it, which would then count as deleted.
func (r *repository) noticeNewPackedRefs() {
	packed := r.path("packed-refs")
	info, err := os.Lstat(filepath.Join(r.folder, packed))
	if err == nil && r.present.entry(packed) == nil {
		r.present.index[packed] = len(r.present.entries)
		r.present.entries = append(r.present.entries, newEntry(packed, info))
	}
}

// spareSharedFiles keeps the other worktrees' admin folders, and every object. One that is missing still comes back.
func (r *repository) spareSharedFiles() {
	for _, admin := range r.others {
		if r.present.hasFolder(admin) {
			r.leaveWhole(admin)
		}
	}
	for _, name := range []string{"objects", "lfs", "annex", "rr-cache"} {
		r.removeNothing(r.path(name))
	}
	// These belong to a git that runs now.
	for _, name := range []string{"packed-refs.lock", "packed-refs.new", "shallow.lock", "gc.pid"} {
		r.untouched[r.path(name)] = true
	}
	// A lock that was held during the snapshot would block git if it came back.
	for _, entry := range r.saved.under(r.dir) {
		if entry.Mode.IsRegular() && strings.HasSuffix(entry.Path, ".lock") {
			r.untouched[entry.Path] = true
		}
	}
	for _, name := range []string{"packed-refs", "shallow"} {
		if r.present.hasFile(r.path(name)) {
			r.untouched[r.path(name)] = true
		}
	}
	// This format keeps all refs in a few binary files, so no single one can be rolled back.
	if reftable := r.path("reftable"); r.present.hasFolder(reftable) && r.leaveWhole(reftable) {
		r.leftAlone["all the refs in "+reftable] = true
	}
}
