package review

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/blame"
	"egg-checkpoint/internal/cost"
)

// Change is what is reviewed.
type Change struct {
	// Commits are newest first.
	Commits []Commit
	// Branch is the one that the asker named, if any. The sessions tell which others the work was on.
	Branch string
	// DefaultBranch is the repository's, if that is known.
	DefaultBranch string
	// Sessions are known to belong to it, whether or not they wrote or tested any of it.
	Sessions []string
	// MergedAt, if set, is when the change was merged, after which no run is of it alone.
	MergedAt checkpoint.Time
}

// isShared reports whether a branch's name says nothing of the code that a checkout has, because everybody has their own.
func (c *Change) isShared(branch string) bool {
	return slices.Contains([]string{"", "HEAD", "main", "master", c.DefaultBranch}, branch)
}

// Commit is one commit of a change.
type Commit struct {
	SHA, Subject string
	// At is when its code was fixed: the moment of the commit, or of the last amend that added to it.
	At    checkpoint.Time
	Files []string

	// parts starts with that of the session that made the commit, if one did.
	parts []part
	// diff is nil for a commit that only the store knows.
	diff       *blame.Commit
	authorship blame.Authorship
	// byAgent says that an agent made the commit, and not only wrote its lines.
	byAgent bool
	// uncommitted marks a session's last edits, which stand in for a commit that the store does not know of.
	uncommitted bool
}

// part is the time in which a session worked on a commit.
type part struct {
	session string
	cost.Period
	// isMinor says that only a small share of the lines links the session to the commit, and isSlight that they are also one or two.
	isMinor, isSlight bool
}

// Sessions lists the ids of the sessions behind the commit.
func (c *Commit) Sessions() []string {
	ids := []string{}
	for _, part := range c.parts {
		ids = append(ids, part.session)
	}
	return ids
}

// InGit returns the commit with its diff, or else with what the store knows of it.
func (c *Commit) InGit() *blame.Commit {
	return cmp.Or(c.diff, &blame.Commit{SHA: c.SHA, Subject: c.Subject, Authored: c.At.In(time.UTC)})
}

// endOfSecond is the last instant that a date of git's can stand for.
func endOfSecond(at time.Time) checkpoint.Time { return checkpoint.At(at.Add(time.Second)) - 1 }

// Trace finds the sessions behind a commit of git's, which changes some files. writers has the work under blame.KeysOfCommit.
func Trace(diff *blame.Commit, files []string, writers []blame.SessionWork) Commit {
	c := Commit{SHA: diff.SHA, Subject: diff.Subject, At: endOfSecond(diff.Authored), Files: files, diff: diff}
	c.authorship = blame.AuthorshipOf(diff, writers)
	for _, contributor := range c.authorship.Contributors {
		worked := c.authorship.Sessions[contributor.SessionID]
		period := cost.Period{First: cmp.Or(worked.First, c.At), Last: cmp.Or(worked.Last, c.At)}
		isMinor := contributor.Link == blame.ByContent && 4*contributor.Lines < c.authorship.Added
		c.parts = append(c.parts, part{contributor.SessionID, period, isMinor, isMinor && contributor.Lines <= 2})
		c.byAgent = c.byAgent || contributor.Link != blame.ByContent
	}
	return c
}

// settle returns a change's commits with what only the timeline tells of them.
// It drops a minor part that was on other work, whose runs say nothing of this: its lines were copied, or are boilerplate.
// A slight part from before the work began is a coincidence, whatever its branch.
func (t *Timeline) settle(change *Change) []Commit {
	const day = 24 * 60 * 60 * 1e6
	own := map[string]bool{change.Branch: true}
	for _, commit := range change.Commits {
		for _, part := range commit.parts {
			if !part.isMinor {
				own[t.endOf(part).Branch] = true
			}
		}
	}
	maps.DeleteFunc(own, func(branch string, _ bool) bool { return change.isShared(branch) })
	commits := slices.Clone(change.Commits)
	for i := range commits {
		c := &commits[i]
		began := c.At - day
		if main := slices.DeleteFunc(slices.Clone(c.parts), func(p part) bool { return p.isMinor }); len(main) > 0 {
			began = slices.MinFunc(main, func(a, b part) int { return cmp.Compare(a.First, b.First) }).First
		}
		c.parts = slices.DeleteFunc(slices.Clone(c.parts), func(p part) bool {
			branch := t.endOf(p).Branch
			mayBeOwn := p.Last+day >= c.At && (len(own) == 0 || change.isShared(branch))
			return p.isMinor && !own[branch] && !mayBeOwn || p.isSlight && p.Last < began
		})
		c.At = t.momentOf(c)
	}
	return commits
}

