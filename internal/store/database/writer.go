package database

import (
	"context"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"

	"egg-checkpoint/internal/analysis/spend"
)

// writer changes the tables within one transaction, and keeps the totals in step.
type writer struct {
	Snapshot
	waiting      []*record
	waitingBytes int
	// counted is how each repository's count has changed.
	counted map[string]int64
	// sums is how the sums of spend have changed. It is nil for a writer that leaves them to be made again.
	sums spend.Sums
}

func newWriter(s *Store, tx pgx.Tx) *writer {
	return &writer{Snapshot: Snapshot{name: s.name, tx: tx}, counted: map[string]int64{}, sums: spend.Sums{}}
}

// add stores a record. One that has a seq takes the place of the checkpoint that has it now.
func (w *writer) add(ctx context.Context, r *record) error {
	w.waiting, w.waitingBytes = append(w.waiting, r), w.waitingBytes+len(r.content)
	if len(w.waiting) < recordsAtOnce && w.waitingBytes < bytesAtOnce {
		return nil
	}
	return w.flush(ctx)
}

func (w *writer) flush(ctx context.Context) error {
	records := w.waiting
	w.waiting, w.waitingBytes = nil, 0
	if len(records) == 0 {
		return nil
	}
	err := deriveAll(records)
	if err != nil {
		return err
	}
	if w.sums == nil {
		return w.store(ctx, records)
	}
	changed, err := w.runsChangedBy(ctx, records)
	if err == nil {
		err = w.count(ctx, w.sums, changed, -1)
	}
	if err == nil {
		err = w.store(ctx, records)
	}
	if err != nil {
		return err
	}
	return w.count(ctx, w.sums, changed, 1)
}

func (w *writer) store(ctx context.Context, records []*record) error {
	replaced, err := w.number(ctx, records)
	if err != nil {
		return err
	}
	for _, r := range records {
		w.counted[repoLabel(r.summary.Repo)]++
	}
	if len(replaced) > 0 {
		err = w.takeOut(ctx, replaced)
		if err != nil {
			return err
		}
	}
	return insert(ctx, w.tx, records)
}

// number gives the new records their seqs, and returns those of the others.
func (w *writer) number(ctx context.Context, records []*record) (replaced []int64, err error) {
	var fresh []*record
	for _, r := range records {
		if r.seq == 0 {
			fresh = append(fresh, r)
		} else {
			replaced = append(replaced, r.seq)
		}
	}
	seqs, err := column[int64](ctx, w.tx, `SELECT nextval('egg_checkpoints_seq_seq') FROM generate_series(1, $1)`, len(fresh))
	for i, seq := range seqs {
		fresh[i].seq = seq
	}
	return replaced, err
}

func (w *writer) takeOut(ctx context.Context, seqs []int64) error {
	repos, err := column[string](ctx, w.tx, `SELECT repo FROM egg_checkpoints WHERE seq = ANY($1)`, seqs)
	if err != nil {
		return err
	}
	for _, repo := range repos {
		w.counted[repo]--
	}
	return remove(ctx, w.tx, seqs)
}

// finish changes the totals last, and in order. All writers want those rows, so each holds them only while it commits.
func (w *writer) finish(ctx context.Context) error {
	err := w.flush(ctx)
	if err != nil || len(w.counted) == 0 {
		return err
	}
	for cell := range w.sums {
		w.counted[repoLabel(cell.Repo)] += 0
	}
	repos := slices.Sorted(maps.Keys(w.counted))
	changes := make([]int64, len(repos))
	for i, repo := range repos {
		changes[i] = w.counted[repo]
	}
	_, err = w.tx.Exec(ctx, `INSERT INTO egg_counts SELECT * FROM unnest($1::text[], $2::bigint[])
		ON CONFLICT (repo) DO UPDATE SET checkpoints = egg_counts.checkpoints + excluded.checkpoints`, repos, changes)
	if err != nil {
		return err
	}
	return addSums(ctx, w.tx, w.sums)
}
