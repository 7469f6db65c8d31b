package store

import (
	"context"
	"slices"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/index"
)

// Loose is checkpoints that no store keeps, such as those in the spool, as a View. Their parts are derived when they are asked for.
type Loose struct {
	NoSums
	Description About
	// Summaries are in the order written, and Content returns the file of one.
	Summaries []checkpoint.Summary
	Content   func(number int) ([]byte, error)
}

// None returns the view of a store that is not there.
func None(name string) View { return &Loose{Description: About{Name: name, NoStore: true}} }

// About implements View.
func (l *Loose) About(context.Context, Scope) (About, error) {
	about := l.Description
	for i := range l.Summaries {
		if l.Summaries[i].IsMarker() {
			about.Markers++
		}
	}
	return about, nil
}

// Candidates implements View.
func (l *Loose) Candidates(_ context.Context, query Query) (Cursor, error) {
	records := make([]*Record, len(l.Summaries))
	for i, summary := range l.Summaries {
		records[i] = &Record{Record: index.Record{Summary: summary}, Written: int64(i), From: l, Number: int64(i)}
	}
	return ListOf(records, query), nil
}

// Load implements Loader.
func (l *Loose) Load(_ context.Context, records []*Record, want Want) error {
	for _, r := range records {
		content, problem := l.Content(int(r.Number))
		if err := r.Fill(content, problem, want); err != nil {
			return err
		}
	}
	return nil
}

// ListOf returns a cursor over some records, which loads the parts of those that it yields.
// It passes over those that a query's names and scope rule out, so that their checkpoints are not read.
func ListOf(records []*Record, query Query) Cursor {
	m := &matcher{query: &query, ids: setOf(query.IDs), sessions: setOf(query.Sessions)}
	related := sessionsOf(query.RunsOf)
	records = slices.DeleteFunc(records, func(r *Record) bool {
		return !m.isNamed(r) || len(related) > 0 && !related[r.SessionID] || r.CreatedAt < query.Filter.Since
	})
	slices.SortFunc(records, NewestFirst)
	return &list{records, query.Want}
}

func sessionsOf(records []*Record) map[string]bool {
	sessions := map[string]bool{}
	for _, r := range records {
		sessions[r.SessionID] = true
	}
	return sessions
}

type list struct {
	rest []*Record
	want Want
}

func (l *list) Next(ctx context.Context, _ int) ([]*Record, error) {
	page := l.rest
	l.rest = nil
	return page, Load(ctx, page, l.want)
}

func (*list) Count(context.Context) (int, bool, error) { return 0, false, nil }

func (*list) Unread() int { return 0 }
