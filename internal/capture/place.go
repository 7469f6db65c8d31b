package capture

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/gitinfo"
	"egg-checkpoint/internal/analysis/paths"
	"egg-checkpoint/internal/store/locate"
)

// placeFiles gives each file of a checkpoint its path from the top of the repository.
func (s *Session) placeFiles(c *checkpoint.Checkpoint) {
	if len(c.Files) == 0 {
		return
	}
	whole := make([]string, len(c.Files))
	for i, file := range c.Files {
		whole[i] = file.Path
		if !paths.IsAbs(file.Path) && !strings.HasPrefix(file.Path, "~") && s.Folder != "" {
			whole[i] = path.Join(paths.Clean(s.Folder), file.Path)
		}
	}
	tops, unknown := s.checkoutsOnDisk()
	if len(unknown) > 0 || len(tops) == 0 {
		printed := paths.NamesIn(c)
		isName := func(name string) bool { return printed.Has(name) || s.tracked != nil && s.tracked(name) }
		evidence := paths.Evidence{Files: whole, Folders: slices.Concat(tops, unknown), Repo: string(c.Repo), IsName: isName}
		tops = append(tops, paths.Guess(evidence)...)
	}
	placed := paths.At(tops...)
	for i := range c.Files {
		c.Files[i].Relative = placed.Relative(whole[i])
	}
}

// checkoutsOnDisk returns the worktrees of the session's repository, and those of its folders that are in no checkout here.
func (s *Session) checkoutsOnDisk() (tops, unknown []string) {
	folders := s.folders
	if len(folders) == 0 && s.Folder != "" {
		folders = []string{s.Folder}
	}
	for _, folder := range folders {
		top, found := gitinfo.TopFolder(folder)
		resolved, err := filepath.EvalSymlinks(folder)
		if err != nil || !found {
			unknown = append(unknown, folder)
			continue
		}
		if len(tops) == 0 {
			tops = Worktrees(top)
		}
		// The agent may know the checkout by way of a link.
		if asWritten, ok := strings.CutSuffix(folder, resolved[len(top):]); ok && asWritten != top && slices.Contains(tops, top) {
			tops = append(tops, asWritten)
		}
	}
	return tops, unknown
}

// Worktrees lists the checkout at top, and then the other worktrees of its repository. It runs no git, which a sandbox restricts.
func Worktrees(top string) []string {
	main := locate.MainCheckout(top)
	tops := slices.Compact([]string{top, main})
	linked, _ := os.ReadDir(filepath.Join(main, ".git", "worktrees"))
	for _, entry := range linked {
		dir := filepath.Join(main, ".git", "worktrees", entry.Name())
		pointer, err := os.ReadFile(filepath.Join(dir, "gitdir"))
		other := filepath.Dir(strings.TrimSpace(string(pointer)))
		if !filepath.IsAbs(other) {
			other = filepath.Join(dir, other)
		}
		if err == nil && !slices.Contains(tops, other) {
			tops = append(tops, other)
		}
	}
	return tops
}
