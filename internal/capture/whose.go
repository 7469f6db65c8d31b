package capture

import (
	"cmp"
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/gitinfo"
	"egg-checkpoint/internal/base/disk"
	"egg-checkpoint/internal/session"
	"egg-checkpoint/internal/text"
)

// owner says whose a session is. The zero value says that nothing tells.
type owner struct {
	// isHere is true of the repository that is being captured, and isElsewhere of a session that is known not to be its.
	isHere, isElsewhere bool
	// repo is the other repository's owner/name, if that is known.
	repo string
}

var here = owner{isHere: true}

func elsewhere(other Repository) owner { return owner{isElsewhere: true, repo: other.label()} }

// whose decides whose a session is, for every way in which one can reach a store.
// recorded is the repository that was at the session's folder when it was last seen, if it has been.
func (r *Recorder) whose(ctx context.Context, s *Session, recorded Repository, j job) owner {
	own, folder := j.checkout, s.homeFolder()
	top, inCheckout := gitinfo.TopFolder(folder)
	isOnDisk := filepath.IsAbs(folder) && exists(folder)
	switch {
	case recorded != (Repository{}) && own.is(recorded):
		return here
	case recorded != (Repository{}) && own.exists() && !s.cameToWorkIn(own) && (own.holds(folder) || !isOnDisk):
		return elsewhere(recorded)
	case isOnDisk && inCheckout && top != own.top:
		return whoseInOtherCheckout(s, r.checkoutAt(ctx, top), recorded, j)
	case own.holds(folder):
		return whoseAtOwnPath(s, own)
	case own.is(s.Repository) || own.hasAnyOf(s.commits) || s.editedIn(own):
		return here
	case s.Repository.Path != "" || isOnDisk && !isAboveSandboxCheckouts(folder):
		return elsewhere(s.Repository)
	}
	return whoseByLooks(s, folder, own, j.repo)
}

// whoseInOtherCheckout judges a session that started in another checkout on this machine.
func whoseInOtherCheckout(s *Session, theirs *checkout, recorded Repository, j job) owner {
	// A sandbox's agent may work above its checkouts, and then only the pipeline names the repository.
	isSame := j.checkout.isCloneOf(theirs) || !j.checkout.exists() && j.repo != "" && theirs.repository().label() == j.repo
	switch {
	case j.checkout.exists() && !isSame && s.cameToWorkIn(j.checkout):
		return here
	case recorded != (Repository{}) && !theirs.is(recorded):
		return elsewhere(recorded)
	case !isSame:
		return elsewhere(theirs.repository())
	}
	return whoseAtOwnPath(s, theirs)
}

// whoseAtOwnPath judges a session that ran where the repository is now. Before that clone was made, another may have been there.
func whoseAtOwnPath(s *Session, own *checkout) owner {
	switch made := own.made(); {
	case !own.exists() || made != 0 && s.first > made:
		return here
	case s.Repository.Path != "" && !own.is(s.Repository) && !own.hasAnyOf(s.commits):
		return elsewhere(s.Repository)
	case s.written <= made && s.Repository.Path == "" && s.filesIn(own).areStrange() && !own.hasAnyOf(s.commits):
		return elsewhere(Repository{})
	}
	return here
}

// whoseByLooks judges a session whose folder is not on this machine, and which names no origin or commit.
func whoseByLooks(s *Session, folder string, own *checkout, repo string) owner {
	isOwnName := func(name string) bool {
		return repo != "" && strings.EqualFold(name, path.Base(repo)) || name == filepath.Base(own.top)
	}
	switch {
	case folder == "":
		return owner{}
	case isAboveSandboxCheckouts(folder):
		return here
	case checkpoint.InSandboxRoot(folder):
		// A sandbox names each checkout after its repository.
		inside := checkpoint.RelativePath(folder + "/")
		isOwn := isOwnName(path.Base(strings.TrimSuffix(folder+"/", inside)))
		return owner{isHere: isOwn, isElsewhere: !isOwn}
	}
	files := s.filesIn(own)
	if files.areFamiliar() {
		return here
	}
	for top := folder; top != path.Dir(top) && top != homeAround(top) && !files.areStrange(); top = path.Dir(top) {
		below := folder[len(top):]
		if isOwnName(path.Base(top)) && (strings.Contains(below, "worktrees/") || exists(filepath.Join(own.top, below))) {
			return here
		}
	}
	return owner{}
}

