package blame

import (
	"slices"
	"strings"

	"egg-checkpoint/checkpoint"
)

// Authorship says how much of a commit its sessions wrote, and when.
type Authorship struct {
	Contributors []Contributor
	// Added counts the lines that the commit adds, but for blank ones. Written is how many of them the sessions put there.
	Added, Written int
	// Unexplained has the files with more new text than a formatter makes, which none of the sessions' edits has.
	Unexplained map[string]bool
	Sessions    map[string]Span
}

// Span runs from a session's first edit that is in a commit to its last, or to its call that made the commit.
type Span struct{ First, Last checkpoint.Time }

func (a *Authorship) note(session string, at checkpoint.Time) {
	span, known := a.Sessions[session]
	if !known {
		span.First = at
	}
	a.Sessions[session] = Span{min(span.First, at), max(span.Last, at)}
}

// AuthorshipOf takes the work that a store has under KeysOfCommit.
func AuthorshipOf(commit *Commit, writers []SessionWork) Authorship {
	contributors := TraceCommit(commit, writers)
	a := Authorship{Contributors: contributors, Unexplained: map[string]bool{}, Sessions: map[string]Span{}}
	writers = slices.DeleteFunc(slices.Clone(writers), func(writer SessionWork) bool {
		return !slices.ContainsFunc(contributors, func(c Contributor) bool { return c.SessionID == writer.SessionID })
	})
	a.noteCalls(commit, contributors, writers)
	// A line that the commit also removes was moved or indented.
	known, byKey := map[Hash]bool{}, map[Hash][]*source{}
	for _, change := range commit.Changes {
		for _, hash := range HashText(strings.Join(change.Removed, "\n")) {
			known[hash] = true
		}
	}
	for _, from := range sourcesOf(writers) {
		if !from.precedes(commit.Committed) {
			continue
		}
		for _, key := range from.Keys() {
			byKey[key] = append(byKey[key], from)
		}
		for _, hash := range from.Lines {
			known[hash] = true
		}
	}
	for _, change := range commit.Changes {
		a.addChange(change, relatedTo(change, byKey), known)
	}
	return a
}

// noteCalls notes the calls that made the commit, and the last edit of each session, which may only have removed lines.
func (a *Authorship) noteCalls(commit *Commit, contributors []Contributor, writers []SessionWork) {
	for _, contributor := range contributors {
		if contributor.lastEdit != 0 {
			a.note(contributor.SessionID, contributor.lastEdit)
		}
	}
	for writer, made := range makersOf(commit, writers) {
		if made.Entry != 0 {
			a.note(writer.SessionID, made.At)
		}
	}
}

func (a *Authorship) addChange(change Change, sources []*source, known map[Hash]bool) {
	t := hashLines(change.Lines)
	owners := make([]*source, len(change.Lines))
	unexplained := 0
	for i, owner := range t.assign(sources, func(mark byte, _ Hash) bool { return mark != markKept }) {
		owners[t.places[i]] = owner
		if t.origins[i] != nil && owner == nil && !known[t.hashes[i]] {
			unexplained += t.hashes[i].size()
		}
	}
	fillGaps(change.Lines, t, owners)
	for i, line := range change.Lines {
		if line.Origin == nil || strings.TrimSpace(line.Text) == "" {
			continue
		}
		a.Added++
		if owners[i] != nil {
			a.Written++
			a.note(owners[i].writer.SessionID, owners[i].At)
		}
	}
	for _, name := range change.Origin.Names {
		a.Unexplained[name] = unexplained >= strongEvidence
	}
}

// Adds reports whether the edit wrote a line that was not there.
func (e *Edit) Adds(line string) bool {
	wanted := hashOf(line)
	for i, hash := range e.Lines[:min(len(e.Lines), len(e.Marks))] {
		if hash == wanted && e.Marks[i] == markAdded {
			return true
		}
	}
	return false
}

// Removes reports whether the edit took a line out.
func (e *Edit) Removes(line string) bool { return slices.Contains(e.Removed, hashOf(line)) }

// Gain is how many times more the change adds a line than it removes it.
func (c *Change) Gain(line string) (gain int) {
	wanted := hashOf(line)
	for _, added := range c.Lines {
		if added.Origin != nil && hashOf(added.Text) == wanted {
			gain++
		}
	}
	for _, removed := range c.Removed {
		if hashOf(removed) == wanted {
			gain--
		}
	}
	return gain
}
