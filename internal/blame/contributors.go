package blame

import (
	"cmp"
	"slices"

	"egg-checkpoint/checkpoint"
)

// LinkedCommit is a commit that a session had a part in.
type LinkedCommit struct {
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
func CommitsOf(writer SessionWork, candidates []*Commit) (landed []LinkedCommit) {
	recorded := slices.Clone(writer.Commits)
	for _, commit := range candidates {
		if found := TraceCommit(commit, []SessionWork{writer}); len(found) > 0 {
			sha := checkpoint.Label(commit.SHA)
			subject := checkpoint.Label(commit.Subject)
			landed = append(landed, LinkedCommit{sha, subject, checkpoint.At(commit.Authored), found[0].Link})
			recorded = slices.DeleteFunc(recorded, func(made SessionCommit) bool { return made.isCommit(commit) })
		}
	}
	places := placesBySHA{}
	for place, commit := range landed {
		places[string(commit.SHA)] = place
	}
	for _, made := range recorded {
		link := ByCommand
		if made.Entry == 0 {
			link = ByHook
		}
		switch same, isListed := places.find(made.SHA); {
		case isListed:
			delete(places, string(landed[same].SHA))
			places[made.SHA] = same
			landed[same].SHA = checkpoint.Label(made.SHA)
			landed[same].Link = link
		case made.SHA != "":
			places[made.SHA] = len(landed)
			landed = append(landed, LinkedCommit{checkpoint.Label(made.SHA), checkpoint.Label(made.Subject), made.At, link})
		}
	}
	slices.SortStableFunc(landed, func(a, b LinkedCommit) int { return cmp.Compare(a.At, b.At) })
	return landed
}

// placesBySHA has the index in a list of each commit, by its SHA or the start of it.
type placesBySHA map[string]int

// find looks for a SHA, and for each shorter form of it.
func (places placesBySHA) find(sha string) (place int, found bool) {
	const longSHA = 64
	for digits := shortSHA; digits <= min(len(sha), longSHA) && !found; digits++ {
		place, found = places[sha[:digits]]
	}
	return place, found
}
