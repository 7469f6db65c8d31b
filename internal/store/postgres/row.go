package postgres

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"strings"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/index"
)

// derivation is the version of all that is derived from a checkpoint. Raise its number when keys, labels or sums change.
const derivation = index.Version + ".1"

// row is a checkpoint on its way into the tables.
type row struct {
	// seq is 0 for a new one.
	seq           int64
	summary       checkpoint.Summary
	storedSummary []byte
	content       []byte

	// derive fills in the rest.
	body    []byte
	bundles [len(bundles)][]byte
	facts   *index.Facts
	keys    keys
	// spentFrom is the time of its first response, or else its own.
	spentFrom checkpoint.Time
}

func (r *row) derive() error {
	c, err := checkpoint.ParseAs(r.summary.ID, r.content)
	if err != nil {
		return fmt.Errorf("cannot store %s: %w", r.summary.ID, err)
	}
	const groups = index.Basics | index.Actions | index.Details
	record, derived := &index.Record{Summary: r.summary}, index.Deriver(c)(groups)
	if err := derived.Into(record, groups); err != nil {
		return err
	}
	r.body, r.bundles, r.facts = index.Compress(r.content), encodeBundles(derived), record.Facts
	r.spentFrom = r.summary.CreatedAt
	if responses := c.Responses(); len(responses) > 0 {
		r.spentFrom = responses[0].At
	}
	r.keys, err = keysOf(c, record, derived)
	return err
}

func deriveAll(rows []*row) error {
	workers := min(runtime.GOMAXPROCS(0), len(rows))
	var working errgroup.Group
	for worker := range workers {
		working.Go(func() (err error) {
			for i := worker; i < len(rows) && err == nil; i += workers {
				err = rows[i].derive()
			}
			return err
		})
	}
	return working.Wait()
}

// tables says what each table keeps of a row.
var tables = []struct {
	name, columns string
	values        func(*row) []any
}{
	{
		"egg_checkpoints",
		`seq id summary size created_at started_at spent_from spent_until forgotten session_id repo delivered_by
		commit_sha pipeline branch issue pr trigger_type status phase agent_type role program lengths extracted_by facts`,
		func(r *row) []any {
			s := &r.summary
			return []any{
				r.seq, s.ID, r.storedSummary, len(r.content), int64(s.CreatedAt), int64(r.facts.StartedAt),
				int64(r.spentFrom), int64(r.facts.SpentUntil(s.CreatedAt)), s.IsMarker(),
				label(s.SessionID), repoLabel(s.Repo), label(r.facts.DeliveredBy), label(strings.ToLower(string(s.CommitSHA))),
				label(s.Pipeline), label(s.Branch), int64(s.Issue), int64(s.PR),
				keywordLabel(s.Trigger), keywordLabel(s.Status), keywordLabel(s.Phase), keywordLabel(s.AgentType), keywordLabel(r.facts.Role),
				label(cmp.Or(s.Program, r.facts.Program)), r.keys.lengths[:], derivation, r.bundles[0],
			}
		},
	},
	{"egg_contents", "seq body details texts", func(r *row) []any { return []any{r.seq, r.body, r.bundles[1], r.bundles[2]} }},
	{"egg_keys", "seq grams keys counts", func(r *row) []any { return []any{r.seq, r.keys.grams, r.keys.keys, r.keys.counts} }},
}

func insert(ctx context.Context, tx pgx.Tx, rows []*row) error {
	for _, t := range tables {
		values := pgx.CopyFromSlice(len(rows), func(i int) ([]any, error) { return t.values(rows[i]), nil })
		if _, err := tx.CopyFrom(ctx, pgx.Identifier{t.name}, strings.Fields(t.columns), values); err != nil {
			return err
		}
	}
	return nil
}

func remove(ctx context.Context, tx pgx.Tx, seqs []int64) error {
	for _, t := range tables {
		if _, err := tx.Exec(ctx, "DELETE FROM "+t.name+" WHERE seq = ANY($1)", seqs); err != nil {
			return err
		}
	}
	return nil
}
