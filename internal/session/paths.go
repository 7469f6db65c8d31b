package session

import (
	"path"
	"slices"
	"strings"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/text"
)

// MaxPathBytes is the length of a path that is still read as one. A longer one is only text.
const MaxPathBytes = 1024

// Checkouts knows the folders in which one session had its repository checked out.
type Checkouts struct {
	folders []string
	// stored has the names that were settled at capture.
	stored map[string]string
}

// CheckoutsAt returns the checkouts in these folders.
func CheckoutsAt(folders ...string) Checkouts {
	var tops Checkouts
	for _, folder := range folders {
		tops.folders = append(tops.folders, CleanPath(folder))
	}
	// The innermost is tried first, since a worktree may lie inside its main checkout.
	slices.SortFunc(tops.folders, func(a, b string) int { return len(b) - len(a) })
	return tops
}

// CheckoutsOf returns a checkpoint's checkouts. Where `capture` did not record them, they are worked out from what it holds.
func CheckoutsOf(c *checkpoint.Checkpoint) Checkouts {
	var folders, unplaced []string
	if c.CheckoutPath != "" {
		folders = []string{c.CheckoutPath}
	}
	stored := map[string]string{}
	for _, file := range c.Files {
		if len(file.Relative) > MaxPathBytes {
			continue
		}
		if c.Program != "" {
			stored[file.Path] = file.Relative
		} else if folders == nil && (Checkouts{}).Relative(file.Path) == "" {
			unplaced = append(unplaced, file.Path)
		}
	}
	isInSandbox := func(f checkpoint.FileOperation) bool { return checkpoint.InSandboxRoot(f.Path) }
	if len(unplaced) > 0 && !slices.ContainsFunc(c.Files, isInSandbox) {
		folders = GuessCheckouts(PathEvidence{Files: unplaced, Repo: string(c.Repo), IsName: PathNamesIn(c).Has})
	}
	tops := CheckoutsAt(folders...)
	tops.stored = stored
	return tops
}

// nestedWorktree matches the usual places of worktrees inside their main checkout.
var nestedWorktree = text.LazyRegexp(`^(?:\.\w+/worktrees|\.worktrees)/[^/]+(?:/|$)`)

// Relative returns a file's path from the top of the repository, "." for the top itself, and "" for a file outside it.
func (t Checkouts) Relative(file string) string {
	if relative, known := t.stored[file]; known {
		return relative
	}
	file = CleanPath(file)
	if !IsAbsPath(file) {
		if IsOutside(file) {
			return ""
		}
		return file
	}
	for _, top := range t.folders {
		if isInside(file, top) {
			inside := strings.TrimPrefix(file[len(top):], "/")
			return path.Clean(inside[len(nestedWorktree().FindString(inside)):])
		}
	}
	if inSandbox := checkpoint.RelativePath(file); inSandbox != file {
		return inSandbox
	}
	return ""
}

// Name is Relative, or else the path as it is.
func (t Checkouts) Name(file string) string {
	if relative := t.Relative(file); relative != "" {
		return relative
	}
	return file
}

func hasDrive(file string) bool {
	return len(file) > 2 && file[1] == ':' && (file[2] == '/' || file[2] == '\\')
}

// IsAbsPath reports whether a path is absolute on any system.
func IsAbsPath(file string) bool { return strings.HasPrefix(file, "/") || hasDrive(file) }

// CleanPath spells a path of any system in its shortest form, with slashes.
func CleanPath(file string) string {
	if hasDrive(file) {
		file = strings.ToUpper(file[:1]) + strings.ReplaceAll(file[1:], `\`, "/")
	}
	return path.Clean(file)
}

func isInside(file, folder string) bool {
	rest, ok := strings.CutPrefix(file, folder)
	return ok && (rest == "" || rest[0] == '/')
}

// IsOutside reports whether a name, as Tops.Name gives it, is that of a file outside the repository.
func IsOutside(name string) bool {
	return IsAbsPath(name) || strings.HasPrefix(name, "~") || name == ".." || strings.HasPrefix(name, "../")
}

// SplitOutside divides names into those inside the repository and the others, and keeps their order.
func SplitOutside(names []string) (inside, outside []string) {
	for _, name := range names {
		if IsOutside(name) {
			outside = append(outside, name)
		} else {
			inside = append(inside, name)
		}
	}
	return inside, outside
}
