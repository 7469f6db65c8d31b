package blame

import (
	"path"
	"slices"
	"strings"
)

// OfRepos takes out the edits that were made in other repositories, which may share a store, a file's name and its boilerplate.
// The owner does not count, since a fork or a transfer changes it. With no name, all edits stay.
func OfRepos(writers []SessionWork, repos ...string) (kept []SessionWork, leftAny bool) {
	isOwn := func(repo string) bool {
		return slices.ContainsFunc(repos, func(name string) bool { return strings.EqualFold(path.Base(name), path.Base(repo)) })
	}
	if strings.Join(repos, "") == "" {
		return writers, false
	}
	for _, writer := range writers {
		if count := len(writer.Edits); writer.Repo != "" && !isOwn(string(writer.Repo)) {
			// An edit outside the session's own checkout may have been to this one.
			writer.Edits = slices.DeleteFunc(slices.Clone(writer.Edits), func(e Edit) bool { return e.FromTop || isPlainRelative(e.Path) })
			leftAny = leftAny || len(writer.Edits) < count
		}
		kept = append(kept, writer)
	}
	return kept, leftAny
}
