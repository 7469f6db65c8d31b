package query

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/analysis/price"
)

// None is the key of the group that has no value for a dimension.
const None = "(none)"

// Group is the spend of the checkpoints that share a key in each dimension.
type Group struct {
	Keys        []string                 `json:"keys"`
	Checkpoints int                      `json:"checkpoint_count"`
	Models      []checkpoint.ModelTokens `json:"models"`
}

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

// Dimensions lists what spend can be grouped by.
func Dimensions() (names []string) {
	for _, d := range dimensions {
		names = append(names, d.name)
	}
	return names
}

// ParseDimensions reads a list of Dimensions with commas between them.
func ParseDimensions(list string) (by []string, err error) {
	for word := range strings.SplitSeq(list, ",") {
		name, err := checkpoint.OneOf(word, Dimensions())
		if err != nil {
			return nil, err
		}
		if !slices.Contains(by, name) {
			by = append(by, name)
		}
	}
	return by, nil
}

// ByCalendar reports whether the groups depend on the zone.
func (r SpendRequest) ByCalendar() bool {
	return slices.ContainsFunc(r.By, func(name string) bool { return name == "day" || name == "week" || name == "month" })
}

func (r SpendRequest) dimensions() []string {
	if len(r.By) == 0 {
		return []string{"phase", "agent"}
	}
	return r.By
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
	Group
	last *step
}

func newGrouper(by []string, zone *time.Location) *grouper {
	g := &grouper{zone: cmp.Or(zone, time.UTC), groups: map[string]*tally{}, models: map[string]string{}}
	for _, name := range by {
		g.by = append(g.by, dimensions[slices.Index(Dimensions(), name)])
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
		key := cmp.Or(d.key(s, model, g.zone), None)
		// No stored text has this byte, which is not valid UTF-8.
		g.keys, g.joined = append(g.keys, key), append(append(g.joined, key...), 0xff)
	}
	group := g.groups[string(g.joined)]
	if group == nil {
		group = &tally{Group: Group{Keys: slices.Clone(g.keys)}}
		g.groups[string(g.joined)] = group
	}
	return group
}

func (g *grouper) sorted() []Group {
	groups := make([]Group, 0, len(g.groups))
	for _, group := range g.groups {
		groups = append(groups, group.Group)
	}
	slices.SortFunc(groups, func(a, b Group) int {
		for i, d := range g.by {
			order := strings.Compare(a.Keys[i], b.Keys[i])
			if numeric := d.name == "issue" || d.name == "pr"; numeric && a.Keys[i] != None && b.Keys[i] != None {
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

// Only regroups by one of the dimensions. Its groups have no count, since a checkpoint may have been in several.
func (s *Spending) Only(dimension string) *Spending {
	narrower, at, models := *s, slices.Index(s.By, dimension), map[string][]checkpoint.ModelTokens{}
	for _, group := range s.Groups {
		models[group.Keys[at]] = append(models[group.Keys[at]], group.Models...)
	}
	narrower.By, narrower.Groups, narrower.Warnings = []string{dimension}, nil, slices.Clone(s.Warnings)
	for _, key := range slices.Sorted(maps.Keys(models)) {
		narrower.Groups = append(narrower.Groups, Group{Keys: []string{key}, Models: models[key]})
	}
	return &narrower
}
