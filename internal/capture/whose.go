package capture

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/gitinfo"
	"egg-checkpoint/internal/agent"
	"egg-checkpoint/internal/session"
)

// owner says whose a session is. The zero value says that nothing tells.
type owner struct {
	// isHere is true of the repository that is being captured, and isElsewhere of a session that is known not to be its.
	isHere, isElsewhere bool
	// repo is the other repository's owner/name, if that is known.
	repo string
}

var here = owner{isHere: true}

func elsewhere(other agent.Repository) owner { return owner{isElsewhere: true, repo: other.Label()} }

// whose decides whose a session is, for every way in which one can reach a store.
// recorded is the repository that was at the session's folder when it was last seen, if it has been.
func (r *Recorder) whose(ctx context.Context, s *agent.Session, recorded agent.Repository, j job) owner {
	own, folder := j.checkout, homeFolder(s)
	top, inCheckout := gitinfo.TopFolder(folder)
	isOnDisk := filepath.IsAbs(folder) && exists(folder)
	switch {
	case recorded != (agent.Repository{}) && own.Is(recorded):
		return here
	case recorded != (agent.Repository{}) && own.Exists() && !s.CameToWorkIn(own) && (own.Holds(folder) || !isOnDisk):
		return elsewhere(recorded)
	case isOnDisk && inCheckout && top != own.Top:
		return whoseInOtherCheckout(s, r.checkoutAt(ctx, top), recorded, j)
	case own.Holds(folder):
		return whoseAtOwnPath(s, own)
	case own.Is(s.Repository):
		return here
	}
	likely := elsewhere(s.Repository)
	if s.Repository.Path == "" && (!isOnDisk || isAboveSandboxCheckouts(folder)) {
		likely = whoseByLooks(s, folder, own, j.repo)
	}
	// Commits come last, since looking for them takes a run of git.
	if likely.isHere || s.EditedIn(own) || own.HasAnyOf(s.Commits()) {
		return here
	}
	return likely
}

// whoseInOtherCheckout judges a session that started in another checkout on this machine.
func whoseInOtherCheckout(s *agent.Session, theirs *agent.Checkout, recorded agent.Repository, j job) owner {
	// A sandbox's agent may work above its checkouts, and then only the pipeline names the repository.
	isSame := j.checkout.IsCloneOf(theirs) || !j.checkout.Exists() && j.repo != "" && theirs.Repository().Label() == j.repo
	switch {
	case j.checkout.Exists() && !isSame && s.CameToWorkIn(j.checkout):
		return here
	case recorded != (agent.Repository{}) && !theirs.Is(recorded):
		return elsewhere(recorded)
	case !isSame:
		return elsewhere(theirs.Repository())
	}
	return whoseAtOwnPath(s, theirs)
}

// whoseAtOwnPath judges a session that ran where the repository is now. Before that clone was made, another may have been there.
func whoseAtOwnPath(s *agent.Session, own *agent.Checkout) owner {
	switch made := own.Made(); {
	case !own.Exists() || made != 0 && s.Started() > made:
		return here
	case s.Repository.Path != "" && !own.Is(s.Repository) && !own.HasAnyOf(s.Commits()):
		return elsewhere(s.Repository)
	case s.Written <= made && s.Repository.Path == "" && filesIn(s, own).areStrange() && !own.HasAnyOf(s.Commits()):
		return elsewhere(agent.Repository{})
	}
	return here
}