// endOf returns the last event of a part, or an empty one if the timeline lacks its session.
func (t *Timeline) endOf(p part) event {
	events := t.bySession[p.session]
	if len(events) == 0 {
		return event{&Event{}, &Session{}}
	}
	return events[max(len(between(events, cost.Period{Last: p.Last}))-1, 0)]
}

// momentOf is when a commit was made, or amended with its last edit.
func (t *Timeline) momentOf(c *Commit) checkpoint.Time {
	at := c.At
	for _, part := range c.parts {
		at = max(at, part.Last)
	}
	if at == c.At {
		return t.beforeNextEdit(c)
	}
	amended := endOfSecond(c.InGit().Committed)
	for _, part := range c.parts {
		later := between(t.bySession[part.session], cost.Period{First: at, Last: amended})
		if call := slices.IndexFunc(later, func(e event) bool { return e.Kind == Committed }); call >= 0 {
			amended = later[call].At
		}
	}
	return max(at, amended)
}

// beforeNextEdit narrows the whole second that git gives, where the session that made a commit edited again within it.
func (t *Timeline) beforeNextEdit(c *Commit) checkpoint.Time {
	const second = 1e6
	for _, part := range c.parts {
		events := between(t.bySession[part.session], cost.Period{First: part.Last, Last: c.At})
		madeIt := slices.ContainsFunc(events, func(e event) bool { return e.Kind == Committed && e.At == part.Last })
		next := slices.IndexFunc(events, func(e event) bool { return e.mayEditCode() && e.At > max(part.Last, c.At-second) })
		if madeIt && next >= 0 {
			return events[next].At - 1
		}
	}
	return c.At
}

// Recorded returns the commits that the sessions themselves tell of, newest first, for an asker who has none of git's.
// Each has the files that its session edited since the one before. isWanted picks among the sessions' edits and commits.
func (t *Timeline) Recorded(isWanted func(*Session, *Event) bool) (commits []Commit) {
	pending := map[*Session]*Commit{}
	// made has the index of each session's last commit, and known that of each SHA's start, since forks repeat commits.
	made, known := map[*Session]int{}, map[string]bool{}
	for _, e := range t.events {
		isEdit := e.Kind == Edited && (e.FromTop || e.editsCode())
		if !isEdit && e.Kind != Committed {
			continue
		}
		last, hasMade := made[e.session]
		if !isEdit && e.Entry == 0 && hasMade && pending[e.session] == nil && strings.HasPrefix(e.SHA, commits[last].SHA) {
			// The hook recorded the commit that the session's command made.
			commits[last].SHA = e.SHA
			continue
		}
		c := cmp.Or(pending[e.session], &Commit{parts: []part{{session: e.session.SessionID, Period: cost.Period{First: e.At}}}, byAgent: true})
		c.At, c.parts[0].Last = e.At, e.At
		if isEdit {
			if e.Path != "" {
				c.Files = append(c.Files, e.Path)
			}
			pending[e.session] = c
			continue
		}
		delete(pending, e.session)
		delete(made, e.session)
		if start := e.SHA[:min(len(e.SHA), 7)]; isWanted(e.session, e.Event) && (start == "" || !known[start]) {
			c.SHA, c.Subject, known[start] = e.SHA, e.Text, true
			made[e.session], commits = len(commits), append(commits, *c)
		}
	}
	for _, s := range t.sessions {
		last := lastOf(t.bySession[s.SessionID], func(e event) bool { return e.session == s && e.Kind == Edited })
		if c := pending[s]; c != nil && isWanted(s, t.bySession[s.SessionID][last].Event) {
			c.uncommitted = true
			commits = append(commits, *c)
		}
	}
	slices.Reverse(commits)
	slices.SortStableFunc(commits, func(a, b Commit) int { return cmp.Compare(b.At, a.At) })
	return commits
}
