package database

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/jackc/pgx/v5"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/cache"
	"egg-checkpoint/internal/store/source"
	"egg-checkpoint/internal/store/tenant"
)

// Snapshot is the store at one instant, as if it held only what is in a scope. It is not safe for concurrent use.
type Snapshot struct {
	name  string
	tx    pgx.Tx
	scope tenant.Scope
}

// Read gives work a snapshot. work may run more than once.
func (s *Store) Read(ctx context.Context, scope tenant.Scope, work func(*Snapshot) error) error {
	return s.transact(ctx, reading, func(tx pgx.Tx) error { return work(&Snapshot{s.name, tx, scope}) })
}

// Name returns the store's name, as people are shown it.
func (s *Snapshot) Name() string { return s.name }

// Row is a checkpoint's summary, with the bundles of its extract that were asked for.
type Row = cache.Excerpted

// seenID is the id under which a limited scope knows the checkpoint c: the one that it was sent with, unless the scope has that twice.
const seenID = `CASE WHEN c.sent_id = '' OR EXISTS (SELECT FROM egg_checkpoints o WHERE o.repo = ANY(@scope)
	AND (o.id = c.sent_id OR o.sent_id = c.sent_id AND o.sent_id <> '' AND o.seq < c.seq)) THEN c.id ELSE c.sent_id END`

// rows returns the checkpoints of a selection, with their extracts up to some bundle. rest has the order and the limit.
func (s *Snapshot) rows(ctx context.Context, selection Selection, upTo cache.Bundle, rest string) (found []Row, err error) {
	id, bundles := "c.id", [cache.BundleCount]string{"c.facts", "NULL", "NULL"}
	if s.scope.Limited() {
		id = seenID
	}
	for bundle, name := range []string{cache.DetailsBundle: "details", cache.TextsBundle: "texts"} {
		if name != "" && cache.Bundle(bundle) <= upTo {
			bundles[bundle] = "(SELECT " + name + " FROM egg_contents b WHERE b.seq = c.seq)"
		}
	}
	sql := fmt.Sprintf("SELECT c.seq, %s, c.summary, c.extracted_by, %s, %s, %s FROM (SELECT * %s %s) c",
		id, bundles[0], bundles[1], bundles[2], selection.sql(), rest)
	var row Row
	var seenAs, version string
	var summary []byte
	rows, _ := s.tx.Query(ctx, sql, selection.args)
	columns := []any{&row.Written, &seenAs, &summary, &version, &row.Extract[0], &row.Extract[1], &row.Extract[2]}
	_, err = pgx.ForEachRow(rows, columns, func() error {
		row.Summary, err = checkpoint.ParseSummary(summary)
		if err != nil {
			return unreadable(seenAs, err)
		}
		row.Version = strconv.FormatInt(row.Written, 10)
		if seenAs != row.ID {
			row.ID, row.Version = seenAs, aliasMark+row.Version
		}
		if version != derivation || row.Extract[upTo] == nil {
			row.Extract = cache.Extract{}
		}
		found = append(found, row)
		return nil
	})
	return found, err
}

// aliasMark starts the version of a row that is known by the id that it was sent with. The rest is its seq.
const aliasMark = "+"

// Excerpt returns a view of some rows, on which a question can be finished.
func (s *Snapshot) Excerpt(rows []Row) (*cache.View, error) { return cache.Excerpt(bodies{s}, rows) }

// bodies is the source of an excerpt.
type bodies struct{ snapshot *Snapshot }

func (b bodies) Info() source.Info { return source.Info{Store: b.snapshot.name} }

func (bodies) Head(context.Context) (string, error) { return "", errors.ErrUnsupported }

func (bodies) List(context.Context, string) (*source.Listing, error) {
	return nil, errors.ErrUnsupported
}

func (b bodies) Read(ctx context.Context, refs []source.Ref, _ bool, receive func(source.Item) error) (err error) {
	seqs, bySeq := make([]int64, len(refs)), make(map[int64]source.Ref, len(refs))
	for i, ref := range refs {
		seqs[i], err = strconv.ParseInt(ref.Version, 10, 64)
		if err != nil {
			return err
		}
		bySeq[seqs[i]] = ref
	}
	return eachBody(ctx, b.snapshot.tx, seqs, func(seq int64, content []byte, problem error) error {
		ref := bySeq[seq]
		if problem == nil && ref.Version[:1] == aliasMark {
			content, problem = tenant.Restored(content, ref.ID)
		}
		return receive(source.Item{Ref: ref, Data: content, Err: problem})
	})
}

// Outdated reports whether some checkpoint was indexed by a release that derives other things from it, or a repair is unfinished.
func (s *Snapshot) Outdated(ctx context.Context) (outdated bool, err error) {
	others := s.All().and("true", "version", derivation)
	// The versions are looked up by their index alone, as the planner may not know yet that all are the same.
	err = s.tx.QueryRow(ctx, `SELECT CASE
		WHEN EXISTS (SELECT FROM egg_repairs) THEN true
		WHEN (SELECT min(extracted_by) = @version AND max(extracted_by) = @version FROM egg_checkpoints) THEN false
		ELSE EXISTS (SELECT `+others.sql()+` AND extracted_by <> @version) END`, others.args).Scan(&outdated)
	return outdated, err
}

// Size counts the checkpoints, without looking at them.
func (s *Snapshot) Size(ctx context.Context) (count int, err error) {
	all := s.All()
	err = s.tx.QueryRow(ctx, "SELECT coalesce(sum(checkpoints), 0) FROM egg_counts WHERE "+all.where, all.args).Scan(&count)
	return count, err
}
