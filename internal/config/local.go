package config

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"egg-checkpoint/gitinfo"
)

// localStoresFolder holds, in the data folder, the stores that `capture` makes when none is named.
const localStoresFolder = "stores"

// MainCheckout returns the checkout that a linked worktree belongs to, or top if it is not one.
// A worktree may soon be removed, so nothing lasting should be named after it.
func MainCheckout(top string) string {
	link, _ := os.ReadFile(filepath.Join(top, ".git"))
	gitDir := filepath.ToSlash(strings.TrimSpace(strings.TrimPrefix(string(link), "gitdir:")))
	if main, _, linked := strings.Cut(gitDir, "/.git/worktrees/"); linked && gitinfo.HasGitEntry(main) && filepath.IsAbs(main) {
		return filepath.FromSlash(main)
	}
	return top
}

func hasLocalStores(dataDir string) bool {
	entries, _ := os.ReadDir(filepath.Join(dataDir, localStoresFolder))
	return dataDir != "" && len(entries) > 0
}

// LocalStores returns the paths of all the stores that `capture` has made on this machine.
func LocalStores(dataDir string) []string { return inLocalStores(dataDir, "*.git") }

// inLocalStores returns the paths whose last part matches a pattern. A store's path has one part, or an owner and a name.
func inLocalStores(dataDir, last string) (paths []string) {
	if dataDir == "" {
		return nil
	}
	folder := filepath.Join(dataDir, localStoresFolder)
	for _, pattern := range []string{last, "*/" + last} {
		names, _ := fs.Glob(os.DirFS(folder), pattern)
		for _, name := range names {
			paths = append(paths, filepath.Join(folder, name))
		}
	}
	return paths
}
