package review

import (
	"cmp"
	"slices"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/cost"
)

// scope says which events bear on some commits. Others on the same branch or in the same pipeline count too,
// since one agent may code and another test.
type scope struct {
	change  *Change
	commits []Commit
	// code has the commits' files that are not prose.
	code fileSet
	// files is code as a list, and narrow has the answers of isNarrow, which fills both.
	files  []string
	narrow map[*Event]bool
	// parts is by session.
	parts               map[string][]cost.Period
	branches, pipelines map[string]bool
	checkouts           map[checkout]bool
	// began is the time of the first edit. first and made are those of the first commit and the last.
	began, first, made checkpoint.Time
	// earliest is the time of the first event of the commits' sessions.
	earliest checkpoint.Time
}

// checkout is a working tree, whose edits every session in it sees before they are committed.
type checkout struct {
	person checkpoint.Label
	folder string
}

func (s *Session) checkout() checkout { return checkout{s.Person, s.Checkout} }

func (t *Timeline) scopeOf(change *Change, commits []Commit) *scope {
	s := &scope{
		change: change, commits: commits, code: fileSet{}, parts: map[string][]cost.Period{},
		branches: map[string]bool{}, pipelines: map[string]bool{}, checkouts: map[checkout]bool{},
		began: never, first: never, earliest: never,
	}
	if change.Branch != "" {
		s.branches[change.Branch] = true
	}
	for _, commit := range commits {
		s.began, s.first, s.made = min(s.began, commit.At), min(s.first, commit.At), max(s.made, commit.At)
		for _, file := range commit.Files {
			if isCode(file) {
				s.code.add(file)
			}
		}
		for _, part := range commit.parts {
			s.addPart(part, t.bySession[part.session], t.endOf(part))
		}
	}
	s.earliest = min(s.earliest, s.began)
	return s
}

// addPart takes the work to be on the branch where the part ended: agents often start on main, and make a branch only to commit.
func (s *scope) addPart(part part, events []event, last event) {
	s.parts[part.session] = append(s.parts[part.session], part.Period)
	s.began = min(s.began, part.First)
	if len(events) == 0 {
		return
	}
	s.earliest = min(s.earliest, events[0].At)
	s.branches[last.Branch] = true
	if pipeline := string(last.session.Pipeline); pipeline != "" {
		s.pipelines[pipeline] = true
	}
	if last.session.Checkout != "" {
		s.checkouts[last.session.checkout()] = true
	}
}

func (s *scope) isInPart(session string, at checkpoint.Time) bool {
	return slices.ContainsFunc(s.parts[session], func(period cost.Period) bool { return period.Holds(at) })
}

// has reports whether what a session did at some time, on some branch, bears on the commits.
func (s *scope) has(session *Session, branch string, at checkpoint.Time) bool {
	isInPipeline := s.pipelines[string(session.Pipeline)]
	switch {
	case s.parts[session.SessionID] != nil:
		return s.branches[branch] || branch == "" || isInPipeline || s.isInPart(session.SessionID, at)
	case s.checkouts[session.checkout()] && s.branches[branch]:
		return at >= s.began
	}
	return at >= s.first && (isInPipeline || s.branches[branch] && !s.change.isShared(branch))
}

func (s *scope) hasFile(e *Event) bool { return len(s.code.editedBy(e)) > 0 }

// eventsIn returns the events of a scope up to a time. They end at the first edit after the last commit: later runs test other code.
func (t *Timeline) eventsIn(s *scope, until checkpoint.Time) (events []event, wentOn bool) {
	// A fork repeats the events of the session that it came from.
	type identity struct {
		kind       EventKind
		at         checkpoint.Time
		path, text string
	}
	doneBy := map[identity]*Session{}
	for _, e := range between(t.events, cost.Period{First: s.earliest, Last: until}) {
		if !s.has(e.session, e.Branch, e.At) {
			continue
		}
		if e.At > s.made && (e.mayEditCode() || e.Kind == Committed && e.Entry != 0) {
			return events, true
		}
		key := identity{e.Kind, e.At, e.Path, e.Text}
		doneBy[key] = cmp.Or(doneBy[key], e.session)
		if doneBy[key] == e.session {
			events = append(events, e)
		}
	}
	return events, false
}

// Reach says which other sessions may bear on a change: those on some branches or in some pipelines, within a period.
type Reach struct {
	Branches, Pipelines []string
	// Until is 0 for no end.
	Since, Until checkpoint.Time
}

// Add widens a reach to take in another.
func (r *Reach) Add(other Reach) {
	if len(r.Branches)+len(r.Pipelines) == 0 {
		*r = other
		return
	} else if len(other.Branches)+len(other.Pipelines) == 0 {
		return
	}
	union := func(a, b []string) []string { return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b)))) }
	r.Branches, r.Pipelines = union(r.Branches, other.Branches), union(r.Pipelines, other.Pipelines)
	isOpen := r.Until == 0 || other.Until == 0
	r.Since, r.Until = min(r.Since, other.Since), max(r.Until, other.Until)
	if isOpen {
		r.Until = 0
	}
}

// ReachOf needs only the sessions behind the change's commits to be on the timeline.
func (t *Timeline) ReachOf(change Change) (reach Reach) {
	// A checkpoint is dated by the end of its session, which may come this long after a run that counts.
	const day, week = 24 * 60 * 60 * 1e6, 7 * 24 * 60 * 60 * 1e6
	s := t.scopeOf(&change, t.settle(&change))
	reach.Since = s.began
	if change.MergedAt != 0 {
		reach.Until = change.MergedAt + week
	}
	for branch := range s.branches {
		if s.change.isShared(branch) && (branch == "" || len(s.checkouts) == 0) {
			continue
		}
		reach.Branches = append(reach.Branches, branch)
	}
	if len(reach.Branches) > 0 && !slices.ContainsFunc(reach.Branches, func(branch string) bool { return !s.change.isShared(branch) }) {
		reach.Until = s.made + day
	} else {
		reach.Branches = slices.DeleteFunc(reach.Branches, s.change.isShared)
	}
	for pipeline := range s.pipelines {
		reach.Pipelines = append(reach.Pipelines, pipeline)
	}
	slices.Sort(reach.Branches)
	slices.Sort(reach.Pipelines)
	return reach
}
