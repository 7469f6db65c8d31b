package pull

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/blame"
	"egg-checkpoint/internal/cost"
	"egg-checkpoint/internal/session"
)

// Change is some commits, with the sessions behind them. Branch is "" unless all the work on a branch is meant.
type Change struct {
	Sessions []string
	Branch   string
	Commits  []*blame.Commit
}

// Spans leaves out of some trails' spend what was not for the change.
// A session in which nothing is found counts whole, since it is behind the change by lines that were not sampled.
func (c *Change) Spans(trails []Trail) cost.Spans {
	lines, spans, isFound := c.lines(), cost.Spans{}, map[string]bool{}
	slices.SortStableFunc(trails, func(a, b Trail) int { return cmp.Compare(a.StartedAt, b.StartedAt) })
	for _, trail := range trails {
		for i, counts := range c.stretchesFor(trail.Stretches, lines) {
			spans.Add(trail.Session, cost.Span{From: trail.Stretches[i].From, LeftOut: !counts})
			isFound[trail.Session] = isFound[trail.Session] || counts
		}
	}
	maps.DeleteFunc(spans, func(session string, _ []cost.Span) bool { return !isFound[session] })
	return spans
}

// stretchesFor tells which stretches were for the change. What led up to it counts with it, and so does a run's last word.
func (c *Change) stretchesFor(stretches []Stretch, lines map[Line]bool) []bool {
	counts, ledTo := make([]bool, len(stretches)), false
	for i, s := range slices.Backward(stretches) {
		if len(s.Commits) > 0 {
			ledTo = false
		}
		ledTo = ledTo || slices.ContainsFunc(s.Commits, c.has) || 2*countIn(s.Lines, lines) > len(s.Lines)
		counts[i] = ledTo || !isTrunk(c.Branch) && s.Branch == c.Branch
	}
	if last := len(counts) - 1; last > 0 && !stretches[last].Edited && len(stretches[last].Commits) == 0 {
		counts[last] = counts[last] || counts[last-1]
	}
	return counts
}

func (c *Change) has(made session.Commit) bool {
	return slices.ContainsFunc(c.Commits, func(commit *blame.Commit) bool {
		return made.SHA != "" && strings.HasPrefix(commit.SHA, made.SHA) ||
			made.Subject == commit.Subject && wasDuring(made, checkpoint.At(commit.Authored))
	})
}

func (c *Change) lines() map[Line]bool {
	lines := map[Line]bool{}
	for _, commit := range c.Commits {
		for _, change := range commit.Changes {
			for _, name := range change.Origin.Names {
				file := fileOf(name)
				for _, added := range change.Lines {
					line, _ := lineOf(blame.HashOf(added.Text), file)
					lines[line] = lines[line] || added.Origin != nil
				}
				for _, text := range change.Removed {
					line, _ := lineOf(blame.HashOf(text), file)
					lines[line.removed()] = true
				}
			}
		}
	}
	return lines
}

func countIn(lines []Line, set map[Line]bool) (count int) {
	for _, line := range lines {
		if set[line] {
			count++
		}
	}
	return count
}
