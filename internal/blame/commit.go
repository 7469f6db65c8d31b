package blame

import (
	"cmp"
	"iter"
	"slices"
	"strings"
	"time"

	"egg-checkpoint/checkpoint"
)

// Contributor is a session that had a part in a commit.
type Contributor struct {
	Session
	Link string `json:"link"`
	// Lines counts the lines that it added or removed, of those that have a hash.
	Lines int `json:"line_count"`
	// Entry is the number, in the transcript, of its `git commit` or else of its last edit. It is null if only a hook tells.
	Entry checkpoint.Number `json:"entry"`

	size     int
	lastEdit checkpoint.Time
}

// KeysOfCommit returns the keys of all work that could explain a commit.
func KeysOfCommit(commit *Commit) Hashes {
	keys := commitKeys(commit.SHA, commit.Subject)
	for _, change := range commit.Changes {
		keys = append(keys, KeysOfLines(change.Lines)...)
		for _, name := range change.Origin.Names {
			keys = append(keys, FileKeys(name)...)
		}
	}
	return distinct(keys)
}

// TraceCommit lists the sessions behind a commit: first one that made it, then by how much of it they wrote.
// writers is the work that a store has under KeysOfCommit.
func TraceCommit(commit *Commit, writers []SessionWork) []Contributor {
	shares := sharesOf(commit, writers)
	for writer, made := range makersOf(commit, writers) {
		switch share := shares.of(writer); {
		case made.Entry == 0:
			share.Link = ByHook
		case share.Link != ByHook:
			share.Session = writer.Session
			share.Link = ByCommand
			share.Entry = checkpoint.Number(made.Entry)
		}
	}
	var contributors []Contributor
	for _, share := range shares.bySession {
		if share.Link != ByContent || shares.isEnough(share, commit) {
			contributors = append(contributors, *share)
		}
	}
	rank := func(c Contributor) int { return slices.Index([]string{ByHook, ByCommand, ByContent}, c.Link) }
	slices.SortFunc(contributors, func(a, b Contributor) int {
		return cmp.Or(rank(a)-rank(b), b.size-a.size, cmp.Compare(a.CreatedAt, b.CreatedAt), cmp.Compare(a.SessionID, b.SessionID))
	})
	return contributors
}

// makersOf yields the calls and the hooks' records that made a commit.
// If a call made it under its present SHA as it was first written, it was never rewritten, and others only share its subject.
func makersOf(commit *Commit, writers []SessionWork) iter.Seq2[*SessionWork, SessionCommit] {
	isOriginal := func(made SessionCommit) bool {
		isIt := made.Entry != 0 && made.matchesSHA(commit.SHA) && made.isCommit(commit)
		return isIt && made.At < checkpoint.At(commit.Authored.Add(clockSlack))
	}
	needsSHA := slices.ContainsFunc(writers, func(w SessionWork) bool { return slices.ContainsFunc(w.Commits, isOriginal) })
	return func(yield func(*SessionWork, SessionCommit) bool) {
		for w := range writers {
			for _, made := range writers[w].Commits {
				if made.isCommit(commit) && (!needsSHA || made.matchesSHA(commit.SHA)) && !yield(&writers[w], made) {
					return
				}
			}
		}
	}
}

// MakerOf returns the session that git told of a commit, with what git said of it. The SHA may be longer or shorter than that.
func MakerOf(sha string, writers []SessionWork) (commit *Commit, maker Contributor, found bool) {
	// Writers are newest first, and a fork repeats the commits of the session that it came from.
	for _, writer := range slices.Backward(writers) {
		for _, made := range writer.Commits {
			if made.Entry != 0 && (made.matchesSHA(sha) || SessionCommit{SHA: sha}.matchesSHA(made.SHA)) {
				maker = Contributor{Session: writer.Session, Link: ByCommand, Entry: checkpoint.Number(made.Entry)}
				return &Commit{SHA: max(sha, made.SHA), Subject: made.Subject}, maker, true
			}
		}
	}
	return nil, maker, false
}

func (m SessionCommit) matchesSHA(sha string) bool {
	return len(m.SHA) >= shortSHA && strings.HasPrefix(sha, m.SHA)
}

