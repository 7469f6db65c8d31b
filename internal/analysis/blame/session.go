package blame

import (
	"cmp"
	"slices"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/base/history"
)

// Landed is a commit that a session had a part in.
type Landed struct {
	SHA     checkpoint.Label `json:"commit_sha"`
	Subject checkpoint.Label `json:"subject"`
	At      checkpoint.Time  `json:"timestamp"`
	Link    string           `json:"link"`
}

// Files lists the files that the work changed, of those whose path in the repository is known.
func (w *Work) Files() (names []string) {
	for _, edit := range w.Edits {
		if edit.FromTop || isPlainRelative(edit.Path) {
			names = append(names, edit.Path)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// CommitsOf lists a session's commits, oldest first: those of a checkout that it had a part in, and any others that it recorded.
func CommitsOf(writer Writer, candidates []*history.Commit) (landed []Landed) {
	recorded := slices.Clone(writer.Commits)
	for _, commit := range candidates {
		if found := TraceCommit(commit, []Writer{writer}); len(found) > 0 {
			sha, subject := checkpoint.Label(commit.SHA), checkpoint.Label(commit.Subject)
			landed = append(landed, Landed{sha, subject, checkpoint.At(commit.Authored), found[0].Link})
			recorded = slices.DeleteFunc(recorded, func(made Made) bool { return made.is(commit) })
		}
	}
	for _, made := range recorded {
		link := ByCommand
		if made.Entry == 0 {
			link = ByHook
		}
		same := slices.IndexFunc(landed, func(l Landed) bool { return Made{SHA: string(l.SHA)}.names(made.SHA) })
		switch {
		case same >= 0:
			landed[same].SHA, landed[same].Link = checkpoint.Label(made.SHA), link
		case made.SHA != "":
			landed = append(landed, Landed{checkpoint.Label(made.SHA), checkpoint.Label(made.Subject), made.At, link})
		}
	}
	slices.SortStableFunc(landed, func(a, b Landed) int { return cmp.Compare(a.At, b.At) })
	return landed
}
