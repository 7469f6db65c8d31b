package pull

import (
	"cmp"
	"slices"
	"strings"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/cost"
)

// repository attributes the pieces of one repository.
type repository struct {
	name string
	// names are those under which its pull requests may be opened. With none, any name is its own.
	names map[string]bool
	// remotes has the owner/name of each of the checkout's remotes.
	remotes     []string
	pieces      []*piece
	history     *History
	diffs       []Diff
	knowsMerges bool

	numbered map[checkpoint.Number]*Request
	// landed has the request of each of the history's landings.
	landed []*Request
	claims claims
}

// attribute takes the evidence from the surest to the least sure, and returns the requests that have a number.
func (r *repository) attribute() []*Request {
	r.numbered, r.claims = map[checkpoint.Number]*Request{}, claims{}
	slices.SortStableFunc(r.pieces, byTime)
	r.readLandings()
	found := newFinder(r.history, r.diffs, r.pieces)
	for _, p := range r.pieces {
		if p.landings = found.landingsOf(p.Stretch); len(p.landings) == 0 {
			p.landings = r.reworded(p)
		}
	}
	r.readOpenings()
	for _, p := range r.pieces {
		r.claimByLanding(p)
	}
	for _, p := range r.pieces {
		r.place(p)
	}
	r.placeTheRest()
	return r.gather()
}

// reworded finds a piece's commit under another subject: it was written at that time, and has the lines of the edits before it.
func (r *repository) reworded(p *piece) []int {
	for before := p.previous; len(p.Commits) > 0 && before != nil && len(before.Commits) == 0; before = before.previous {
		if len(before.landings) > 0 && wasDuring(p.Commits[0], r.history.Landings[before.landings[0]].Begun) {
			return before.landings[:1]
		}
	}
	return nil
}

func (r *repository) isTrunk(branch string) bool {
	return isTrunk(branch) || branch == r.history.Branch
}

func (r *repository) request(number checkpoint.Number) *Request {
	if r.numbered[number] == nil {
		r.numbered[number] = &Request{Number: number, Repo: r.name}
	}
	return r.numbered[number]
}

func (r *repository) readLandings() {
	requests := make([]Request, len(r.history.Landings))
	r.landed = make([]*Request, len(requests))
	for i, landing := range r.history.Landings {
		// A later commit with the same number is a backport, or speaks of the first.
		if r.landed[i] = r.numbered[landing.Number]; r.landed[i] != nil {
			continue
		}
		requests[i] = Request{Number: landing.Number, Title: landing.Title, Merged: true, MergedAt: landing.At, MergeSHA: landing.SHA}
		r.landed[i] = &requests[i]
		if landing.Number != 0 {
			r.numbered[landing.Number] = r.landed[i]
		}
		if !r.isTrunk(landing.Branch) {
			r.claims.add(landing.Branch, &claim{Request: r.landed[i], begun: landing.Begun, until: landing.At})
		}
	}
}

func (r *repository) readOpenings() {
	for _, p := range r.pieces {
		for _, opening := range p.Openings {
			if r.isConfirmed(p, opening) && len(r.names) > 0 {
				r.names[repoName(opening.Repo)] = true
			}
		}
	}
	for _, linked := range []bool{false, true} {
		for _, p := range r.pieces {
			for _, opening := range p.Openings {
				if opening.Linked == linked && (opening.Own || r.isNamed(opening.Repo)) {
					r.open(p, opening)
				}
			}
		}
	}
	for _, p := range r.pieces {
		// A forgotten run keeps one number, however many pull requests it opened.
		if p.Given == 0 || p.trail.Forgotten && !p.trail.InPipeline && r.isOnAnothersBranch(p) {
			continue
		}
		// A label holds for its own run, and for others' work on the branch where that run ended.
		if p.next == nil && !p.trail.InPipeline {
			r.open(p, Opening{PullLink: checkpoint.PullLink{Number: p.Given, At: p.From}})
		}
		p.request = r.request(p.Given)
	}
}

// isOnAnothersBranch reports whether a piece is on, or leads to, the branch of a pull request other than its label's.
func (r *repository) isOnAnothersBranch(p *piece) bool {
	if r.isTrunk(p.Branch) && p.next != nil {
		p = p.next
	}
	holder := r.claims.at(p.Branch, p.From)
	return holder != nil && holder.Number != 0 && holder.Number != p.Given
}