// isCommit reports whether this is the commit. A rebase or a cherry-pick changes its SHA, but not its subject or when it was written.
func (m SessionCommit) isCommit(commit *Commit) bool {
	if m.Entry == 0 {
		return m.matchesSHA(commit.SHA)
	}
	during := func(at time.Time) bool {
		return m.At < checkpoint.At(at.Add(clockSlack)) && checkpoint.At(at) <= m.Until
	}
	if m.matchesSHA(commit.SHA) {
		// Seven digits alone could be those of another repository's commit.
		return m.Subject == commit.Subject || during(commit.Committed)
	}
	if m.Subject == "" {
		return m.Running && during(commit.Committed)
	}
	return m.Subject == commit.Subject && (during(commit.Authored) || m.SHA == "" && during(commit.Committed))
}

// shares says how much of a commit each session wrote.
type shares struct {
	bySession map[string]*Contributor
	// size is that of all the lines that the commit adds and removes.
	size int
}

func (s *shares) of(writer *SessionWork) *Contributor {
	if s.bySession[writer.SessionID] == nil {
		s.bySession[writer.SessionID] = &Contributor{Session: writer.Session, Link: ByContent}
	}
	return s.bySession[writer.SessionID]
}

func (s *shares) add(from *source, line Hash) {
	share := s.of(from.writer)
	share.Lines++
	share.size += line.size()
	if from.At >= share.lastEdit {
		share.Session = from.writer.Session
		share.Entry = checkpoint.Number(from.Entry)
		share.lastEdit = from.At
	}
}

// isEnough reports whether a share is too large to be chance. It takes more for an edit that was made long before the commit.
func (s *shares) isEnough(share *Contributor, commit *Commit) bool {
	const recent = 24 * time.Hour
	if share.lastEdit+microseconds(recent) >= checkpoint.At(commit.Authored) {
		return share.size >= strongEvidence || share.size >= max(weakEvidence, s.size/4)
	}
	return share.size >= 4*strongEvidence || share.size >= max(weakEvidence, s.size/4)
}

func sharesOf(commit *Commit, writers []SessionWork) *shares {
	s := &shares{bySession: map[string]*Contributor{}}
	sources := sourcesOf(writers)
	byKey := map[Hash][]*source{}
	for _, from := range sources {
		for _, key := range from.Keys() {
			byKey[key] = append(byKey[key], from)
		}
	}
	removals := make([]Hashes, len(commit.Changes))
	removed := map[Hash]bool{}
	for i, change := range commit.Changes {
		removals[i] = HashText(strings.Join(change.Removed, "\n"))
		s.size += removals[i].size()
		for _, hash := range removals[i] {
			removed[hash] = true
		}
	}
	for i, change := range commit.Changes {
		related := relatedTo(change, byKey)
		s.addLines(change, related, removed)
		s.addRemovals(change, related, removals[i])
	}
	return s
}

func relatedTo(change Change, byKey map[Hash][]*source) (related []*source) {
	keys := KeysOfCommit(&Commit{Changes: []Change{change}})
	seen := map[*source]bool{}
	for _, key := range keys {
		for _, from := range byKey[key] {
			if !seen[from] {
				seen[from] = true
				related = append(related, from)
			}
		}
	}
	return related
}

// addLines counts added lines. One that the commit also removes was moved or reformatted,
// which is the work of whoever moved it, and not of the session that once wrote it.
func (s *shares) addLines(change Change, sources []*source, removed map[Hash]bool) {
	t := hashLines(change.Lines)
	owners := t.assign(sources, func(mark byte, line Hash) bool { return mark == markMoved || mark == markAdded && !removed[line] })
	for i, owner := range owners {
		if t.origins[i] != nil {
			s.size += t.hashes[i].size()
		}
		if owner != nil && t.origins[i] != nil {
			s.add(owner, t.hashes[i])
		}
	}
}

// addRemovals counts removed lines, for the edits that had most of what they removed go in this commit.
func (s *shares) addRemovals(change Change, sources []*source, removals Hashes) {
	left := map[Hash]int{}
	for _, hash := range removals {
		left[hash]++
	}
	added := slices.DeleteFunc(slices.Clone(change.Lines), func(l Line) bool { return l.Origin == nil })
	for _, hash := range hashLines(added).hashes {
		left[hash]--
	}
	slices.SortStableFunc(sources, func(a, b *source) int { return cmp.Compare(b.At, a.At) })
	for _, from := range sources {
		if !from.precedes(change.Origin.Committed) || !slices.ContainsFunc(change.Origin.Names, from.IsOf) {
			continue
		}
		gone := slices.DeleteFunc(slices.Clone(from.Removed), func(hash Hash) bool { return left[hash] <= 0 })
		if gone.size() < max(2*weakEvidence, from.Removed.size()*3/4) {
			continue
		}
		for _, hash := range gone {
			if left[hash]--; left[hash] >= 0 {
				s.add(from, hash)
			}
		}
	}
}
