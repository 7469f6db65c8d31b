package query

import (
	"context"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/analysis/conversation"
	"egg-checkpoint/internal/cache"
)

// include adds what was asked for to the rows of an answer.
func (e Engine) include(ctx context.Context, include Include, rows []cache.Row, into []Row, skipped *skips) error {
	details, err := e.View.Load(ctx, rows)
	if err != nil {
		return err
	}
	// The summaries are an answer in themselves, so unreadable details make it incomplete, not unknown.
	skipped.anyRead = skipped.anyRead || len(rows) > 0
	for i := range into {
		if include.Files {
			into[i].Files = []cache.File{}
		}
		if skipped.readable(into[i].ID, details.Problem(i)) {
			if err := into[i].add(include, details, i); err != nil {
				return err
			}
		}
	}
	if !include.Transcript {
		return nil
	}
	return e.includeTranscripts(ctx, rows, into, skipped)
}

func (r *Row) add(include Include, details *cache.Details, i int) (err error) {
	if include.Files {
		if r.Files, err = details.Files(i); err != nil {
			return err
		}
	}
	if include.Run || include.Transcript {
		facts, err := details.Facts(i)
		if err != nil {
			return err
		}
		r.Run = (*Run)(&facts)
	}
	if include.Digest {
		gist, err := details.Digest(i)
		r.Digest = &gist
		return err
	}
	return nil
}

// RunKey is equal for the checkpoints of one run.
type RunKey struct {
	Session   string
	StartedAt checkpoint.Time
}

// RunKey needs the row's Run. Without it, the row is taken for a run of its own.
func (r *Row) RunKey() RunKey {
	if r.Run == nil {
		return RunKey{r.SessionID, r.CreatedAt}
	}
	return RunKey{r.SessionID, r.Run.StartedAt}
}

func (e Engine) includeTranscripts(ctx context.Context, rows []cache.Row, into []Row, skipped *skips) error {
	var newest []cache.Row
	places, seen := map[string]*Row{}, map[RunKey]bool{}
	for i := range into {
		if row := &into[i]; row.Run != nil && row.MessageCount+row.ToolCallCount > 0 && !seen[row.RunKey()] {
			newest, places[row.ID], seen[row.RunKey()] = append(newest, rows[i]), row, true
		}
	}
	return e.View.Checkpoints(ctx, newest, func(stored cache.Stored) error {
		if skipped.readable(stored.ID, stored.Problem) {
			places[stored.ID].Transcript = conversation.Of(stored.Checkpoint)
		}
		return nil
	})
}
