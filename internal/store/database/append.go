package database

import (
	"cmp"
	"context"
	"slices"

	"github.com/cespare/xxhash/v2"
	"github.com/jackc/pgx/v5"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/store/forget"
	"egg-checkpoint/internal/store/publish"
	"egg-checkpoint/internal/store/tenant"
)

// A write holds at most so many checkpoints in memory, or so many bytes of them and one more.
const (
	recordsAtOnce = 2000
	bytesAtOnce   = 8 << 20
)

// Append adds the checkpoints that the store lacks, all or none, and returns the ids that they were sent with.
func (s *Store) Append(ctx context.Context, additions []publish.Addition) (added []string, err error) {
	additions = slices.Clone(additions)
	slices.SortStableFunc(additions, func(a, b publish.Addition) int { return cmp.Compare(a.Summary.CreatedAt, b.Summary.CreatedAt) })
	sessions := make([]string, len(additions))
	for i := range additions {
		sessions[i] = label(additions[i].Summary.SessionID)
	}
	err = s.write(ctx, sessions, func(w *writer) error {
		added = nil
		door, err := openDoor(ctx, w.tx, additions, sessions)
		for i := 0; i < len(additions) && err == nil; i++ {
			var admitted *record
			admitted, err = door.admit(ctx, &additions[i])
			if err == nil && admitted != nil {
				added, err = append(added, additions[i].Summary.ID), w.add(ctx, admitted)
			}
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return added, nil
}

// write runs work with some sessions to itself. Writers of other sessions go on beside it.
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
		w := newWriter(s, tx)
		err = work(w)
		if err != nil {
			return err
		}
		return w.finish(ctx)
	})
}

// door decides what is stored of each addition, and under which id.
type door struct {
	tx pgx.Tx
	// holders has each id that was looked up, with the repository that holds it, or nil if it is free.
	holders map[string]*checkpoint.Label
	// markers has the summaries of what was forgotten, by session.
	markers map[string][]checkpoint.Summary
}

func openDoor(ctx context.Context, tx pgx.Tx, additions []publish.Addition, sessions []string) (*door, error) {
	d := &door{tx, map[string]*checkpoint.Label{}, map[string][]checkpoint.Summary{}}
	var ids []string
	for i := range additions {
		ids = append(ids, additions[i].Scope.LikelyIDs(&additions[i].Summary.Header)...)
	}
	err := d.lookUp(ctx, ids)
	if err != nil {
		return nil, err
	}
	stored, err := column[[]byte](ctx, tx, `SELECT summary FROM egg_checkpoints WHERE session_id = ANY($1) AND forgotten`, sessions)
	for _, encoded := range stored {
		marker, err := checkpoint.ParseSummary(encoded)
		if err != nil {
			return nil, err
		}
		d.markers[marker.SessionID] = append(d.markers[marker.SessionID], marker)
	}
	return d, err
}

func (d *door) lookUp(ctx context.Context, ids []string) error {
	type held struct {
		ID   string
		Repo checkpoint.Label
	}
	found, err := records[held](ctx, d.tx, `SELECT id, repo FROM egg_checkpoints WHERE id = ANY($1)`, ids)
	for _, id := range ids {
		d.holders[id] = nil
	}
	for _, row := range found {
		d.holders[row.ID] = &row.Repo
	}
	return err
}

func (d *door) holder(ctx context.Context, id string) (repo checkpoint.Label, taken bool, err error) {
	if _, known := d.holders[id]; !known {
		err = d.lookUp(ctx, []string{id})
	}
	if d.holders[id] == nil {
		return "", false, err
	}
	return *d.holders[id], true, err
}

// admit returns nil for a checkpoint that is stored already.
func (d *door) admit(ctx context.Context, addition *publish.Addition) (*record, error) {
	sent := &addition.Summary.Header
	id, err := addition.Scope.Place(ctx, sent, d.holder)
	if err != nil || d.holders[id] != nil {
		return nil, err
	}
	d.holders[id] = &sent.Repo
	r := &record{summary: addition.Summary, storedSummary: addition.StoredSummary}
	r.content, err = addition.Content()
	if err != nil {
		return nil, err
	}
	if !sent.IsMarker() {
		isHidden := func(marker checkpoint.Summary) bool { return !addition.Scope.Sees(marker.Repo) }
		seen := slices.DeleteFunc(slices.Clone(d.markers[sent.SessionID]), isHidden)
		marker, err := forget.Admit(seen, func() ([]byte, error) { return r.content, nil })
		if err != nil {
			return nil, err
		}
		if marker != nil {
			r = &record{summary: marker.Summary, content: marker.Content}
		}
	}
	if id != sent.ID {
		r.summary.ID, r.storedSummary = id, nil
		r.content, err = tenant.Aliased(r.content, sent.ID, id)
	}
	return r, err
}
