package query

import "context"

// Synced says what filling the cache did.
type Synced struct {
	Checkpoints int `json:"checkpoint_count"`
	Added       int `json:"added_count"`
	Skipped     int `json:"skipped_count"`
	Meta
}

// Sync reads every checkpoint that was never read.
func (e Engine) Sync(ctx context.Context) (*Synced, error) {
	rows, err := e.View.All()
	if err != nil {
		return nil, err
	}
	unread := e.View.Unread(rows)
	details, err := e.View.Load(ctx, rows)
	if err != nil {
		return nil, err
	}
	var skipped skips
	for i := range rows {
		skipped.readable(rows[i].ID, details.Problem(i))
	}
	return &Synced{len(rows), unread - len(skipped.rejected), len(skipped.rejected) + len(e.View.Rejected()), e.meta(&skipped)}, nil
}
