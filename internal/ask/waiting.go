package ask

import (
	"context"
	"encoding/json"
	"slices"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/index"
	"egg-checkpoint/internal/pull"
	"egg-checkpoint/internal/store"
	"egg-checkpoint/internal/store/layout"
)

// Waiting is checkpoints that have not reached their store, without their conversations. The zero value is empty.
type Waiting struct {
	summaries []checkpoint.Summary
	contents  []json.RawMessage
	trails    []pull.Trail
	has       map[string]bool
}

// Add keeps what filters and sums need of a checkpoint.
func (w *Waiting) Add(c *checkpoint.Checkpoint) error {
	if c.Usage == nil || w.has[c.ID] {
		return nil
	}
	if w.has == nil {
		w.has = map[string]bool{}
	}
	w.has[c.ID], w.trails = true, append(w.trails, pull.TrailOf(c))
	spend := checkpoint.Checkpoint{
		SchemaVersion: c.SchemaVersion, Header: c.Header, Session: c.Session, Usage: c.Usage, Files: c.Files, CheckoutPath: c.CheckoutPath,
	}
	spend.Title, spend.ForgottenAt = "", 0
	content, err := layout.Encode(&spend)
	w.summaries, w.contents = append(w.summaries, spend.Summarize()), append(w.contents, content)
	return err
}

// addTrails returns a store's trails as they will be once the waiting checkpoints are there.
func (w *Waiting) addTrails(trails []pull.Trail) []pull.Trail {
	for _, waiting := range w.trails {
		at := slices.IndexFunc(trails, func(t pull.Trail) bool { return t.Session == waiting.Session && t.StartedAt == waiting.StartedAt })
		if at < 0 {
			trails = append(trails, waiting)
			continue
		}
		times := slices.Sorted(slices.Values(slices.Concat(trails[at].Checkpoints, waiting.Checkpoints)))
		if waiting.Checkpoints[0] > slices.Max(trails[at].Checkpoints) {
			trails[at].Stretches = waiting.Stretches
		}
		trails[at].Checkpoints = times
	}
	return trails
}

// joinWith makes a reading's view that of its store with the waiting checkpoints.
// It returns the ids of those that have spend which the store lacks.
func (w *Waiting) joinWith(ctx context.Context, r *reading) (ids []string, err error) {
	if len(w.summaries) == 0 {
		return nil, nil
	}
	spool := &store.Loose{Summaries: w.summaries, Content: func(number int) ([]byte, error) { return w.contents[number], nil }}
	withFacts := store.Want{Parts: index.WithFacts}
	waiting, err := store.All(ctx, spool, store.Query{Want: withFacts})
	if err != nil {
		return nil, err
	}
	stored, err := store.All(ctx, r.view, store.Query{Sessions: store.Sessions(waiting), Want: withFacts})
	if err != nil {
		return nil, err
	}
	// A run's later checkpoint holds the spend of its earlier ones.
	runs, storedUntil := store.RunsOf(slices.Concat(waiting, stored)), map[checkpoint.RunID]checkpoint.Time{}
	for i, record := range stored {
		run := runs[len(waiting)+i]
		storedUntil[run] = max(storedUntil[run], record.CreatedAt)
	}
	for i, record := range waiting {
		if record.CreatedAt > storedUntil[runs[i]] {
			ids = append(ids, record.ID)
		}
	}
	r.view, err = store.Join(ctx, r.view, spool, "")
	return ids, err
}
