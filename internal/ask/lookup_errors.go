package ask

import (
	"context"
	"time"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/ask/param"
	"egg-checkpoint/internal/incident"
	"egg-checkpoint/internal/index"
	"egg-checkpoint/internal/store"
	"egg-checkpoint/internal/text"
)

// ErrorsLookup asks for failed calls, grouped by what went wrong.
type ErrorsLookup struct {
	Filter checkpoint.Filter
	incident.Search
	// Limit keeps the first groups; 0 is all.
	Limit int
}

// Params declares the request.
func (l *ErrorsLookup) Params() []param.Param {
	like := param.Param{
		Name: "like", Placeholder: "TEXT", Type: param.String, Usage: "Only the errors that are in this output of a failed command",
		Get: func() string {
			if l.Like == nil {
				return ""
			}
			return l.Like.Text
		},
		Set: func(output string, _ time.Time) (err error) {
			l.Like, err = incident.Like(output)
			return err
		},
	}
	return append([]param.Param{
		like,
		param.Switch(&l.AllTools, "all_tools", "List the failures of all tools, not only of shell commands"),
		param.Count(&l.Limit, "limit", "Keep the first N errors; 0 is all"),
	}, param.Filter(&l.Filter)...)
}

// ErrorGroups is the answer to an ErrorsLookup.
type ErrorGroups struct {
	Groups []incident.Group `json:"errors"`
	// Total counts the groups, before the limit.
	Total int `json:"total"`
	Meta
}

const errorsRoute = "/api/v1/errors"

// Filtering implements Filtered.
func (l *ErrorsLookup) Filtering() *checkpoint.Filter { return &l.Filter }

// Errors puts an ErrorsLookup.
func (a Answerer) Errors(ctx context.Context, lookup ErrorsLookup) (*ErrorGroups, error) {
	return lookUp[*ErrorGroups](ctx, a, &lookup)
}

// Fetch implements Lookup.
func (l *ErrorsLookup) Fetch(ctx context.Context, server Server) (Answer, error) {
	return fetch(ctx, server, errorsRoute, l.Params(), nil, func(found *ErrorGroups) bool { return found.Groups != nil })
}

// mostTallied bounds the checkpoints of a vast store that one answer groups, since all their failures are in memory at once.
const mostTallied = 20_000

func (l *ErrorsLookup) from(ctx context.Context, r *reading) (Answer, error) {
	query, err := r.queryFor(ctx, l.Filter)
	if err != nil {
		return nil, err
	}
	cursor, err := store.Select(ctx, r.view, failuresQuery(query, l.Like))
	if err != nil {
		return nil, err
	}
	tally, cut := newFailureTally(l.Search), false
	err = r.each(ctx, cursor, nil, func(page []*store.Record) (_ bool, err error) {
		cut = r.about.Vast && len(tally.records) >= mostTallied
		for i := 0; i < len(page) && !cut && err == nil; i++ {
			err = tally.add(page[i])
		}
		return !cut, err
	})
	if err != nil {
		return nil, err
	}
	found := &ErrorGroups{Meta: r.meta()}
	if cut {
		found.Warn(Skipped, "the answer is incomplete: it counts only the newest %s checkpoints with failures; use --since or a filter",
			text.Count(len(tally.records)))
	}
	found.Groups, found.Total, err = tally.groups(ctx, l.Limit)
	return found, err
}

// failuresQuery narrows a query to the checkpoints that may have a failure like a pattern, which may be nil.
func failuresQuery(query store.Query, like *incident.Pattern) store.Query {
	query.Parts, query.AnyKey = index.WithSightings, []index.Key{index.AnyFailureKey}
	switch {
	case like == nil:
	case like.Fragment != "":
		query.EveryText = []string{like.Fragment}
	default:
		query.AnyKey = nil
		for _, symptom := range like.Symptoms {
			query.AnyKey = append(query.AnyKey, index.SymptomKey(symptom.Key))
		}
	}
	return query
}

// failureTally is an incident.Grouper of records.
type failureTally struct {
	tally   *incident.Grouper
	records []*store.Record
}

func newFailureTally(search incident.Search) *failureTally {
	return &failureTally{tally: incident.NewGrouper(search)}
}

func (t *failureTally) add(record *store.Record) error {
	sightings, err := record.Sightings()
	t.tally.Add(incident.Source{ID: record.ID, SessionID: record.SessionID, Person: record.Person, Sightings: sightings})
	t.records = append(t.records, record)
	return err
}

func (t *failureTally) groups(ctx context.Context, limit int) ([]incident.Group, int, error) {
	return t.tally.Groups(limit, func(source int) ([]incident.Incident, error) {
		record := t.records[source].Bare()
		if err := store.Load(ctx, []*store.Record{record}, store.Want{Parts: index.WithIncidents}); err != nil {
			return nil, err
		}
		return record.Incidents()
	})
}