// isConfirmed reports whether the history has the same pull request. That tells a repository's other names, as after a rename.
func (r *repository) isConfirmed(p *piece, opening Opening) bool {
	known := r.numbered[opening.Number]
	if known == nil {
		return false
	}
	return opening.Title != "" && opening.Title == known.Title ||
		known.Branch != "" && known.Branch == cmp.Or(opening.Branch, p.Branch) ||
		slices.ContainsFunc(p.landings, func(landing int) bool { return r.landed[landing] == known })
}

func (r *repository) isNamed(repo string) bool {
	return repo == "" || len(r.names) == 0 || r.names[repoName(repo)]
}

// isNamesake reports whether an opening's number is already that of another repository's pull request.
func (r *repository) isNamesake(p *piece, opening Opening) bool {
	known := r.numbered[opening.Number]
	isItsRepo := func(repo string) bool { return strings.EqualFold(repo, opening.Repo) }
	switch {
	case known == nil || opening.Repo == "" || isItsRepo(known.OpenedIn) || r.isConfirmed(p, opening):
		return false
	case known.OpenedIn != "":
		return true
	case known.MergeSHA == "" || slices.ContainsFunc(r.remotes, isItsRepo):
		return false
	}
	return known.MergedAt < opening.At && !opening.Linked || known.Branch != "" && !r.isNamed(opening.Repo)
}

func (r *repository) open(p *piece, opening Opening) {
	branch := cmp.Or(opening.Branch, p.Branch)
	if r.isNamesake(p, opening) {
		known := r.numbered[opening.Number]
		opening.Branch = branch
		known.Namesakes = append(known.Namesakes, opening)
		return
	}
	holder := r.claims.at(branch, opening.At)
	if holder != nil && holder.Number == 0 && r.numbered[opening.Number] == nil {
		// It was merged by hand, with a message that names only the branch.
		holder.Number, holder.Title, r.numbered[opening.Number] = opening.Number, cmp.Or(opening.Title, holder.Title), holder.Request
	}
	request := r.request(opening.Number)
	isElsewhere := request.Branch != "" && request.Branch != branch
	if opening.Linked && (isElsewhere || request.Merged && request.MergedAt < opening.At) {
		return
	}
	request.Title = cmp.Or(request.Title, opening.Title)
	if request.OpenedIn == "" {
		request.OpenedIn, request.OpenedFrom = opening.Repo, p.trail.Repo
	}
	if request.Branch == "" && !r.isTrunk(branch) {
		r.claims.add(branch, &claim{Request: request, begun: p.arrival(), opened: opening.At, until: request.MergedAt})
	}
	request.pieces = append(request.pieces, p)
	if branch == p.Branch || r.claims.at(p.Branch, p.From) == nil {
		p.request = request
	}
}

// arrival is when the run came to the piece's branch, or else when it last opened a pull request there.
func (p *piece) arrival() checkpoint.Time {
	for p.previous != nil && p.previous.Branch == p.Branch && len(p.previous.Openings) == 0 {
		p = p.previous
	}
	return p.From
}

// claimByLanding learns from where a piece's work landed what no message says: the branch of a squash, or that a rebase merged it.
func (r *repository) claimByLanding(p *piece) {
	if len(p.landings) == 0 || r.isTrunk(p.Branch) {
		return
	}
	at := p.landings[0]
	landed, holder := r.landed[at], r.claims.at(p.Branch, p.From)
	// A commit that was neither squashed nor rebased does not tell when it was merged.
	tellsWhen := landed.Number != 0 || r.history.Landings[at].Begun < landed.MergedAt
	switch {
	case holder == nil || landed.MergedAt < holder.begun && tellsWhen:
		if landed.Branch == "" {
			r.claims.add(p.Branch, &claim{Request: landed, begun: p.From, until: landed.MergedAt})
		}
	case landed.Number == 0 && holder.MergeSHA == "":
		r.landed[at] = holder.Request
		holder.Merged, holder.MergedAt = true, max(holder.MergedAt, landed.MergedAt)
		// A commit that a fast-forward left as it was does not tell when it was merged.
		if landed.MergedAt > holder.opened && landed.MergedAt > p.until+hour {
			holder.until = holder.MergedAt
		}
	}
}

