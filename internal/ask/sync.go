package ask

import (
	"context"
	"errors"

	"egg-checkpoint/internal/index"
	"egg-checkpoint/internal/store"
)

// Synced says what filling the cache did.
type Synced struct {
	Checkpoints int `json:"checkpoint_count"`
	Added       int `json:"added_count"`
	Skipped     int `json:"skipped_count"`
	Meta
}

// ErrNeedsRecords is the outcome of a lookup that a server cannot answer in the client's place.
var ErrNeedsRecords = errors.New("it needs the store's checkpoints")

type syncLookup struct{}

// Sync reads every checkpoint that the cache lacks.
func (a Answerer) Sync(ctx context.Context) (*Synced, error) {
	return lookUp[*Synced](ctx, a, syncLookup{})
}

func (syncLookup) Fetch(context.Context, Server) (Answer, error) { return nil, ErrNeedsRecords }

func (syncLookup) from(ctx context.Context, r *reading) (Answer, error) {
	// One small part of each group has the whole group derived.
	const parts = index.WithEntries | index.WithWork | index.WithSightings
	cursor, err := store.Select(ctx, r.view, store.Query{Want: store.Want{Parts: parts}})
	if err != nil {
		return nil, err
	}
	synced := &Synced{Added: cursor.Unread()}
	err = r.each(ctx, cursor, nil, func(page []*store.Record) (bool, error) {
		synced.Checkpoints += len(page)
		return true, nil
	})
	synced.Checkpoints, synced.Added = synced.Checkpoints+len(r.skipped), synced.Added-len(r.skipped)
	synced.Skipped, synced.Meta = len(r.skipped)+len(r.about.Rejected), r.meta()
	// Counting what cannot be read is an answer too.
	r.anyRead = true
	return synced, err
}
