package pull

import (
	"cmp"
	"maps"
	"slices"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/cost"
)

// Request is a pull request. Inside this package, one without a Number stands for other work that was merged, or was not.
type Request struct {
	Number checkpoint.Number
	// Repo is the repository's name without its owner. It is "" for the asker's own.
	Repo string
	// Title and Branch are "" where nothing tells them.
	Title, Branch string
	Merged        bool
	MergedAt      checkpoint.Time
	// MergeSHA is the merge or the squash. It is "" after a rebase.
	MergeSHA string
	// Commits are those that MergeSHA brought in, or else those that its sessions made, newest first. The latter may be short.
	Commits []string
	// Sessions worked on its branch or are behind its commits. They are oldest first, and none is a pipeline's.
	Sessions []string
	// OpenedIn is the owner/name in its address, and OpenedFrom that of the checkout in which it was opened. Either may be "".
	OpenedIn, OpenedFrom string
	// Namesakes were opened from the same repository and have the same number, but in another, as a fork's and its upstream's may.
	// Their work is left out.
	Namesakes []Opening

	pieces []*piece
}

// Home is what the asker's checkout knows. The zero value is no checkout.
type Home struct {
	// Repos are the names of its repository.
	Repos []string
	// History is nil where git does not tell it.
	History *History
	Diffs   []Diff
}

// Attribution says what some trails were for.
type Attribution struct {
	// Requests are in the order of their numbers.
	Requests []*Request
	// AnyAtHome and AnyElsewhere say whether some trail is of the asker's repository, and of another.
	AnyAtHome, AnyElsewhere bool

	homeNames map[string]bool
	// sessions has the pieces of each, in order.
	sessions map[string][]*piece
}

// piece is a stretch, with what is found out about it.
type piece struct {
	*Stretch
	trail *Trail
	// until is when the next begins.
	until          checkpoint.Time
	previous, next *piece
	landings       []int
	// request is what its spend counts for, or nil. merge is "" where that is not known.
	request *Request
	merge   string
}

// Attribute gives each stretch to one pull request at most.
func Attribute(trails []Trail, home Home) *Attribution {
	a := &Attribution{sessions: map[string][]*piece{}}
	byRepo := map[string][]*piece{"": nil}
	names := namesOfHome(trails, home)
	a.homeNames = names
	for i := range trails {
		trail, repo := &trails[i], a.RepoOf(trails[i].Repo)
		if len(trail.Checkpoints) == 0 {
			continue
		}
		pieces := piecesOf(trail)
		byRepo[repo], a.sessions[trail.Session] = append(byRepo[repo], pieces...), append(a.sessions[trail.Session], pieces...)
		a.AnyAtHome, a.AnyElsewhere = a.AnyAtHome || repo == "", a.AnyElsewhere || repo != ""
	}
	for _, name := range slices.Sorted(maps.Keys(byRepo)) {
		r := &repository{name: name, names: map[string]bool{name: true}, pieces: byRepo[name], history: &History{}}
		if name == "" {
			r.names, r.diffs, r.knowsMerges = maps.Clone(names), home.Diffs, home.History != nil
			r.history, r.remotes = cmp.Or(home.History, r.history), home.Repos
		}
		a.Requests = append(a.Requests, r.attribute()...)
	}
	slices.SortStableFunc(a.Requests, func(a, b *Request) int { return cmp.Compare(a.Number, b.Number) })
	for _, pieces := range a.sessions {
		slices.SortStableFunc(pieces, byTime)
	}
	return a
}

func byTime(a, b *piece) int {
	if a.From == b.From {
		return cmp.Compare(a.trail.Session, b.trail.Session)
	}
	return cmp.Compare(a.From, b.From)
}

// namesOfHome takes the trails' only repository for the asker's, where the checkout has no name.
func namesOfHome(trails []Trail, home Home) map[string]bool {
	names := map[string]bool{}
	for _, repo := range home.Repos {
		names[repoName(repo)] = true
	}
	for i := 0; i < len(trails) && len(home.Repos) == 0; i++ {
		if trails[i].Repo != "" {
			names[repoName(trails[i].Repo)] = true
		}
		if len(names) > 1 {
			return map[string]bool{}
		}
	}
	return names
}

