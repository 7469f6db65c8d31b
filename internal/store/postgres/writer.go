package postgres

import (
	"context"
	"maps"
	"slices"

	"github.com/cespare/xxhash/v2"
	"github.com/jackc/pgx/v5"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/cost"
	"egg-checkpoint/internal/index"
	"egg-checkpoint/internal/store"
)

// A write holds at most so many checkpoints in memory, or so many bytes of them and one more.
const (
	rowsAtOnce  = 2000
	bytesAtOnce = 8 << 20
)

// writer is a store.Tx. It keeps the counts and the sums in step.
type writer struct {
	*view
	waiting      []*row
	waitingBytes int
	// counted is how each repository's counts have changed.
	counted map[string]counts
	// sums is how the sums of spend have changed. It is nil for a writer that leaves them to be made again.
	sums cost.Sums
}

type counts struct{ checkpoints, markers int64 }

// Update implements store.Store. Writers of other sessions go on beside it.
func (s *Store) Update(ctx context.Context, sessions []string, work func(store.Tx) error) error {
	return s.write(ctx, sessions, func(w *writer) error { return work(w) })
}

// SessionsAtOnce implements store.Store. Other writers of those sessions wait, so they are few.
func (*Store) SessionsAtOnce() int { return 20 }

// Erase implements store.Store.
func (*Store) Erase(context.Context) (string, error) {
	return "PostgreSQL keeps the old rows in its files until it reuses their room or `VACUUM FULL` runs, " +
		"and in its write-ahead log, replicas and backups.", nil
}

func (s *Store) write(ctx context.Context, sessions []string, work func(*writer) error) error {
	// Sessions share locks, since PostgreSQL has room for only some thousands. Taking them in order rules out a deadlock.
	const lockCount = 2048
	locks := make([]int32, len(sessions))
	for i, session := range sessions {
		locks[i] = int32(xxhash.Sum64String(session) % lockCount)
	}
	slices.Sort(locks)
	locks = slices.Compact(locks)
	return s.transact(ctx, writing, func(tx pgx.Tx) error {
		_, err := tx.Exec(ctx, `SELECT pg_advisory_xact_lock($1, lock) FROM unnest($2::integer[]) lock`, sessionLock, locks)
		if err != nil {
			return err
		}
		w := &writer{view: newView(s, tx), counted: map[string]counts{}, sums: cost.Sums{}}
		if err := work(w); err != nil {
			return err
		}
		return w.finish(ctx)
	})
}

// Holders implements store.Tx.
func (w *writer) Holders(ctx context.Context, ids []string) (map[string]checkpoint.Label, error) {
	found, err := structs[struct{ ID, Repo string }](ctx, w.tx, `SELECT id, repo FROM egg_checkpoints WHERE id = ANY($1)`, ids)
	holders := map[string]checkpoint.Label{}
	for _, held := range found {
		holders[held.ID] = checkpoint.Label(held.Repo)
	}
	return holders, err
}

// Relatives implements store.Tx.
func (w *writer) Relatives(ctx context.Context, of []*checkpoint.Header) ([]*store.Record, error) {
	var query store.Query
	for _, header := range of {
		query.AnyKey = append(query.AnyKey, index.OpeningKey(header.Opening))
	}
	return store.All(ctx, w, query)
}

// Add implements store.Tx.
func (w *writer) Add(ctx context.Context, additions []store.Addition) (added []string, err error) {
	ids := make([]string, len(additions))
	for i := range additions {
		ids[i] = additions[i].Summary.ID
	}
	taken, err := w.Holders(ctx, ids)
	for i := 0; i < len(additions) && err == nil; i++ {
		if _, isTaken := taken[ids[i]]; !isTaken {
			added, taken[ids[i]] = append(added, ids[i]), ""
			err = w.put(ctx, 0, &additions[i])
		}
	}
	return added, err
}

// Replace implements store.Tx. A database has no unlisted files, so with is never nil.
func (w *writer) Replace(ctx context.Context, old *store.Record, with *store.Addition) error {
	return w.put(ctx, old.Number, with)
}

// put stores a checkpoint in the place of the one with a seq, or with 0 as a new one.
func (w *writer) put(ctx context.Context, seq int64, addition *store.Addition) (err error) {
	r := &row{seq: seq, summary: addition.Summary}
	r.storedSummary, err = addition.SummaryJSON()
	if err != nil {
		return err
	}
	r.content, err = addition.Content()
	w.waiting, w.waitingBytes = append(w.waiting, r), w.waitingBytes+len(r.content)
	if err != nil || len(w.waiting) < rowsAtOnce && w.waitingBytes < bytesAtOnce {
		return err
	}
	return w.flush(ctx)
}

// flush takes the runs that change out of the sums as they were, and puts them in again as they are.
func (w *writer) flush(ctx context.Context) error {
	rows := w.waiting
	w.waiting, w.waitingBytes = nil, 0
	if len(rows) == 0 {
		return nil
	}
	if err := deriveAll(rows); err != nil {
		return err
	}
	if w.sums == nil {
		return w.store(ctx, rows)
	}
	changed, err := w.runsChangedBy(ctx, rows)
	if err == nil {
		err = w.addUp(ctx, w.sums, changed, -1)
	}
	if err == nil {
		err = w.store(ctx, rows)
	}
	if err != nil {
		return err
	}
	return w.addUp(ctx, w.sums, changed, 1)
}

func (w *writer) tally(repo string, isMarker bool, sign int64) {
	sum := w.counted[repo]
	sum.checkpoints += sign
	if isMarker {
		sum.markers += sign
	}
	w.counted[repo] = sum
}

func (w *writer) store(ctx context.Context, rows []*row) error {
	var fresh []*row
	var replaced []int64
	for _, r := range rows {
		w.tally(repoLabel(r.summary.Repo), r.summary.IsMarker(), 1)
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
	if err == nil && len(replaced) > 0 {
		err = w.takeOut(ctx, replaced)
	}
	if err != nil {
		return err
	}
	return insert(ctx, w.tx, rows)
}

func (w *writer) takeOut(ctx context.Context, seqs []int64) error {
	type counted struct {
		Repo     string
		IsMarker bool
	}
	old, err := structs[counted](ctx, w.tx, `SELECT repo, forgotten FROM egg_checkpoints WHERE seq = ANY($1)`, seqs)
	if err != nil {
		return err
	}
	for _, one := range old {
		w.tally(one.Repo, one.IsMarker, -1)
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
		w.tally(repoLabel(cell.Repo), false, 0)
	}
	repos := slices.Sorted(maps.Keys(w.counted))
	checkpoints, markers := make([]int64, len(repos)), make([]int64, len(repos))
	for i, repo := range repos {
		checkpoints[i], markers[i] = w.counted[repo].checkpoints, w.counted[repo].markers
	}
	_, err = w.tx.Exec(ctx, `INSERT INTO egg_counts SELECT * FROM unnest($1::text[], $2::bigint[], $3::bigint[])
		ON CONFLICT (repo) DO UPDATE SET checkpoints = egg_counts.checkpoints + excluded.checkpoints,
			markers = egg_counts.markers + excluded.markers`, repos, checkpoints, markers)
	if err != nil {
		return err
	}
	return addSums(ctx, w.tx, w.sums)
}
