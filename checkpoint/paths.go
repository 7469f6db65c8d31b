package checkpoint

import (
	"errors"
	"path"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// sandboxRoots are where sandboxes keep checkouts, with the number of folders down to a checkout.
var sandboxRoots = []struct {
	prefix string
	depth  int
}{
	{"/home/egg/repos/", 1},
	{"/repos/", 1},
	{"/home/egg/.egg-worktrees/", 2},
}

// SandboxRoots lists the folders where sandboxes keep checkouts.
func SandboxRoots() (roots []string) {
	for _, root := range sandboxRoots {
		roots = append(roots, path.Clean(root.prefix))
	}
	return roots
}

// InSandboxRoot reports whether an absolute path is inside a folder where sandboxes keep checkouts.
func InSandboxRoot(file string) bool {
	for _, root := range sandboxRoots {
		if strings.HasPrefix(path.Clean(file)+"/", root.prefix) {
			return true
		}
	}
	return false
}

// RelativePath shortens a sandbox's absolute path to the path in its repository.
// Any other path is returned as it is.
func RelativePath(file string) string {
	for _, root := range sandboxRoots {
		if rest, ok := strings.CutPrefix(file, root.prefix); ok {
			if parts := strings.SplitN(rest, "/", root.depth+1); len(parts) > root.depth {
				return parts[root.depth]
			}
		}
	}
	return file
}

// RelativePath also knows the checkout's own path, where that was recorded.
func (c *Checkpoint) RelativePath(file string) string {
	inside, ok := strings.CutPrefix(file, c.CheckoutPath+"/")
	if !ok || c.CheckoutPath == "" {
		return RelativePath(file)
	}
	if worktree, ok := strings.CutPrefix(inside, ".claude/worktrees/"); ok {
		inside = worktree[strings.IndexByte(worktree, '/')+1:]
	}
	return inside
}

const globCharacters = "*?[{"

func cleanFilePattern(pattern string) (string, error) {
	pattern = path.Clean(pattern)
	if pattern == "." || pattern == ".." || strings.HasPrefix(pattern, "../") {
		return "", errors.New("use a path from the top of the repository, an absolute path or a glob")
	}
	if strings.TrimSpace(pattern) != pattern {
		// The server would trim it, and so answer about another file.
		return "", errors.New("write a space at either end of a name as [ ]")
	}
	if !doublestar.ValidatePattern(pattern) {
		return "", errors.New(`use a path or a glob such as 'cart/**/*.go', and put \ before a literal [ or {`)
	}
	return pattern, nil
}

// MatchesFile reports whether the filter's file, folder or glob names a path stored in a checkpoint of repo, given its RelativePath.
func (f *Filter) MatchesFile(stored, relative string, repo Label) bool {
	stored, relative = path.Clean(stored), path.Clean(relative)
	switch {
	case path.IsAbs(f.File):
		return matchesPath(f.File, stored) || matchesPath(RelativePath(f.File), relative)
	case !strings.Contains(f.File, "/") && strings.ContainsAny(f.File, globCharacters):
		return matchesPath(f.File, path.Base(stored))
	case !path.IsAbs(relative) && !strings.Contains(stored, "/.egg-worktrees/"):
		return matchesPath(f.File, relative)
	}
	// The checkout's top is not certain. For a bare name, which any folder might hold, it is one named like the repository.
	name := path.Base(string(repo))
	named := strings.Contains(stored, "/"+name+"/") && !strings.Contains(f.File, "/")
	for folder, rest, more := strings.Cut(stored, "/"); more; folder, rest, more = strings.Cut(rest, "/") {
		if (folder == name || !named) && matchesPath(f.File, rest) {
			return true
		}
	}
	return false
}

// matchesPath tries the pattern as plain text first, for names such as pages/[id].tsx.
func matchesPath(pattern, file string) bool {
	if rest, ok := strings.CutPrefix(file, pattern); ok && (rest == "" || rest[0] == '/') {
		return true
	}
	return strings.ContainsAny(pattern, globCharacters+`\`) && doublestar.MatchUnvalidated(pattern, file)
}