func piecesOf(trail *Trail) []*piece {
	all, pieces := make([]piece, len(trail.Stretches)), make([]*piece, len(trail.Stretches))
	for i := range all {
		all[i], pieces[i] = piece{Stretch: &trail.Stretches[i], trail: trail, until: cost.Always.Last}, &all[i]
		if i > 0 {
			all[i].previous, all[i-1].next, all[i-1].until = &all[i-1], &all[i], all[i].From
		}
	}
	return pieces
}

// RepoOf returns the Request.Repo of an owner/name.
func (a *Attribution) RepoOf(repo string) string {
	if repo == "" || a.homeNames[repoName(repo)] {
		return ""
	}
	return repoName(repo)
}

// Numbered returns a pull request of the asker's repository, or nil.
func (a *Attribution) Numbered(number checkpoint.Number) *Request {
	for _, r := range a.WithNumber(number) {
		if r.Repo == "" {
			return r
		}
	}
	return nil
}

// WithNumber returns the pull requests of all repositories that have a number.
func (a *Attribution) WithNumber(number checkpoint.Number) []*Request {
	compare := func(r *Request, number checkpoint.Number) int { return cmp.Compare(r.Number, number) }
	first, _ := slices.BinarySearchFunc(a.Requests, number, compare)
	end, _ := slices.BinarySearchFunc(a.Requests, number+1, compare)
	return a.Requests[first:max(first, end)]
}

// NumberAt returns the last pull request that a session had worked for by a time, or 0.
func (a *Attribution) NumberAt(session string, at checkpoint.Time) checkpoint.Number {
	for _, p := range slices.Backward(a.sessions[session]) {
		if p.From <= at && p.number() != 0 {
			return p.number()
		}
		// What is committed or edited for none is other work than that before it.
		if p.From <= at && p.request != nil {
			break
		}
	}
	return 0
}

func (p *piece) number() checkpoint.Number {
	if p.request == nil {
		return 0
	}
	return p.request.Number
}

// Spans says what each session's spend was for.
func (a *Attribution) Spans() cost.Spans {
	spans := cost.Spans{}
	for session, pieces := range a.sessions {
		for _, p := range pieces {
			spans.Add(session, cost.Span{From: p.From, PR: p.number(), Merge: p.merge})
		}
	}
	return spans
}

// SpansOf is Spans for the sessions of some requests, and leaves out what those spent on anything else.
func (a *Attribution) SpansOf(requests []*Request) cost.Spans {
	spans := cost.Spans{}
	for _, session := range WorkOf(requests).Sessions() {
		for _, p := range a.sessions[session] {
			span := cost.Span{From: p.From, LeftOut: true}
			if slices.Contains(requests, p.request) {
				span = cost.Span{From: p.From, PR: p.number(), Merge: p.merge}
			}
			spans.Add(session, span)
		}
	}
	return spans
}

// WorkOf returns the checkpoints that hold the work for some requests.
func WorkOf(requests []*Request) *checkpoint.Work {
	work := &checkpoint.Work{}
	for _, r := range requests {
		for _, p := range r.pieces {
			// A checkpoint holds what was done since the one before it.
			from, times := p.From, p.trail.Checkpoints
			holding, _ := slices.BinarySearch(times, p.until-1)
			if p.previous == nil {
				from = min(from, times[0])
			}
			work.Add(p.trail.Session, from, times[min(holding, len(times)-1)])
		}
	}
	return work
}

// Shared counts the request's sessions whose work for it has its spend counted for another.
func (r *Request) Shared() int {
	sessions := map[string]bool{}
	for _, p := range r.pieces {
		if p.request != r {
			sessions[p.trail.Session] = true
		}
	}
	return len(sessions)
}