// admit returns the repository to label a session with, or else why the job's store does not get it.
func (r *Recorder) admit(ctx context.Context, s *Session, extent Extent, j job) (repo, whyNot string, err error) {
	var recorded Repository
	record := r.ownerOf(extent.Path)
	if record.Started == s.first {
		recorded = record.Repository
	} else if extent.Repository != recorded && !j.checkout.is(extent.Repository) {
		recorded = extent.Repository
	}
	found := r.whose(ctx, s, recorded, j)
	isOwn := found.isHere || !found.isElsewhere && (j.isLocal || s.Folder == "" && slices.Contains(j.named, extent.Path))
	const how = "; to store it anyway, give `capture` its path and --store"
	switch {
	case isOwn && j.isTeams && j.repo == "" && !j.checkout.exists() && exists(j.checkout.top):
		return "", "it is a session of no repository" + how, nil
	case isOwn && j.box != "" && record.Started != s.first:
		return j.repo, "", r.keepOwner(extent.Path, s, j.checkout)
	case isOwn:
		return j.repo, "", nil
	case j.takesAll:
		return found.repo, "", nil
	case found.repo != "" && !strings.EqualFold(found.repo, j.repo):
		return "", "it is a session of " + s.label(found.repo) + how, nil
	case found.isElsewhere:
		return "", "it is a session of another repository, or of none" + how, nil
	}
	return "", "nothing shows that it is a session of this repository" + how, nil
}

func exists(file string) bool {
	_, err := os.Stat(file)
	return err == nil
}

// isAboveSandboxCheckouts reports whether a folder is the one in which a sandbox keeps its checkouts, and may start its agent.
func isAboveSandboxCheckouts(folder string) bool {
	named := session.CleanPath(os.Getenv("EGG_REPO_PATH"))
	return slices.Contains(checkpoint.SandboxRoots(), folder) || folder == named && session.IsAbsPath(named) && !gitinfo.HasGitEntry(named)
}

// homeFolder is the folder that tells whose a session is: where it started, or else the first checkout of its sandbox that it used.
func (s *Session) homeFolder() string {
	if s.Folder == "" {
		return ""
	}
	start := session.CleanPath(s.Folder)
	if !isAboveSandboxCheckouts(start) {
		return start
	}
	for _, used := range slices.Concat(s.touched("edit", "write", "create"), s.folders, s.touched("read")) {
		if inside, found := strings.CutPrefix(session.CleanPath(used), start+"/"); found {
			name, _, _ := strings.Cut(inside, "/")
			return path.Join(start, name)
		}
	}
	return start
}

// holds reports whether a path, which need not exist, is in one of the checkout's worktrees, and not in a repository inside it.
func (c *checkout) holds(file string) bool {
	if !filepath.IsAbs(file) {
		return false
	}
	top, inCheckout := gitinfo.TopFolder(file)
	within := func(worktree string) bool {
		isNested := inCheckout && disk.Within(top, worktree)
		return top == worktree || disk.Within(file, worktree) && !isNested
	}
	return within(c.top) || slices.ContainsFunc(c.worktrees(), within)
}

// isCloneOf reports whether another checkout on this machine is a worktree, a clone or a fork of the same repository.
// A shared commit alone is not enough, since unrelated projects start from the same template.
func (c *checkout) isCloneOf(other *checkout) bool {
	if c.commonDir() != "" && c.commonDir() == other.commonDir() {
		return true
	}
	theirs := other.repository()
	name := path.Base(cmp.Or(theirs.Path, filepath.ToSlash(other.top)))
	isNamesake := strings.EqualFold(name, path.Base(c.repository().Path)) || name == filepath.Base(c.top)
	return c.hasOrigin(theirs) || isNamesake && (c.hasCommit(theirs.Commit) || other.hasCommit(c.repository().Commit))
}

