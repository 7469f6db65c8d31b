package blame

import (
	"cmp"
	"math"
	"slices"
	"time"

	"egg-checkpoint/checkpoint"
)

// Sizes of text, in the characters that a Hash counts.
const (
	// strongEvidence is enough to show who wrote a stretch of a file.
	strongEvidence = 40
	// weakEvidence is enough if the stretch is all of an edit, or if its session is known to have written more of the same commit.
	weakEvidence = 8
	// renamedSize is the least that links lines to an edit of a file with another name. They must also be half of that edit.
	renamedSize = 60
)

const (
	// maxJoined is how many lines a formatter is taken to make of one.
	maxJoined = 12
	// maxStarts keeps a line that is all over a file from starting a run at each place. Runs still pass through it.
	maxStarts = 32
	// maxEditLines is how much of one edit is compared.
	maxEditLines = 20_000
	// maxClaims is how many claims on a text are weighed, the likeliest ones.
	maxClaims = 200_000
	// clockSlack allows for git's dates, which are in whole seconds.
	clockSlack = time.Second
)

// hashedText is the lines of a file or a diff that have a hash.
type hashedText struct {
	hashes Hashes
	// places has the index of each among all the lines. origins is nil for a line that is only there as context.
	places  []int
	origins []*Origin
	// starts has the places at which a line, or a few lines joined, have a hash.
	starts map[Hash][]int
}

func hashLines(lines []Line) *hashedText {
	plain := make([]string, len(lines))
	for i, line := range lines {
		plain[i] = line.Text
	}
	t := &hashedText{}
	for place, hash := range hashEach(plain) {
		if hash != 0 {
			t.hashes = append(t.hashes, hash)
			t.places = append(t.places, place)
			t.origins = append(t.origins, lines[place].Origin)
		}
	}
	return t
}

// eachJoin visits the hash of the first line, of the first two joined, and so on.
func eachJoin(lines Hashes, visit func(Hash)) {
	const longestLine = 160
	visit(lines[0])
	joined := lines[0]
	for _, next := range lines[1:min(len(lines), maxJoined)] {
		joined, _ = joined.join(next)
		if joined == 0 || joined.size() > longestLine {
			return
		}
		visit(joined)
	}
}

// pair is some lines of an edit and some of a text that are equal once joined. Mostly it is one of each.
type pair struct{ editStart, editEnd, start, end int }

// pairAt returns the shortest pair that starts at these lines.
func (t *hashedText) pairAt(lines Hashes, editStart, start int) (p pair, found bool) {
	if editStart >= len(lines) || start >= len(t.hashes) {
		return p, false
	}
	p = pair{editStart, editStart + 1, start, start + 1}
	written := lines[editStart]
	present := t.hashes[start]
	joinable := true
	for joinable && written.size() != present.size() {
		switch {
		case written.size() < present.size() && p.editEnd < len(lines):
			written, joinable = written.join(lines[p.editEnd])
			p.editEnd++
		case written.size() > present.size() && p.end < len(t.hashes):
			present, joinable = present.join(t.hashes[p.end])
			p.end++
		default:
			return p, false
		}
	}
	return p, joinable && written == present
}

// runsOf returns each longest series of pairs that an edit has with the text.
func (t *hashedText) runsOf(lines Hashes) (runs [][]pair) {
	if t.starts == nil {
		t.starts = make(map[Hash][]int, 4*len(t.hashes))
		for i := range t.hashes {
			eachJoin(t.hashes[i:], func(hash Hash) { t.starts[hash] = append(t.starts[hash], i) })
		}
	}
	passed := map[[2]int]bool{}
	for i := range lines {
		eachJoin(lines[i:], func(hash Hash) {
			if hash.size() < weakEvidence || len(t.starts[hash]) > maxStarts {
				return
			}
			for _, start := range t.starts[hash] {
				if passed[[2]int{i, start}] {
					continue
				}
				run := t.runThrough(lines, i, start)
				for _, p := range run {
					passed[[2]int{p.editStart, p.start}] = true
				}
				runs = append(runs, run)
			}
		})
	}
	return runs
}

func (t *hashedText) runThrough(lines Hashes, editStart, start int) (run []pair) {
	for editStart > 0 && start > 0 && lines[editStart-1] == t.hashes[start-1] {
		editStart, start = editStart-1, start-1
	}
	for p, found := t.pairAt(lines, editStart, start); found; p, found = t.pairAt(lines, p.editEnd, p.end) {
		run = append(run, p)
	}
	return run
}

// source is an edit that may have written the text, with its session and which of its lines already explain a line of the text.
type source struct {
	*Edit
	writer *SessionWork
	used   []bool
}

// claim says that an edit wrote some lines that one commit brought in.
type claim struct {
	*source
	origin *Origin
	pairs  []pair
	// evidence is the size of the whole run that the pairs are in. A line counts for less the more often the text has it.
	evidence float64
	whole    bool
}

