package agent

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/gitinfo"
	"egg-checkpoint/internal/session"
)

// placeFiles gives each file of a checkpoint its path from the top of the repository.
func (s *Session) placeFiles(c *checkpoint.Checkpoint) {
	if len(c.Files) == 0 {
		return
	}
	whole := make([]string, len(c.Files))
	for i, file := range c.Files {
		whole[i] = wholePath(s.Folder, file.Path)
	}
	tops, unknown := s.checkoutsOnDisk()
	if own := s.visited(); own != nil {
		tops, unknown = own.Worktrees(), nil
	}
	if len(unknown) > 0 || len(tops) == 0 {
		printed := session.PathNamesIn(c)
		isName := func(name string) bool { return printed.Has(name) || s.reading.tracks(name) }
		evidence := session.PathEvidence{Files: whole, Folders: slices.Concat(tops, unknown), Repo: string(c.Repo), IsName: isName}
		tops = append(tops, session.GuessCheckouts(evidence)...)
	}
	placed := session.CheckoutsAt(tops...)
	for i := range c.Files {
		c.Files[i].Relative = placed.Relative(whole[i])
	}
}

// wholePath returns a path that may be relative to a folder.
func wholePath(folder, file string) string {
	if session.IsAbsPath(file) || strings.HasPrefix(file, "~") || folder == "" {
		return session.CleanPath(file)
	}
	return path.Join(session.CleanPath(folder), session.CleanPath(file))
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
			tops = slices.Clone(s.reading.worktreesOf(top))
		}
		// The agent may know the checkout by way of a link.
		if asWritten, ok := strings.CutSuffix(folder, resolved[len(top):]); ok && asWritten != top && slices.Contains(tops, top) {
			tops = append(tops, asWritten)
		}
	}
	return tops, unknown
}

// Touched returns the whole paths of the files on which one of the operations succeeded, each once.
func (s *Session) Touched(operations ...string) (files []string) {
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
