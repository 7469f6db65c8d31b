package snapshot

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"egg-checkpoint/gitinfo"
	"egg-checkpoint/internal/base/disk"
	"egg-checkpoint/internal/snapshot/filetree"
)

// gitDir is the folder in which git keeps a linked worktree's or a submodule's state, outside the worktree itself.
type gitDir struct {
	Path     string `json:"path"`
	Manifest string `json:"manifest"`
	// Branches has the commit of a linked worktree's branch, which is not in Path but among the refs that all worktrees share.
	// A snapshot that is taken before a rollback also has the branches that the rollback moves.
	Branches map[string]string `json:"branches,omitempty"`
}

// askGit returns what git prints, or "" if it fails.
func askGit(ctx context.Context, args ...string) string {
	line, err := gitinfo.Git{}.Line(ctx, gitinfo.Call{Args: args})
	if err != nil {
		return ""
	}
	return line
}

// readText returns the text of one of git's files, or "". A pipe or a device in its place is not opened.
func readText(parts ...string) string {
	path := filepath.Join(parts...)
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	content, _ := os.ReadFile(path)
	return strings.TrimSpace(string(content))
}

// resolve follows a path that git has stored, which may be relative to dir.
func resolve(dir, stored string) string {
	if stored == "" {
		return ""
	} else if !filepath.IsAbs(stored) {
		stored = filepath.Join(dir, stored)
	}
	resolved, err := filepath.EvalSymlinks(stored)
	if err != nil {
		return filepath.Clean(stored)
	}
	return resolved
}

// worktree returns the worktree that the git folder names as its own, or "".
func (g *gitDir) worktree(ctx context.Context) string {
	if link := readText(g.Path, "gitdir"); link != "" {
		return resolve(g.Path, filepath.Dir(link))
	}
	return resolve(g.Path, askGit(ctx, "config", "--file", filepath.Join(g.Path, "config"), "core.worktree"))
}

// repository returns the git folder that a linked worktree shares with the others.
func (g *gitDir) repository() string { return filepath.Dir(filepath.Dir(g.Path)) }

// checkedOut returns the worktree's branch, or "".
func (g *gitDir) checkedOut(ctx context.Context) string {
	return askGit(ctx, "--git-dir", g.Path, "symbolic-ref", "--quiet", "HEAD")
}

// commitOf returns the commit of a linked worktree's branch, or "".
func (g *gitDir) commitOf(ctx context.Context, branch string) string {
	return askGit(ctx, "--git-dir", g.repository(), "rev-parse", "--quiet", "--verify", branch)
}

// saveGitDir saves the git folder of a linked worktree or a submodule. That folder must name the target as its worktree:
// anyone who works in the target can make its .git file point anywhere.
func (m *Manager) saveGitDir(ctx context.Context, target *Target, record *Record) (err error) {
	g := &gitDir{Path: target.git.Path, Branches: map[string]string{}}
	if link, isLink := strings.CutPrefix(readText(target.Folder, ".git"), "gitdir: "); isLink && g.Path == "" {
		g.Path = resolve(target.Folder, link)
	}
	if g.Path == "" || disk.Within(g.Path, target.Folder) {
		return nil
	}
	if g.worktree(ctx) != target.Folder {
		record.NotCovered = append(record.NotCovered, "git's commits and index, which are kept outside the folder")
		return nil
	}
	if readText(g.Path, "commondir") != "" {
		for _, branch := range append(slices.Collect(maps.Keys(target.git.Branches)), g.checkedOut(ctx)) {
			if commit := g.commitOf(ctx, branch); commit != "" {
				g.Branches[branch] = commit
			}
		}
		branches := "the other branches"
		if len(g.Branches) == 0 {
			branches = "the branches"
		}
		record.NotCovered = append(record.NotCovered, branches+", the tags, the stash and the settings in "+g.repository())
	}
	_, g.Manifest, err = m.objects.Save(ctx, m.folder(g.Path))
	record.Git = g
	return err
}

// restorableGitDir returns a snapshot's git folder, or nil if it has none, its repository is gone, or it now serves another worktree.
func (m *Manager) restorableGitDir(ctx context.Context, record *Record) *gitDir {
	g := record.Git
	if g == nil {
		return nil
	}
	_, missing := os.Lstat(g.Path)
	_, repositoryMissing := os.Lstat(g.repository())
	if g.worktree(ctx) == string(record.Folder) || missing != nil && repositoryMissing == nil {
		return g
	}
	m.warnNotCovered([]string{g.Path + ", which is no longer this worktree's git folder"})
	return nil
}

// movedBranches returns the branches of a linked worktree that have to be moved back, each with its present commit, or "" if it is gone.
// A branch that another worktree has taken over stays where it is.
func (m *Manager) movedBranches(ctx context.Context, g *gitDir) map[string]string {
	if g == nil {
		return nil
	}
	moved := map[string]string{}
	for branch, saved := range g.Branches {
		commit := g.commitOf(ctx, branch)
		switch {
		case commit == saved:
		case commit == "" || g.owns(ctx, branch):
			moved[branch] = commit
		default:
			m.warnLeftAlone([]string{filepath.Join(g.repository(), branch)})
		}
	}
	return moved
}

// owns reports whether no other worktree has moved a branch since the snapshot, or has it checked out in this one's place.
func (g *gitDir) owns(ctx context.Context, branch string) bool {
	isCheckedOut := g.checkedOut(ctx) == branch
	worktrees := askGit(ctx, "--git-dir", g.repository(), "worktree", "list", "--porcelain")
	if !isCheckedOut && slices.Contains(strings.Split(worktrees, "\n"), "branch "+branch) {
		return false
	}
	headLog := filetree.NewHeadLog(readText(g.Path, "logs", "HEAD"))
	return headLog.Owns(readText(g.repository(), "logs", branch), g.Branches[branch], isCheckedOut)
}

// restoreBranches moves a linked worktree's branches back. It runs no hook, which the failed command may have written.
func (m *Manager) restoreBranches(ctx context.Context, g *gitDir) error {
	for branch, commit := range m.movedBranches(ctx, g) {
		// With the present commit as its last argument, git refuses if the branch has just moved again.
		_, err := gitinfo.Git{}.Output(ctx, gitinfo.Call{
			Args:   []string{"--git-dir", g.repository(), "update-ref", "-m", filetree.ReflogMessage, branch, g.Branches[branch], commit},
			Config: []gitinfo.Setting{{Key: "core.hooksPath", Value: os.DevNull}},
		})
		if err != nil {
			return err
		}
	}
	return nil
}
