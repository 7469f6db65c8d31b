package local

import (
	"context"

	"egg-checkpoint/internal/query"
)

// Synced says what filling the cache did.
type Synced struct {
	Checkpoints int `json:"checkpoint_count"`
	Added       int `json:"added_count"`
	Skipped     int `json:"skipped_count"`
	query.Meta
}

// Sync reads every checkpoint that was never read.
func (a Answerer) Sync(ctx context.Context) (*Synced, error) {
	rows, err := a.View.All()
	if err != nil {
		return nil, err
	}
	unread := a.View.Unread(rows)
	details, err := a.View.Load(ctx, rows)
	if err != nil {
		return nil, err
	}
	var skipped skips
	for i := range rows {
		skipped.readable(rows[i].ID, details.Problem(i))
	}
	return &Synced{len(rows), unread - len(skipped.rejected), len(skipped.rejected) + len(a.View.Rejected()), a.meta(&skipped)}, nil
}
