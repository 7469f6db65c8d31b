package pull

import (
	"cmp"
	"encoding/binary"
	"slices"
	"strings"
	"time"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/session"
)

const (
	second = checkpoint.Time(time.Second / time.Microsecond)
	hour   = 3600 * second
	// landingTime is how long after it was written a change is looked for on the default branch.
	landingTime = 90 * 24 * hour
	// leadTime is how long before a pull request's first sign the work on a branch of that name is taken to be for it.
	leadTime = 30 * 24 * hour
)

// ToDiff lists the commits that may have the lines of some trails.
func (h *History) ToDiff(trails []Trail) (shas []string) {
	var edits []checkpoint.Time
	for _, trail := range trails {
		for i := range trail.Stretches {
			if len(trail.Stretches[i].Lines) > 0 {
				edits = append(edits, trail.Stretches[i].From)
			}
		}
	}
	slices.Sort(edits)
	for _, commit := range h.Commits {
		if after, _ := slices.BinarySearch(edits, commit.Committed+second); after > 0 && commit.Committed <= edits[after-1]+landingTime {
			shas = append(shas, commit.SHA)
		}
	}
	return shas
}

// finder finds the work of stretches in a history.
type finder struct {
	*History
	bySHA     map[string]*Commit
	bySubject map[string][]*Commit
	// squashes has the landings that list a subject, or have it as their title.
	squashes map[string][]int
	// byLine has a key for each line that is looked for.
	byLine map[Line][]*Commit
}

// newFinder indexes only what some pieces look for, which is little of a long history.
func newFinder(history *History, diffs []Diff, pieces []*piece) *finder {
	f := &finder{history, map[string]*Commit{}, map[string][]*Commit{}, map[string][]int{}, map[Line][]*Commit{}}
	subjects := map[string]bool{}
	for _, p := range pieces {
		for _, made := range p.Commits {
			subjects[made.Subject] = made.Subject != ""
		}
		for _, line := range p.Lines {
			f.byLine[line] = nil
		}
	}
	for i := range history.Commits {
		commit := &history.Commits[i]
		f.bySHA[short(commit.SHA)] = commit
		if subjects[commit.Subject] {
			f.bySubject[commit.Subject] = append(f.bySubject[commit.Subject], commit)
		}
		if landing := &history.Landings[commit.Landing]; landing.SHA == commit.SHA {
			f.addSquash(commit.Landing, subjects)
		}
	}
	f.addDiffs(diffs)
	return f
}

func short(sha string) string { return sha[:min(len(sha), shortSHA)] }

func (f *finder) addSquash(at int, wanted map[string]bool) {
	add := func(subject string) {
		if wanted[subject] && !slices.Contains(f.squashes[subject], at) {
			f.squashes[subject] = append(f.squashes[subject], at)
		}
	}
	add(f.Landings[at].Title)
	for _, subject := range f.Landings[at].Squashed {
		add(subject)
	}
}

func (f *finder) addDiffs(diffs []Diff) {
	// Nearly all lines are not looked for, and a bit says so far sooner than the map.
	const bits = 1 << 20
	mayBeWanted := make([]uint64, bits/64)
	for line := range f.byLine {
		mayBeWanted[line%bits/64] |= 1 << (line % 64)
	}
	for _, diff := range diffs {
		commit := f.bySHA[short(diff.SHA)]
		for rest := diff.Lines; commit != nil && len(rest) >= 4; rest = rest[4:] {
			line := Line(binary.LittleEndian.Uint32(rest))
			if mayBeWanted[line%bits/64]&(1<<(line%64)) == 0 {
				continue
			}
			if commits, isWanted := f.byLine[line]; isWanted && (len(commits) == 0 || commits[len(commits)-1] != commit) {
				f.byLine[line] = append(commits, commit)
			}
		}
	}
}

// landingsOf returns the places of the landings that have a stretch's work, the surest first.
func (f *finder) landingsOf(s *Stretch) (landings []int) {
	for _, made := range s.Commits {
		if commit := f.commitOf(made); commit != nil {
			landings = append(landings, commit.Landing)
		}
	}
	if len(landings) == 0 {
		landings = f.withLines(s)
	}
	for i := 0; i < len(s.Commits) && len(landings) == 0; i++ {
		landings = f.squashOf(s.Commits[i])
	}
	return landings
}

// commitOf also finds a commit after a rebase, which keeps its subject and when it was written.
func (f *finder) commitOf(made session.Commit) *Commit {
	if commit := f.bySHA[short(made.SHA)]; commit != nil && strings.HasPrefix(commit.SHA, made.SHA) {
		return commit
	}
	for _, commit := range f.bySubject[made.Subject] {
		if wasDuring(made, commit.Authored) {
			return commit
		}
	}
	return nil
}

// wasDuring reports whether the call that made the commit may have been running. Hooks can make it a long one.
func wasDuring(made session.Commit, at checkpoint.Time) bool {
	return made.At-2*second <= at && at <= made.At+hour
}

// squashOf goes by a subject only if it says enough, and no other landing has it.
func (f *finder) squashOf(made session.Commit) []int {
	const fewestWords = 4
	landings := f.squashes[made.Subject]
	if len(landings) != 1 || len(strings.Fields(made.Subject)) < fewestWords || !mayLand(made.At, f.Landings[landings[0]].At) {
		return nil
	}
	return landings
}

func mayLand(written, landed checkpoint.Time) bool {
	return written-second <= landed && landed <= written+landingTime
}

// withLines counts each sampled line for the first commit that has it afterwards.
// A line tells nothing if many commits have it, or if it was there already.
func (f *finder) withLines(s *Stretch) (landings []int) {
	const manyCommits, soon = 4, 48 * hour
	votes := map[int]int{}
	var telling, found, added int
	var isSoon bool
	for _, line := range s.Lines {
		commits, first := len(f.byLine[line]), f.firstWith(line, s.From)
		if commits > manyCommits || commits > 0 && first == nil {
			continue
		}
		if telling++; first == nil {
			continue
		}
		found, isSoon = found+1, isSoon || first.Authored <= s.From+soon
		if line != line.removed() {
			added++
		}
		if votes[first.Landing]++; votes[first.Landing] == 1 {
			landings = append(landings, first.Landing)
		}
	}
	// Given days, somebody else removes the same lines, or writes a few of them.
	if 3*found < telling || !isSoon && (3*found < 2*telling || 2*added < found) {
		return nil
	}
	slices.SortFunc(landings, func(a, b int) int { return cmp.Or(votes[b]-votes[a], a-b) })
	return slices.DeleteFunc(landings, func(landing int) bool { return 3*votes[landing] < found })
}

func (f *finder) firstWith(line Line, written checkpoint.Time) (first *Commit) {
	for _, commit := range f.byLine[line] {
		if mayLand(written, commit.Committed) && (first == nil || commit.Committed < first.Committed) {
			first = commit
		}
	}
	return first
}
