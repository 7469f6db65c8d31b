package locate

import (
	"crypto/sha256"
	"fmt"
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

// localStore returns the path of this repository's store on this machine, and whether it exists.
// The path goes by owner/name, so that every clone shares it, and else by folder. One made before there was an origin stays in use.
func (l *Location) localStore(dataDir string) (dir string, found bool) {
	folder := MainCheckout(l.Folder)
	hash := sha256.Sum256([]byte(folder))
	dir = filepath.Join(dataDir, localStoresFolder, fmt.Sprintf("_%s-%x.git", filepath.Base(folder), hash[:6]))
	if !isBareRepository(dir) && l.SourceRepo != "" {
		dir = filepath.Join(dataDir, localStoresFolder, strings.ToLower(l.SourceRepo)+".git")
	}
	return dir, dataDir != "" && isBareRepository(dir)
}

func hasLocalStores(dataDir string) bool {
	entries, _ := os.ReadDir(filepath.Join(dataDir, localStoresFolder))
	return dataDir != "" && len(entries) > 0
}