// whoseByLooks judges a session whose folder is not on this machine, and which names no origin or commit.
func whoseByLooks(s *agent.Session, folder string, own *agent.Checkout, repo string) owner {
	isOwnName := func(name string) bool {
		return repo != "" && strings.EqualFold(name, path.Base(repo)) || name == filepath.Base(own.Top)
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
	files := filesIn(s, own)
	if files.areFamiliar() {
		return here
	}
	for top := folder; top != path.Dir(top) && top != agent.HomeAround(top) && !files.areStrange(); top = path.Dir(top) {
		below := folder[len(top):]
		if isOwnName(path.Base(top)) && (strings.Contains(below, "worktrees/") || exists(filepath.Join(own.Top, below))) {
			return here
		}
	}
	return owner{}
}

// admit returns the repository to label a session with, or else why the job's store does not get it.
func (r *Recorder) admit(ctx context.Context, s *agent.Session, extent agent.Extent, j job) (repo, whyNot string, err error) {
	var recorded agent.Repository
	record := r.ownerOf(extent.Path)
	if record.Started == s.Started() {
		recorded = record.Repository
	} else if extent.Repository != recorded && !j.checkout.Is(extent.Repository) {
		recorded = extent.Repository
	}
	found := r.whose(ctx, s, recorded, j)
	isOwn := found.isHere || !found.isElsewhere && (j.isLocal || s.Folder == "" && slices.Contains(j.named, extent.Path))
	const how = "; to store it anyway, give `capture` its path and --store"
	switch {
	case isOwn && j.isTeams && j.repo == "" && !j.checkout.Exists() && exists(j.checkout.Top):
		return "", "it is a session of no repository" + how, nil
	case isOwn && j.box != "" && record.Started != s.Started():
		return j.repo, "", r.keepOwner(extent.Path, s, j.checkout)
	case isOwn:
		return j.repo, "", nil
	case j.takesAll:
		return found.repo, "", nil
	case found.repo != "" && !strings.EqualFold(found.repo, j.repo):
		return "", "it is a session of " + s.Label(found.repo) + how, nil
	case found.isElsewhere:
		return "", "it is a session of another repository, or of none" + how, nil
	}
	return "", "nothing shows that it is a session of this repository" + how, nil
}

// isAboveSandboxCheckouts reports whether a folder is the one in which a sandbox keeps its checkouts, and may start its agent.
func isAboveSandboxCheckouts(folder string) bool {
	named := session.CleanPath(os.Getenv("EGG_REPO_PATH"))
	return slices.Contains(checkpoint.SandboxRoots(), folder) || folder == named && session.IsAbsPath(named) && !gitinfo.HasGitEntry(named)
}

// homeFolder is the folder that tells whose a session is: where it started, or else the first checkout of its sandbox that it used.
func homeFolder(s *agent.Session) string {
	if s.Folder == "" {
		return ""
	}
	start := session.CleanPath(s.Folder)
	if !isAboveSandboxCheckouts(start) {
		return start
	}
	for _, used := range slices.Concat(s.Touched("edit", "write", "create"), s.Folders(), s.Touched("read")) {
		if inside, found := strings.CutPrefix(session.CleanPath(used), start+"/"); found {
			name, _, _ := strings.Cut(inside, "/")
			return path.Join(start, name)
		}
	}
	return start
}

// likeness compares the files that a session found in its folder with those of a checkout.
type likeness struct {
	// known counts the files that the checkout has too, and depth the folders in their paths.
	files, known, depth int
	// tracked is the number of the checkout's files.
	tracked int
}

func filesIn(s *agent.Session, own *agent.Checkout) (l likeness) {
	written := map[string]bool{}
	for _, file := range s.Touched("write", "create") {
		written[file] = true
	}
	for _, file := range s.Touched("read", "edit") {
		inside, isInside := strings.CutPrefix(file, session.CleanPath(s.Folder)+"/")
		if !isInside || written[file] {
			continue
		}
		l.files, l.tracked = l.files+1, len(own.Tracked())
		if name := own.TrackedEnd(file); name != "" {
			l.known, l.depth = l.known+1, l.depth+strings.Count(name, "/")
		} else if exists(filepath.Join(own.Top, inside)) {
			l.known++
		}
	}
	return l
}

// areFamiliar asks for deep paths, since any two projects share a README.md or a src/index.ts.
func (l likeness) areFamiliar() bool { return l.known*3 >= l.files*2 && l.depth >= l.known+5 }

// areStrange says nothing of a few files, or of a checkout that has hardly any.
func (l likeness) areStrange() bool { return l.files >= 3 && l.tracked >= 10 && l.known == 0 }

func exists(file string) bool {
	_, err := os.Stat(file)
	return err == nil
}
