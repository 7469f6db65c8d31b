package review

import (
	"path"
	"slices"
	"strings"

	"egg-checkpoint/internal/blame"
	"egg-checkpoint/internal/session"
	"egg-checkpoint/internal/text"
)

var (
	proseEndings = []string{".md", ".mdx", ".mdc", ".markdown", ".rst", ".adoc"}
	// illustrations are prose in a folder of documents, and may be a test's input anywhere else.
	illustrations = []string{".txt", ".png", ".jpg", ".jpeg", ".gif", ".svg", ".webp", ".pdf"}
	proseNames    = []string{"readme", "license", "licence", "notice", "authors", "changelog", "copying",
		"codeowners", ".gitignore", ".mailmap"}
	testFolders = []string{"testdata", "fixtures", "__snapshots__"}
)

// isCode reports whether a change to a file could change what tests do. All is code that is not known to be prose.
func isCode(file string) bool {
	folder, name := path.Split(strings.ToLower(file))
	folders, ending := strings.Split(folder, "/"), path.Ext(name)
	switch {
	case slices.ContainsFunc(folders, func(one string) bool { return slices.Contains(testFolders, one) }):
		return true
	case slices.Contains(folders, "issue_template"):
		return false
	case slices.Contains(illustrations, ending) && (slices.Contains(folders, "docs") || slices.Contains(folders, "doc")):
		return false
	}
	return !slices.Contains(proseEndings, ending) && !slices.Contains(proseNames, strings.TrimSuffix(name, ".txt"))
}

// isLockFile reports whether a package manager writes a file, so that no edit is expected to explain it.
func isLockFile(file string) bool {
	name := path.Base(file)
	return strings.HasSuffix(name, ".lock") || strings.Contains(name, "-lock.") || name == "go.sum" || name == "go.mod" || name == "bun.lockb"
}

// editsCode reports whether the event may have changed code of the repository.
func (e *Event) editsCode() bool {
	return e.Kind == Edited && !session.IsOutside(e.Path) && isCode(e.Path)
}

// scratchPath matches the places where an agent keeps files of its own.
var scratchPath = text.LazyRegexp(`(?i)^/(?:dev|var/folders|private/var)/|/(?:tmp|temp)/[^/]*$|^(?:/private)?/tmp/|` +
	`/AppData/|/\.\w+/(?:plans|projects)/`)

// mayEditCode is editsCode with the files of checkouts that were not recognized.
func (e *Event) mayEditCode() bool {
	return e.editsCode() || e.Kind == Edited && isCode(e.Path) && !scratchPath().MatchString(e.Path)
}

// isOf reports whether the event's path is that of a file, which is named from the top of the repository.
func (e *Event) isOf(file string) bool {
	if isMatch, _ := path.Match(e.Path, file); isMatch {
		return true
	}
	edit := blame.Edit{Path: e.Path, FromTop: e.FromTop}
	if session.IsOutside(e.Path) && !strings.Contains(file, "/") {
		// A name alone does not make /tmp/main.go the repository's.
		return false
	}
	return edit.IsOf(file) || e.ByCommand && e.Path != "" && strings.HasPrefix(file, e.Path+"/")
}

// fileSet has files by their last name, so that an edit is compared with few.
type fileSet map[string][]string

func (set fileSet) add(file string) {
	if name := path.Base(file); !slices.Contains(set[name], file) {
		set[name] = append(set[name], file)
	}
}

// editedBy lists the files that an event's path names.
func (set fileSet) editedBy(e *Event) (files []string) {
	add := func(candidates []string) {
		for _, file := range candidates {
			if e.isOf(file) {
				files = append(files, file)
			}
		}
	}
	isPattern := e.ByCommand && (strings.ContainsAny(e.Path, "*?") || path.Ext(e.Path) == "")
	if !isPattern {
		add(set[path.Base(e.Path)])
		return files
	}
	for _, candidates := range set {
		add(candidates)
	}
	return files
}
