package database

import (
	"bytes"
	"context"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/store/forget"
)

// Forget implements forget.Store. Each session is forgotten in one transaction, with all that was derived from it.
func (s *Store) Forget(ctx context.Context, runs forget.Runs, at checkpoint.Time) (outcome forget.Outcome, err error) {
	for _, session := range slices.Sorted(maps.Keys(runs)) {
		var replaced int
		err := s.write(ctx, []string{label(session)}, func(w *writer) (err error) {
			replaced, err = w.forget(ctx, session, runs, at)
			return err
		})
		if err != nil {
			return outcome, err
		}
		outcome.Replaced += replaced
	}
	outcome.Remains = "PostgreSQL keeps the old rows in its files until it reuses their room or `VACUUM FULL` runs, " +
		"and in its write-ahead log, replicas and backups."
	return outcome, nil
}

func (w *writer) forget(ctx context.Context, session string, runs forget.Runs, at checkpoint.Time) (replaced int, err error) {
	// A start of 0 stands for the checkpoints that cannot be read, which only reading them tells.
	selection := w.All().Session(session)
	var starts []int64
	for _, start := range runs[session] {
		starts = append(starts, int64(start.At))
	}
	if !slices.Contains(starts, 0) {
		selection = selection.and("started_at = ANY(@starts)", "starts", starts)
	}
	err = w.eachStored(ctx, selection, func(stored *stored) error {
		summary, err := checkpoint.ParseSummary(stored.Summary)
		if err != nil {
			return unreadable(stored.ID, err)
		}
		marker, err := runs.Marker(summary, stored.content, at)
		if err != nil || marker == nil || bytes.Equal(marker.Content, stored.content) {
			return err
		}
		replaced++
		return w.add(ctx, &record{seq: stored.Seq, summary: marker.Summary, content: marker.Content})
	})
	return replaced, err
}

// stored is a checkpoint as it lasts, without what is derived from it.
type stored struct {
	Seq     int64
	ID      string
	Summary []byte
	Version string
	Size    int64

	content []byte
	// problem is why there is no content.
	problem error
}

// eachStored passes on the checkpoints of a selection, in the order of writing. use may use the transaction.
func (s *Snapshot) eachStored(ctx context.Context, selection Selection, use func(*stored) error) error {
	for after := int64(0); ; {
		page, err := s.storedAfter(ctx, selection, after)
		if err != nil || len(page) == 0 {
			return err
		}
		for i := range page {
			err := use(&page[i])
			if err != nil {
				return err
			}
		}
		after = page[len(page)-1].Seq
	}
}

// storedAfter returns the next few checkpoints of a selection.
func (s *Snapshot) storedAfter(ctx context.Context, selection Selection, after int64) ([]stored, error) {
	selection = selection.and("seq > @written", "written", after)
	sql := `SELECT seq, id, summary, extracted_by, size ` + selection.sql() + ` ORDER BY seq LIMIT 500`
	page, err := records[stored](ctx, s.tx, sql, selection.args)
	if err != nil {
		return nil, err
	}
	var seqs []int64
	places := map[int64]*stored{}
	for size := int64(0); len(seqs) < len(page) && size < bytesAtOnce; {
		next := &page[len(seqs)]
		seqs, places[next.Seq], size = append(seqs, next.Seq), next, size+next.Size
	}
	return page[:len(seqs)], eachBody(ctx, s.tx, seqs, func(seq int64, content []byte, problem error) error {
		places[seq].content, places[seq].problem = content, problem
		return nil
	})
}

// eachPage passes on all checkpoints that meet a condition, a few at a time. It holds no transaction while use runs,
// so it may take days.
func (s *Store) eachPage(ctx context.Context, condition string, use func([]stored) error) error {
	for after := int64(0); ; {
		var page []stored
		err := s.Read(ctx, nil, func(snapshot *Snapshot) (err error) {
			page, err = snapshot.storedAfter(ctx, Selection{condition, pgx.NamedArgs{}}, after)
			return err
		})
		if err != nil || len(page) == 0 {
			return err
		}
		err = use(page)
		if err != nil {
			return err
		}
		after = page[len(page)-1].Seq
	}
}
