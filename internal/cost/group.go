package cost

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"egg-checkpoint/checkpoint"
)

// dimension gives a group's key in one of cost.Dimensions. It has one of its functions.
type dimension struct {
	ofStep   func(*Step) string
	ofCharge func(*Charge) string
	ofSpan   func(*Step, *Span) string
}

// keyOf is for a dimension that has no ofCharge.
func (d dimension) keyOf(s *Step, span *Span) string {
	if d.ofSpan != nil {
		return d.ofSpan(s, span)
	}
	return d.ofStep(s)
}

func dimensionNamed(name string, zone *time.Location) dimension {
	switch name {
	case "model":
		return dimension{ofCharge: canonicalModels()}
	case "branch":
		return dimension{ofCharge: func(c *Charge) string { return c.Branch }}
	case "pr":
		return dimension{ofSpan: pullRequestOf}
	case "merge":
		return dimension{ofSpan: func(_ *Step, span *Span) string { return span.Merge }}
	case "day", "week", "month":
		return dimension{ofCharge: calendar(name, zone)}
	}
	return dimension{ofStep: stepKeys[name]}
}

var stepKeys = map[string]func(*Step) string{
	"phase":    func(s *Step) string { return string(s.Phase) },
	"agent":    func(s *Step) string { return s.AgentType },
	"role":     func(s *Step) string { return s.Role },
	"pipeline": func(s *Step) string { return string(s.Pipeline) },
	"issue":    func(s *Step) string { return s.Issue.String() },
	"repo":     func(s *Step) string { return strings.ToLower(string(s.Repo)) },
	"status":   func(s *Step) string { return s.RunStatus },
	"session":  func(s *Step) string { return s.SessionID },
	"person":   func(s *Step) string { return checkpoint.PersonName(checkpoint.Label(s.Person)) },
	"program":  func(s *Step) string { return s.Program },
}

// pullRequestOf takes a step that has no spans by its own number.
func pullRequestOf(s *Step, span *Span) string {
	if s.InPipeline() || span == noSpan {
		return s.PR.String()
	}
	return span.PR.String()
}

func canonicalModels() func(*Charge) string {
	known := map[string]string{}
	return func(c *Charge) string {
		name, found := known[c.Model]
		if !found {
			name = CanonicalModel(c.Model)
			known[c.Model] = name
		}
		return name
	}
}

// IsCalendar reports whether a dimension's groups depend on the time zone.
func IsCalendar(dimension string) bool {
	return dimension == "day" || dimension == "week" || dimension == "month"
}

// calendar spells a charge's day, week or month. Neighbours mostly share a day, so it keeps the last one.
func calendar(unit string, zone *time.Location) func(*Charge) string {
	var lastDay [2]int
	var key string
	return func(c *Charge) string {
		at := c.At.In(zone)
		if day := [2]int{at.Year(), at.YearDay()}; day != lastDay {
			lastDay, key = day, CalendarKey(unit, at)
		}
		return key
	}
}

// CalendarKey spells the day, the ISO week or the month of a time.
func CalendarKey(unit string, at time.Time) string {
	switch unit {
	case "week":
		year, week := at.ISOWeek()
		return fmt.Sprintf("%04d-W%02d", year, week)
	case "month":
		return at.Format("2006-01")
	}
	return at.Format(time.DateOnly)
}

// keySeparator is in no stored text, since it is not valid UTF-8.
const keySeparator = "\xff"

type grouper struct {
	by     []string
	byPR   bool
	keyers []dimension
	groups map[string]*tally
	// keys are those of the latest charge, and latest is its group.
	keys   []string
	latest *tally
	// span is that of the charge that is being added.
	span   *Span
	joined []byte
}

type tally struct {
	Group
	last *Step
}

func newGrouper(by []string, zone *time.Location) *grouper {
	g := &grouper{by: by, groups: map[string]*tally{}, keys: make([]string, len(by)), span: noSpan, byPR: slices.Contains(by, "pr")}
	for _, name := range by {
		g.keyers = append(g.keyers, dimensionNamed(name, cmp.Or(zone, time.UTC)))
	}
	return g
}

// splitsSteps reports whether one step's charges may fall in several groups.
func (g *grouper) splitsSteps() bool {
	return slices.ContainsFunc(g.keyers, func(d dimension) bool { return d.ofCharge != nil })
}

// areTogether reports whether two steps within a span fall in one group. The grouper must not split steps.
func (g *grouper) areTogether(a, b *Step, span *Span) bool {
	return !slices.ContainsFunc(g.keyers, func(d dimension) bool { return d.keyOf(a, span) != d.keyOf(b, span) })
}

func (g *grouper) add(s *Step, charge *Charge) {
	group := g.groupOf(s, charge)
	if group.last != s {
		group.last = s
		group.Checkpoints++
		if g.byPR && !slices.Contains(group.Repos, string(s.Repo)) {
			group.Repos = append(group.Repos, strings.Clone(string(s.Repo)))
		}
	}
	group.Models = AddUse(group.Models, &charge.Use)
}

// reserve gives a step's group room for some uses, if it is new. The grouper must not split steps.
func (g *grouper) reserve(s *Step, uses int) {
	if group := g.groupOf(s, nil); group.Models == nil {
		group.Models = make([]Use, 0, uses)
	}
}

func (g *grouper) groupOf(s *Step, charge *Charge) *tally {
	sameStep := g.latest != nil && g.latest.last == s
	same := g.latest != nil
	for i, d := range g.keyers {
		key := g.keys[i]
		if d.ofCharge != nil {
			key = cmp.Or(d.ofCharge(charge), None)
		} else if !sameStep || d.ofSpan != nil {
			key = cmp.Or(d.keyOf(s, g.span), None)
		}
		same = same && key == g.keys[i]
		g.keys[i] = key
	}
	if same {
		return g.latest
	}
	g.joined = g.joined[:0]
	for _, key := range g.keys {
		g.joined = append(append(g.joined, key...), keySeparator...)
	}
	g.latest = g.groups[string(g.joined)]
	if g.latest == nil {
		g.latest = &tally{Group: Group{Keys: slices.Clone(g.keys)}}
		g.groups[string(g.joined)] = g.latest
	}
	return g.latest
}

// merge takes over the groups of a grouper that has added other steps.
func (g *grouper) merge(other *grouper) {
	for key, theirs := range other.groups {
		ours := g.groups[key]
		if ours == nil {
			g.groups[key] = theirs
			continue
		}
		ours.Checkpoints += theirs.Checkpoints
		ours.Models = addUses(ours.Models, theirs.Models)
		for _, repo := range theirs.Repos {
			if !slices.Contains(ours.Repos, repo) {
				ours.Repos = append(ours.Repos, repo)
			}
		}
	}
}

func (g *grouper) sorted() []Group {
	groups := make([]Group, 0, len(g.groups))
	for _, group := range g.groups {
		groups = append(groups, group.Group)
	}
	SortGroups(groups, g.by)
	return groups
}