// precedes reports whether an edit was made by a time of git's. Zero is the time of what is not yet committed.
func (e *Edit) precedes(at time.Time) bool {
	return at.IsZero() || e.At < checkpoint.At(at.Add(clockSlack))
}

// claimsOf returns an edit's claims, for those of its lines that counts accepts.
func (t *hashedText) claimsOf(from *source, counts func(mark byte, line Hash) bool) (claims []claim) {
	claimed := map[*Origin]int{}
	for _, run := range t.runsOf(from.Lines[:min(len(from.Lines), maxEditLines)]) {
		first := len(claims)
		evidence := 0.0
		for _, p := range run {
			evidence += float64(t.hashes[p.start:p.end].size()) / math.Sqrt(float64(t.repeatsOf(p)))
			origin := t.origins[p.start]
			if origin == nil || !from.precedes(origin.Committed) || !counts(markOf(from.Marks[p.editStart:p.editEnd]), t.hashes[p.start]) {
				continue
			}
			if len(claims) == first || claims[len(claims)-1].origin != origin {
				claims = append(claims, claim{source: from, origin: origin})
			}
			claims[len(claims)-1].pairs = append(claims[len(claims)-1].pairs, p)
			claimed[origin] += t.hashes[p.start:p.end].size()
		}
		for i := first; i < len(claims); i++ {
			claims[i].evidence = evidence
			claims[i].whole = run[0].editStart == 0 && run[len(run)-1].editEnd == len(from.Lines)
		}
	}
	return slices.DeleteFunc(claims, func(c claim) bool {
		renamed := c.evidence >= strongEvidence && claimed[c.origin] >= max(renamedSize, from.Lines.size()/2)
		// So little evidence wins no line, and an edit of repeated lines has very many such claims.
		return c.evidence < weakEvidence || !renamed && !slices.ContainsFunc(c.origin.Names, from.IsOf)
	})
}

// markOf gives joined lines one mark: markAdded if any of them is.
func markOf(marks string) byte {
	if slices.Contains([]byte(marks), markAdded) {
		return markAdded
	}
	return marks[0]
}

func (t *hashedText) repeatsOf(p pair) int {
	if p.end-p.start > 1 {
		return 1
	}
	return len(t.starts[t.hashes[p.start]])
}

// assign gives each line of the text to at most one edit, and each line of an edit to at most one place.
// The best evidence goes first. It returns the edit behind each line, or nil.
func (t *hashedText) assign(sources []*source, counts func(mark byte, line Hash) bool) []*source {
	var claims []claim
	for _, from := range sources {
		claims = append(claims, t.claimsOf(from, counts)...)
		if len(claims) > 2*maxClaims {
			slices.SortStableFunc(claims, compareClaims)
			claims = slices.Delete(claims, maxClaims, len(claims))
		}
	}
	slices.SortStableFunc(claims, compareClaims)
	type part struct {
		session string
		origin  *Origin
	}
	owners := make([]*source, len(t.hashes))
	known := map[part]bool{}
	for _, c := range claims {
		if c.evidence >= strongEvidence || c.whole && c.evidence >= 1.5*weakEvidence {
			if c.take(owners) {
				known[part{c.writer.SessionID, c.origin}] = true
			}
		}
	}
	for _, c := range claims {
		if known[part{c.writer.SessionID, c.origin}] && c.evidence >= weakEvidence {
			c.take(owners)
		}
	}
	return owners
}

// compareClaims puts the likelier claim first.
func compareClaims(a, b claim) int {
	// A rebase dates a commit anew. An edit since it was first made can be in it only by an amend.
	late := func(c claim) int {
		if c.precedes(c.origin.Authored) {
			return 0
		}
		return 1
	}
	committed := func(c claim) int64 {
		if c.origin.Committed.IsZero() {
			return math.MaxInt64
		}
		return c.origin.Committed.Unix()
	}
	return cmp.Or(late(a)-late(b), cmp.Compare(b.evidence, a.evidence), cmp.Compare(b.At, a.At), cmp.Compare(committed(a), committed(b)),
		// A fork repeats the edits of the session that it came from, and goes on for longer.
		cmp.Compare(a.writer.CreatedAt, b.writer.CreatedAt), cmp.Compare(a.writer.SessionID, b.writer.SessionID))
}

// take assigns the claim's lines that are still free, and reports whether there were any.
func (c claim) take(owners []*source) (took bool) {
	for _, p := range c.pairs {
		if owners[p.start] != nil || c.used[p.editStart] {
			continue
		}
		c.used[p.editStart], took = true, true
		for i := p.start; i < p.end; i++ {
			owners[i] = c.source
		}
	}
	return took
}

// sourcesOf lists the writers' edits. One whose marks do not fit its lines is left out, since a server may send anything.
func sourcesOf(writers []SessionWork) (sources []*source) {
	for w := range writers {
		for e := range writers[w].Edits {
			if edit := &writers[w].Edits[e]; len(edit.Marks) == len(edit.Lines) {
				sources = append(sources, &source{edit, &writers[w], make([]bool, len(edit.Lines))})
			}
		}
	}
	return sources
}
