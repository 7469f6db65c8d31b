package store

import (
	"context"
	"slices"

	"egg-checkpoint/internal/cost"
)

// Join returns a view of a store together with a small one from this machine: its private store, or its spool.
// A checkpoint that both have comes from the first. name is added to the first store's, unless it is "".
func Join(ctx context.Context, first, second View, name string) (View, error) {
	records, err := All(ctx, second, Query{})
	if err != nil {
		return nil, err
	}
	about, err := second.About(ctx, nil)
	if err != nil || len(records)+len(about.Rejected) == 0 {
		return first, err
	}
	j := &joined{first: first, second: second, name: name, about: about, onlyInSecond: map[string]bool{}}
	for _, r := range records {
		j.onlyInSecond[r.ID] = true
	}
	const atOnce = 5000
	for some := range slices.Chunk(records, atOnce) {
		inBoth, err := All(ctx, first, Query{IDs: idsOf(some)})
		if err != nil {
			return nil, err
		}
		for _, r := range inBoth {
			delete(j.onlyInSecond, r.ID)
		}
	}
	if len(j.onlyInSecond)+len(about.Rejected) == 0 {
		return first, nil
	}
	return j, nil
}

func idsOf(records []*Record) []string {
	ids := make([]string, len(records))
	for i, r := range records {
		ids[i] = r.ID
	}
	return ids
}

type joined struct {
	first, second View
	name          string
	about         About
	onlyInSecond  map[string]bool
}

func (j *joined) About(ctx context.Context, scope Scope) (About, error) {
	about, err := j.first.About(ctx, scope)
	if j.name != "" {
		about.Name += " and " + j.name
	}
	about.NoStore = false
	about.Markers += j.about.Markers
	about.Rejected = slices.Concat(about.Rejected, j.about.Rejected)
	about.Notes = slices.Concat(about.Notes, j.about.Notes)
	return about, err
}

func (j *joined) Candidates(ctx context.Context, query Query) (Cursor, error) {
	cursor, err := j.first.Candidates(ctx, query)
	if err != nil {
		return nil, err
	}
	extra, err := j.extra(ctx, query)
	return merge(cursor, extra, query.IsPlain()), err
}

// extra returns what only the second store has. It counts as written later than all of the first.
func (j *joined) extra(ctx context.Context, query Query) ([]*Record, error) {
	const later = 1 << 48
	records, err := All(ctx, j.second, query)
	records = slices.DeleteFunc(records, func(r *Record) bool { return !j.onlyInSecond[r.ID] })
	for _, r := range records {
		r.Written += later
	}
	return records, err
}

// Sums takes the runs that the second store adds to out of the first's sums, and puts them in again as they are in both.
func (j *joined) Sums(ctx context.Context, scope Scope, into *cost.Regrouper) (bool, error) {
	summed, err := j.first.Sums(ctx, scope, into)
	if err != nil || !summed {
		return false, err
	}
	extra, err := j.extra(ctx, Query{})
	if err != nil {
		return false, err
	}
	sessions := Sessions(extra)
	if len(sessions) == 0 {
		return true, nil
	}
	changes := cost.Sums{}
	for sign, view := range map[int64]View{-1: j.first, 1: j} {
		records, err := All(ctx, view, Query{Sessions: sessions, Want: Want{Parts: SpendParts}})
		if err != nil || slices.ContainsFunc(records, hasProblem) {
			return false, err
		}
		runs := Settle(records)
		isInScope := func(step *cost.Step) bool { return scope.Sees(step.Repo) }
		if err := changes.Count(runs.Steps, isInScope, runs.Charges, sign); err != nil {
			return false, err
		}
	}
	into.AddSums(changes)
	return true, nil
}

func hasProblem(r *Record) bool { return r.Problem != nil }

// merged is a cursor with some more records in their places.
type merged struct {
	Cursor
	extra []*Record
	// extraCount is how many there were, and allFit says that they were chosen by all of the query.
	extraCount int
	allFit     bool
}

// merge takes extra records newest first.
func merge(cursor Cursor, extra []*Record, allFit bool) Cursor {
	if len(extra) == 0 {
		return cursor
	}
	return &merged{cursor, extra, len(extra), allFit}
}

func (m *merged) Next(ctx context.Context, wanted int) ([]*Record, error) {
	page, err := m.Cursor.Next(ctx, wanted)
	if err != nil {
		return nil, err
	}
	due := len(m.extra)
	if len(page) > 0 {
		due, _ = slices.BinarySearchFunc(m.extra, page[len(page)-1], NewestFirst)
	}
	page = slices.Concat(page, m.extra[:due])
	m.extra = m.extra[due:]
	slices.SortStableFunc(page, NewestFirst)
	return page, nil
}

func (m *merged) Count(ctx context.Context) (int, bool, error) {
	count, known, err := m.Cursor.Count(ctx)
	return count + m.extraCount, known && m.allFit, err
}

// Private marks a view as that of this machine's own store. All its checkpoints are of the asker's repository.
func Private(view View) View { return private{view} }

type private struct{ View }

func (p private) Candidates(ctx context.Context, query Query) (Cursor, error) {
	query.Filter.Home = ""
	cursor, err := p.View.Candidates(ctx, query)
	return changePages(cursor, func(_ context.Context, page []*Record) ([]*Record, error) {
		for _, r := range page {
			r.Private = true
		}
		return page, nil
	}), err
}
