package blame

import (
	"slices"
	"strings"

	"egg-checkpoint/checkpoint"
)

// The ways in which a link is known.
const (
	// ByContent means that the transcript has the lines.
	ByContent = "content"
	// ByHook means that a checkpoint was recorded for the commit.
	ByHook = "hook"
	// ByCommand means that the transcript has the `git commit` that made the commit.
	ByCommand = "command"
)

// Stretch is consecutive lines of one commit and one edit. What is not known is null.
type Stretch struct {
	// Start and End count from 1, and both are included.
	Start        int              `json:"start"`
	End          int              `json:"end"`
	SessionID    checkpoint.Label `json:"session_id"`
	CheckpointID checkpoint.Label `json:"checkpoint_id"`
	// Commit is null for lines that are not committed.
	Commit checkpoint.Label `json:"commit_sha"`
	// Entry is the number of the edit in the checkpoint's transcript, and At its time.
	Entry  checkpoint.Number `json:"entry"`
	At     checkpoint.Time   `json:"timestamp"`
	Link   checkpoint.Label  `json:"link"`
	Person checkpoint.Label  `json:"person"`
	Title  checkpoint.Label  `json:"title"`
}

// KeysOfLines returns the keys of all work that could explain these lines.
func KeysOfLines(lines []Line) (keys Hashes) {
	const sampled = 8
	t := hashLines(lines)
	byOrigin := map[*Origin]Hashes{}
	for i, origin := range t.origins {
		if origin != nil {
			byOrigin[origin] = append(byOrigin[origin], t.hashes[i])
		}
	}
	for origin, hashes := range byOrigin {
		for _, name := range origin.Names {
			keys = append(keys, FileKeys(name)...)
		}
		keys = append(keys, commitKeys(origin.SHA, "")...)
		if hashes.size() >= renamedSize {
			keys = append(keys, sampleOf(hashes, sampled)...)
		}
	}
	return distinct(keys)
}

// TraceFile says who wrote each of a file's lines. writers is the work that a store has under KeysOfLines.
func TraceFile(lines []Line, writers []SessionWork) (stretches []Stretch) {
	t := hashLines(lines)
	sources := sourcesOf(writers)
	owners := make([]*source, len(lines))
	for i, owner := range t.assign(sources, func(mark byte, _ Hash) bool { return mark == markAdded }) {
		owners[t.places[i]] = owner
	}
	fillGaps(lines, t, owners)
	cut := map[*Origin]*source{}
	for i, line := range lines {
		stretch := Stretch{Commit: checkpoint.Label(line.Origin.SHA)}
		owner := owners[i]
		link := ByContent
		if _, known := cut[line.Origin]; !known {
			cut[line.Origin] = cutEditBehind(line.Origin, sources, writers)
		}
		if owner == nil {
			owner, link = cut[line.Origin], ByHook
		}
		if owner != nil {
			by := owner.writer
			stretch.SessionID = checkpoint.Label(by.SessionID)
			stretch.CheckpointID = checkpoint.Label(by.CheckpointID)
			stretch.Person, stretch.Title = by.Person, by.Title
			stretch.Entry = checkpoint.Number(owner.Entry)
			stretch.At = owner.At
			stretch.Link = checkpoint.Label(link)
		}
		stretches = extend(stretches, stretch, i+1)
	}
	return stretches
}

// extend adds a line to the last stretch if all else is the same, and otherwise starts a new one.
func extend(stretches []Stretch, next Stretch, number int) []Stretch {
	if len(stretches) > 0 {
		last := &stretches[len(stretches)-1]
		next.Start, next.End = last.Start, last.End
		if next == *last {
			last.End = number
			return stretches
		}
	}
	next.Start, next.End = number, number
	return append(stretches, next)
}

// fillGaps gives lines that prove nothing themselves, such as blank ones and a lone brace, to the session
// that wrote the lines on both sides in the same commit. Where the commit's lines end, one side is enough for a blank line.
func fillGaps(lines []Line, t *hashedText, owners []*source) {
	sizes := make([]int, len(lines))
	for i, place := range t.places {
		sizes[place] = t.hashes[i].size()
	}
	for start, end := 0, 0; start < len(lines); start = max(end, start+1) {
		origin := lines[start].Origin
		provesNothing := func(i int) bool { return owners[i] == nil && lines[i].Origin == origin && sizes[i] < weakEvidence/2 }
		for end = start; end < len(lines) && provesNothing(end); {
			end++
		}
		var sides []*source
		for _, i := range []int{start - 1, end} {
			if i >= 0 && i < len(lines) && lines[i].Origin == origin {
				sides = append(sides, owners[i])
			}
		}
		if len(sides) == 0 || slices.Contains(sides, nil) || sides[0].writer.SessionID != sides[len(sides)-1].writer.SessionID {
			continue
		}
		for i := start; i < end; i++ {
			if len(sides) == 2 || strings.Trim(lines[i].Text, " \t\r,;()") == "" {
				owners[i] = sides[0]
			}
		}
	}
}

// cutEditBehind returns the edit that stands for a commit's unexplained lines, or nil.
// It is the last one of the file whose text was cut, by the session that a hook recorded for the commit.
func cutEditBehind(origin *Origin, sources []*source, writers []SessionWork) (last *source) {
	recorded := map[string]bool{}
	for _, writer := range writers {
		if slices.ContainsFunc(writer.Commits, func(made SessionCommit) bool { return made.Entry == 0 && made.matchesSHA(origin.SHA) }) {
			recorded[writer.SessionID] = true
		}
	}
	for _, from := range sources {
		fits := from.Cut && recorded[from.writer.SessionID] && from.precedes(origin.Committed) && slices.ContainsFunc(origin.Names, from.IsOf)
		if fits && (last == nil || from.At >= last.At) {
			last = from
		}
	}
	return last
}

// Within returns the parts of stretches that lie between two lines.
func Within(stretches []Stretch, start, end int) []Stretch {
	within := []Stretch{}
	for _, stretch := range stretches {
		stretch.Start = max(stretch.Start, start)
		stretch.End = min(stretch.End, end)
		if stretch.Start <= stretch.End {
			within = append(within, stretch)
		}
	}
	return within
}