// newCommit matches what `git commit` prints of the commit that it made.
var newCommit = text.LazyRegexp(`^\[(?:detached HEAD|[^ \]]+) (?:\(root-commit\) )?([0-9a-f]{7,64})\] `)

// noteCommits remembers the commits that a command's output says were made.
func (s *Session) noteCommits(output string) {
	for line := range strings.Lines(output) {
		if line[0] != '[' {
			continue
		}
		if notice := newCommit().FindStringSubmatch(line); notice != nil {
			s.commits = append(s.commits, strings.Clone(notice[1]))
		}
	}
}

// hasAnyOf tries only the last few commits, which are the least likely to have been amended.
func (c *checkout) hasAnyOf(commits []string) bool {
	const mostTried = 3
	return slices.ContainsFunc(commits[max(len(commits)-mostTried, 0):], c.hasCommit)
}

// touched returns the whole paths of the files on which one of the operations succeeded, each once.
func (s *Session) touched(operations ...string) (files []string) {
	seen := map[string]bool{}
	for i, call := range s.toolCalls {
		for _, file := range s.files[i] {
			whole := wholePath(s.Folder, file.Path)
			if slices.Contains(operations, file.Operation) && !call.Failed() && !seen[whole] {
				files, seen[whole] = append(files, whole), true
			}
		}
	}
	return files
}

func (s *Session) editedIn(own *checkout) bool {
	return slices.ContainsFunc(s.touched("edit", "write", "create", "delete"), own.holds)
}

// cameToWorkIn reports whether a session that started in another repository went on in this one, or edited it from around it.
func (s *Session) cameToWorkIn(own *checkout) bool {
	if s.Folder == "" || own.holds(s.Folder) {
		return false
	}
	if start, _ := gitinfo.TopFolder(s.Folder); disk.Within(own.top, start) {
		return s.editedIn(own)
	}
	return slices.ContainsFunc(s.folders, own.holds) && (s.editedIn(own) || own.hasAnyOf(s.commits))
}

// likeness compares the files that a session found in its folder with those of a checkout.
type likeness struct {
	// known counts the files that the checkout has too, and depth the folders in their paths.
	files, known, depth int
	// tracked is the number of the checkout's files.
	tracked int
}

func (s *Session) filesIn(own *checkout) (l likeness) {
	written := map[string]bool{}
	for _, file := range s.touched("write", "create") {
		written[file] = true
	}
	for _, file := range s.touched("read", "edit") {
		inside, isInside := strings.CutPrefix(file, session.CleanPath(s.Folder)+"/")
		if !isInside || written[file] {
			continue
		}
		l.files, l.tracked = l.files+1, len(own.tracked())
		if name := trackedEnd(file, own.tracks); name != "" {
			l.known, l.depth = l.known+1, l.depth+strings.Count(name, "/")
		} else if exists(filepath.Join(own.top, inside)) {
			l.known++
		}
	}
	return l
}

// trackedEnd returns the longest end of a path that names a tracked file, or "".
func trackedEnd(file string, tracks func(name string) bool) string {
	for at := range len(file) {
		if file[at] == '/' && tracks(file[at+1:]) {
			return file[at+1:]
		}
	}
	return ""
}

// areFamiliar asks for deep paths, since any two projects share a README.md or a src/index.ts.
func (l likeness) areFamiliar() bool { return l.known*3 >= l.files*2 && l.depth >= l.known+5 }

// areStrange says nothing of a few files, or of a checkout that has hardly any.
func (l likeness) areStrange() bool { return l.files >= 3 && l.tracked >= 10 && l.known == 0 }