// place gives a piece to the request of its branch, or else to the one that its work landed with.
func (r *repository) place(p *piece) {
	if p.request != nil {
		return
	}
	if holder := r.claims.at(p.Branch, p.From); holder != nil {
		p.request = holder.Request
	} else if len(p.landings) > 0 {
		p.request = r.landed[p.landings[0]]
	}
}

// placeTheRest gives the pieces that tell nothing themselves to the work that they led to, or else to the work that they followed.
func (r *repository) placeTheRest() {
	unmerged, unmergedSince := &Request{}, map[string]checkpoint.Time{}
	for _, last := range r.pieces {
		var ledTo *Request
		for p := last; last.next == nil && p != nil; p = p.previous {
			if p.request == nil && ledTo != nil && r.leadsOn(p, ledTo) {
				p.request = ledTo
			} else if p.request == nil && len(p.Lines)+len(p.Commits) > 0 {
				p.request = unmerged
				unmergedSince[p.Branch] = min(cmp.Or(unmergedSince[p.Branch], p.From), p.From)
			}
			// Only looking at a branch does not make what came before work for it.
			if p.Edited || len(p.Commits)+len(p.Openings) > 0 {
				ledTo = p.request
			} else if p.request != ledTo {
				ledTo = nil
			}
		}
	}
	for _, p := range r.pieces {
		switch since, isUnmerged := unmergedSince[p.Branch]; {
		case p.request != nil:
		case p.followsOn():
			p.request = p.previous.request
		case isUnmerged && since <= p.From && !r.isTrunk(p.Branch):
			p.request = unmerged
		}
	}
}

// longPause is a break after which a session is taken to turn to something else.
const longPause = 12 * hour

// leadsOn reports whether a piece is the start of the next one's work, as when the branch is made only to commit.
func (r *repository) leadsOn(p *piece, next *Request) bool {
	const enoughToMiss = 3
	switch {
	case len(p.Commits) > 0 && !r.isTrunk(p.Branch) && p.Branch != p.next.Branch:
		return false
	case next.Number == 0 && next.Merged && len(p.Lines) >= enoughToMiss:
		return false
	}
	return p.Edited || len(p.Commits) > 0 || p.until-p.From < longPause || p.next.Branch != p.Branch && len(p.next.Commits) > 0
}

// followsOn reports whether a piece only rounds off the work before it.
func (p *piece) followsOn() bool {
	before := p.previous
	if before == nil || before.request == nil || before.Branch != p.Branch || p.From-before.From >= longPause {
		return false
	}
	return before.request.Number == 0 || !before.request.Merged || p.From <= before.request.MergedAt
}

func (r *repository) gather() (requests []*Request) {
	for _, p := range r.pieces {
		if p.request != nil && r.knowsMerges {
			p.merge = cost.Unmerged
			if p.request.Merged {
				p.merge = cost.Merged
			}
		}
		if p.request != nil {
			p.request.pieces = append(p.request.pieces, p)
		}
		for _, landing := range p.landings {
			for ; landing >= 0; landing = r.history.Landings[landing].Within {
				r.landed[landing].pieces = append(r.landed[landing].pieces, p)
			}
		}
	}
	for _, commit := range slices.Backward(r.history.Commits) {
		for at := commit.Landing; at >= 0; at = r.history.Landings[at].Within {
			if request := r.landed[at]; request.Number != 0 && request.MergeSHA == r.history.Landings[at].SHA {
				request.Commits = append(request.Commits, commit.SHA)
			}
		}
	}
	for _, request := range r.numbered {
		request.gather()
		requests = append(requests, request)
	}
	return requests
}

func (r *Request) gather() {
	if len(r.pieces) == 0 {
		return
	}
	slices.SortFunc(r.pieces, byTime)
	r.pieces = slices.Compact(r.pieces)
	isListed, subject := map[string]bool{}, ""
	var made []string
	for _, p := range r.pieces {
		if session := p.trail.Session; !p.trail.InPipeline && !isListed[session] {
			r.Sessions, isListed[session] = append(r.Sessions, session), true
		}
		for _, commit := range p.Commits {
			made, subject = append(made, commit.SHA), cmp.Or(subject, commit.Subject)
		}
	}
	r.pieces = slices.DeleteFunc(r.pieces, func(p *piece) bool { return p.trail.InPipeline })
	r.Title = cmp.Or(r.Title, subject)
	if r.MergeSHA == "" {
		slices.Reverse(made)
		r.Commits = slices.DeleteFunc(made, func(sha string) bool { return sha == "" })
	}
}
