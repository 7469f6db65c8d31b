package gitinfo

import (
	"context"
	"os"
	"path/filepath"
	"strings"
)

// CommonDir returns the folder that all worktrees of the checkout at top share, or "" if git does not say, as in a sandbox.
// Git is not run for an ordinary checkout, so that a hook can afford to ask.
func (g Git) CommonDir(ctx context.Context, top string) string {
	dir := filepath.Join(top, ".git")
	info, err := os.Stat(dir)
	if err == nil && !info.IsDir() {
		dir, err = g.Line(ctx, Call{Dir: top, Args: []string{"rev-parse", "--path-format=absolute", "--git-common-dir"}})
	}
	if err != nil || !filepath.IsAbs(dir) {
		return ""
	}
	dir, _ = filepath.EvalSymlinks(dir)
	return dir
}

// Worktrees returns git's list of the worktrees of the checkout at top, with those whose folders are gone. A sandbox gives none.
func (g Git) Worktrees(ctx context.Context, top string) (tops []string) {
	listed, _ := g.Line(ctx, Call{Dir: top, Args: []string{"worktree", "list", "--porcelain"}})
	for entry := range strings.SplitSeq(listed, "\n\n") {
		first, rest, _ := strings.Cut(entry, "\n")
		folder, found := strings.CutPrefix(first, "worktree ")
		if !found || rest == "bare" {
			continue
		}
		if !filepath.IsAbs(folder) {
			// Before 2.48, git prints a relative link as it is stored: from the worktree's entry in the common folder.
			folder = filepath.Join(g.CommonDir(ctx, top), "worktrees", "entry", folder)
		}
		tops = append(tops, filepath.Clean(folder))
	}
	return tops
}

// HasCommit reports whether the repository at top has a commit, given by its whole or shortened SHA.
func (g Git) HasCommit(ctx context.Context, top, sha string) bool {
	const shortest = 7
	if len(sha) < shortest || strings.Trim(sha, "0123456789abcdef") != "" {
		return false
	}
	_, err := g.Line(ctx, Call{Dir: top, Args: []string{"rev-parse", "--verify", sha + "^{commit}"}})
	return err == nil
}
