package ask

import (
	"context"
	"slices"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/ask/param"
	"egg-checkpoint/internal/index"
	"egg-checkpoint/internal/pull"
	"egg-checkpoint/internal/store"
	"egg-checkpoint/internal/text"
)

// TrailsLookup asks where each run worked, and what it left there.
type TrailsLookup struct{ Selection }

const trailsRoute = "/api/v1/trails"

// Trails is the route by which a client gets what it sets against its checkout's history.
var Trails = Declaration[*TrailsLookup, *TrailList]{
	Description: Description{
		Name: "trails", Route: trailsRoute, RouteOnly: true,
		Summary: "List the branches, commits and pull requests of each run",
	},
	Defaults: func() *TrailsLookup { return &TrailsLookup{} },
	Answer: func(ctx context.Context, env *Env, lookup *TrailsLookup) (*TrailList, error) {
		return lookUp[*TrailList](ctx, env.Store, lookup)
	},
}

// Params declares the lookup.
func (l *TrailsLookup) Params() []param.Param { return l.Selection.Params() }

// TrailList is the answer to a TrailsLookup, with the newest run first.
type TrailList struct {
	Trails []pull.Trail `json:"trails"`
	Meta
}

// Fetch implements Lookup.
func (l *TrailsLookup) Fetch(ctx context.Context, server Server) (Answer, error) {
	return fetch(ctx, server, trailsRoute, l.Params(), nil, func(list *TrailList) bool { return list.Trails != nil })
}

// mostTrailed bounds the checkpoints of a vast store whose trails one answer has.
const mostTrailed = 20_000

const trailParts = index.WithFacts | index.WithTrail

func (l *TrailsLookup) from(ctx context.Context, r *reading) (Answer, error) {
	query, err := r.queryFor(ctx, l.Filter)
	if err != nil {
		return nil, err
	}
	most := l.Limit
	if r.about.Vast && (most == 0 || most > mostTrailed) {
		most = mostTrailed
	}
	query.Parts = trailParts
	records, err := r.all(ctx, query, most)
	if err != nil {
		return nil, err
	}
	list := &TrailList{Meta: r.meta()}
	if len(records) == mostTrailed && r.about.Vast {
		list.Warn(Skipped, "the answer is incomplete: pull requests were worked out for only the newest %s checkpoints; use --repo or --since",
			text.Count(mostTrailed))
	}
	list.Trails, err = trailsOf(records)
	return list, err
}

// trailsOf returns one trail for each run among some records, which are newest first and have their trailParts.
func trailsOf(records []*store.Record) ([]pull.Trail, error) {
	trails, places := []pull.Trail{}, map[checkpoint.RunID]int{}
	numbers := map[checkpoint.RunID]checkpoint.Number{}
	for i, run := range store.RunsOf(records) {
		record := records[i]
		at, isKnown := places[run]
		// A run's newest checkpoint holds the earlier ones, but for a label that has changed since.
		if isKnown && (record.PR == 0 || record.PR == numbers[run]) {
			trails[at].AddEarlier(&record.Header, 0)
			continue
		}
		trail, err := record.Trail()
		if err != nil {
			return nil, err
		}
		numbers[run] = record.PR
		if isKnown {
			trails[at].AddEarlier(&record.Header, trail.Stretches[0].Given)
			continue
		}
		trail.Repo = string(record.Repo)
		if record.Private {
			trail.Repo = ""
		}
		places[run], trails = len(trails), append(trails, trail)
	}
	return slices.Clip(trails), nil
}

// trailsAtHand reads no checkpoint, so it passes over the records whose parts are not cached.
func trailsAtHand(ctx context.Context, records []*store.Record) ([]pull.Trail, error) {
	if err := store.Load(ctx, records, store.Want{Parts: trailParts, IfCheap: true}); err != nil {
		return nil, err
	}
	return trailsOf(slices.DeleteFunc(records, func(record *store.Record) bool { return record.Problem != nil }))
}
