package postgres

import (
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/index"
	"egg-checkpoint/internal/store"
)

// view is a store.View of one transaction.
type view struct {
	name string
	tx   pgx.Tx
	// totals has what was looked up for each scope, by its key.
	totals map[string]totals
}

func newView(s *Store, tx pgx.Tx) *view { return &view{s.name, tx, map[string]totals{}} }

// Read implements store.Store.
func (s *Store) Read(ctx context.Context, work func(store.View) error) error {
	return s.read(ctx, func(v *view) error { return work(v) })
}

func (s *Store) read(ctx context.Context, work func(*view) error) error {
	return s.transact(ctx, reading, func(tx pgx.Tx) error { return work(newView(s, tx)) })
}

// totals is what is known of a scope without looking at its checkpoints.
type totals struct {
	checkpoints, markers int
	// outdated says that a release which derives other things indexed some checkpoint, or that a repair is unfinished.
	outdated bool
}

func (v *view) totalsOf(ctx context.Context, scope store.Scope) (t totals, err error) {
	t, known := v.totals[scope.Key()]
	if known {
		return t, nil
	}
	s := within(scope).with("version", derivation)
	// The versions are looked up by their index alone, as the planner may not know yet that all are the same.
	err = v.tx.QueryRow(ctx, `SELECT coalesce(sum(checkpoints), 0), coalesce(sum(markers), 0), CASE
		WHEN EXISTS (SELECT FROM egg_repairs) THEN true
		WHEN (SELECT min(extracted_by) = @version AND max(extracted_by) = @version FROM egg_checkpoints) THEN false
		ELSE EXISTS (SELECT `+s.sql()+` AND extracted_by <> @version) END
		FROM egg_counts WHERE `+s.where, s.args).Scan(&t.checkpoints, &t.markers, &t.outdated)
	v.totals[scope.Key()] = t
	return t, err
}

// About implements store.View.
func (v *view) About(ctx context.Context, scope store.Scope) (store.About, error) {
	t, err := v.totalsOf(ctx, scope)
	about := store.About{Name: v.name, Markers: t.markers, Vast: true, Outdated: t.outdated}
	if t.outdated {
		about.Notes = []string{"another release indexed some checkpoints, which slows answers and may hide them from a search; " +
			"`egg-checkpoint fsck --repair` indexes them again"}
	}
	return about, err
}

// Candidates implements store.View.
func (v *view) Candidates(ctx context.Context, query store.Query) (store.Cursor, error) {
	all, exact, err := v.selectionFor(ctx, &query)
	return &cursor{view: v, query: query, all: all, rest: all, exact: exact}, err
}

type cursor struct {
	view      *view
	query     store.Query
	all, rest selection
	exact     bool
	// size is that of the last page.
	size  int
	ended bool
}

func (c *cursor) Unread() int { return 0 }

func (c *cursor) Count(ctx context.Context) (count int, known bool, err error) {
	if !c.exact {
		return 0, false, nil
	}
	if c.query.Filter == (checkpoint.Filter{}) {
		t, err := c.view.totalsOf(ctx, c.query.Scope)
		return t.checkpoints, true, err
	}
	count, err = c.view.count(ctx, c.all, few+1)
	return count, count <= few, err
}

// Next starts with as many rows as are wanted, and takes more at a time if that was not enough.
func (c *cursor) Next(ctx context.Context, wanted int) ([]*store.Record, error) {
	if c.ended {
		return nil, nil
	}
	if wanted == 0 {
		wanted = pageLength(c.query.Parts)
	}
	c.size = min(max(wanted, 4*c.size), pageLength(c.query.Parts))
	page, err := c.view.records(ctx, c.rest, fmt.Sprintf("ORDER BY created_at DESC, seq LIMIT %d", c.size), c.query.Want)
	c.ended = len(page) < c.size
	if err != nil || c.ended {
		return page, err
	}
	last := page[len(page)-1]
	c.rest = c.all.and("created_at <= @after_time", "after_time", int64(last.CreatedAt))
	c.rest = c.rest.and("(created_at < @after_time OR seq > @after_seq)", "after_seq", last.Written)
	return page, nil
}

// records returns the records of a selection, newest first. tail has the order and the limit.
func (v *view) records(ctx context.Context, s selection, tail string, want store.Want) (records []*store.Record, err error) {
	err = v.fetch(ctx, s, tail, want, func(seq int64, summary []byte) (r *store.Record, err error) {
		r = &store.Record{Written: seq, From: v, Number: seq}
		r.Summary, err = checkpoint.ParseSummary(summary)
		if err != nil {
			return nil, unreadable(fmt.Sprint("row ", seq), err)
		}
		records = append(records, r)
		return r, nil
	})
	slices.SortFunc(records, store.NewestFirst)
	return records, err
}

// Load implements store.Loader.
func (v *view) Load(ctx context.Context, records []*store.Record, want store.Want) error {
	if want.Parts.Has(index.WithContent) {
		return v.fillFromBodies(ctx, records, want)
	}
	seqs, bySeq := make([]int64, len(records)), make(map[int64]*store.Record, len(records))
	for i, r := range records {
		seqs[i], bySeq[r.Number] = r.Number, r
	}
	return v.fetch(ctx, within(nil).among("loaded", seqs), "", want, func(seq int64, _ []byte) (*store.Record, error) { return bySeq[seq], nil })
}
