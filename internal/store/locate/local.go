package locate

import (
	"crypto/sha256"
	"fmt"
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

// localStore returns the path of this repository's store on this machine, and whether it exists.
// The path goes by origin, so that every clone shares it, and else by folder. One made before there was an origin stays in use.
func (l *Location) localStore(dataDir string) (dir string, found bool) {
	dir = hashedStore(dataDir, MainCheckout(l.Folder))
	if !isBareRepository(dir) && l.Origin.Path != "" {
		dir = hashedStore(dataDir, strings.ToLower(string(l.Origin.Host)+"/"+l.Origin.Path))
		// The plain name is for the first host that uses it.
		if plain := l.plainStore(dataDir); plain != "" && !isBareRepository(dir) && readClaim(plain).host.Is(l.Origin.Host) {
			dir = plain
		}
	}
	return dir, dataDir != "" && isBareRepository(dir)
}

func hashedStore(dataDir, name string) string {
	hash := sha256.Sum256([]byte(name))
	return filepath.Join(dataDir, localStoresFolder, fmt.Sprintf("_%s-%x.git", filepath.Base(name), hash[:6]))
}

// plainStore returns the path that goes by owner/name alone, or "" if there is no such name.
func (l *Location) plainStore(dataDir string) string {
	if l.SourceRepo == "" {
		return ""
	}
	return filepath.Join(dataDir, localStoresFolder, strings.ToLower(l.SourceRepo)+".git")
}

func hasLocalStores(dataDir string) bool {
	entries, _ := os.ReadDir(filepath.Join(dataDir, localStoresFolder))
	return dataDir != "" && len(entries) > 0
}

// LocalStores returns the paths of all the stores that `capture` has made on this machine.
func LocalStores(dataDir string) (dirs []string) {
	if dataDir == "" {
		return nil
	}
	folder := filepath.Join(dataDir, localStoresFolder)
	for _, pattern := range []string{"*.git", "*/*.git"} {
		names, _ := fs.Glob(os.DirFS(folder), pattern)
		for _, name := range names {
			dirs = append(dirs, filepath.Join(folder, name))
		}
	}
	return dirs
}
