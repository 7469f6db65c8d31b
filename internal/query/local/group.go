package local

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/analysis/cost"
	"egg-checkpoint/internal/analysis/price"
)

type dimension struct {
	name string
	key  func(s *step, model string, zone *time.Location) string
}

var dimensions = []dimension{
	{"phase", func(s *step, _ string, _ *time.Location) string { return string(s.row.Phase) }},
	{"agent", func(s *step, _ string, _ *time.Location) string { return s.row.AgentType }},
	{"role", func(s *step, _ string, _ *time.Location) string { return s.facts.Role }},
	{"model", func(_ *step, model string, _ *time.Location) string { return model }},
	{"pipeline", func(s *step, _ string, _ *time.Location) string { return string(s.row.Pipeline) }},
	{"issue", func(s *step, _ string, _ *time.Location) string { return s.row.Issue.String() }},
	{"pr", func(s *step, _ string, _ *time.Location) string { return s.row.PR.String() }},
	{"repo", func(s *step, _ string, _ *time.Location) string { return strings.ToLower(string(s.row.Repo)) }},
	{"status", func(s *step, _ string, _ *time.Location) string { return s.runStatus }},
	{"session", func(s *step, _ string, _ *time.Location) string { return s.row.SessionID }},
	{"day", func(s *step, _ string, zone *time.Location) string {
		return s.row.CreatedAt.In(zone).Format(time.DateOnly)
	}},
	{"week", func(s *step, _ string, zone *time.Location) string {
		year, week := s.row.CreatedAt.In(zone).ISOWeek()
		return fmt.Sprintf("%04d-W%02d", year, week)
	}},
	{"month", func(s *step, _ string, zone *time.Location) string { return s.row.CreatedAt.In(zone).Format("2006-01") }},
}

type grouper struct {
	by     []dimension
	zone   *time.Location
	groups map[string]*tally
	models map[string]string
	keys   []string
	joined []byte
}

type tally struct {
	cost.Group
	last *step
}

func newGrouper(by []string, zone *time.Location) *grouper {
	g := &grouper{zone: cmp.Or(zone, time.UTC), groups: map[string]*tally{}, models: map[string]string{}}
	for _, name := range by {
		g.by = append(g.by, dimensions[slices.IndexFunc(dimensions, func(d dimension) bool { return d.name == name })])
	}
	return g
}

func (g *grouper) add(s *step) {
	for _, part := range s.spend {
		model, known := g.models[part.Model]
		if !known {
			model = price.Canonical(part.Model)
			g.models[part.Model] = model
		}
		group := g.groupOf(s, model)
		if group.last != s {
			group.last = s
			group.Checkpoints++
		}
		i := slices.IndexFunc(group.Models, func(other checkpoint.ModelTokens) bool { return other.Model == part.Model })
		if i < 0 {
			group.Models = append(group.Models, part)
		} else {
			group.Models[i].Tokens = group.Models[i].Plus(part.Tokens)
		}
	}
}

func (g *grouper) groupOf(s *step, model string) *tally {
	g.keys, g.joined = g.keys[:0], g.joined[:0]
	for _, d := range g.by {
		key := cmp.Or(d.key(s, model, g.zone), cost.None)
		// No stored text has this byte, which is not valid UTF-8.
		g.keys, g.joined = append(g.keys, key), append(append(g.joined, key...), 0xff)
	}
	group := g.groups[string(g.joined)]
	if group == nil {
		group = &tally{Group: cost.Group{Keys: slices.Clone(g.keys)}}
		g.groups[string(g.joined)] = group
	}
	return group
}

func (g *grouper) sorted() []cost.Group {
	groups := make([]cost.Group, 0, len(g.groups))
	for _, group := range g.groups {
		groups = append(groups, group.Group)
	}
	slices.SortFunc(groups, func(a, b cost.Group) int {
		for i, d := range g.by {
			order := strings.Compare(a.Keys[i], b.Keys[i])
			if numeric := d.name == "issue" || d.name == "pr"; numeric && a.Keys[i] != cost.None && b.Keys[i] != cost.None {
				order = cmp.Or(len(a.Keys[i])-len(b.Keys[i]), order)
			}
			if order != 0 {
				return order
			}
		}
		return 0
	})
	return groups
}
