package ask

import (
	"context"

	"egg-checkpoint/internal/index"
	"egg-checkpoint/internal/review"
	"egg-checkpoint/internal/store"
)

// Activities returns what the newest sessions did, newest first, each as of its last checkpoint with a tool call.
func (p Past) Activities(ctx context.Context, most int) (activities []review.Activity, err error) {
	// A cache that has few of the parts must not be read to its end.
	const mostCheckpoints = 500
	query := store.Query{Want: store.Want{Parts: index.WithActivity}}
	sessions, checkpoints := map[string]bool{}, 0
	err = p.each(ctx, query, func(record *store.Record) (bool, error) {
		checkpoints++
		if !sessions[record.SessionID] && record.ToolCallCount > 0 {
			activity, err := record.Activity()
			if err != nil {
				return false, err
			}
			sessions[record.SessionID], activities = true, append(activities, activity)
		}
		return len(sessions) < most && checkpoints < mostCheckpoints, nil
	})
	return activities, err
}
