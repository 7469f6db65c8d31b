package local

import (
	"context"
	"slices"

	"egg-checkpoint/internal/analysis/conversation"
	"egg-checkpoint/internal/analysis/summary"
	"egg-checkpoint/internal/cache"
	"egg-checkpoint/internal/query"
)

// include adds what was asked for to the rows of an answer.
func (a Answerer) include(ctx context.Context, request *query.ListRequest, rows []cache.Row, into []summary.Row, skipped *skips) error {
	if slices.Equal(request.Include, []string{query.WithOverview}) {
		return a.includeOverview(ctx, rows, into, skipped)
	}
	details, err := a.View.Load(ctx, rows)
	if err != nil {
		return err
	}
	// The summaries are an answer in themselves, so unreadable details make it incomplete, not unknown.
	skipped.anyRead = skipped.anyRead || len(rows) > 0
	for i := range into {
		if request.Includes(query.WithFiles) {
			into[i].Files = []summary.File{}
		}
		if !skipped.readable(into[i].ID, details.Problem(i)) {
			continue
		}
		err = addDetails(&into[i], request, details, i)
		if err == nil {
			err = request.HandOver(&into[i])
		}
		if err != nil {
			return err
		}
	}
	if !request.Includes(query.WithTranscript) {
		return nil
	}
	return a.includeTranscripts(ctx, request, rows, into, skipped)
}

func addDetails(r *summary.Row, request *query.ListRequest, details *cache.Details, i int) (err error) {
	if request.Includes(query.WithFiles) {
		r.Files, err = details.Files(i)
		if err != nil {
			return err
		}
	}
	if request.Includes(query.WithRun) || request.Includes(query.WithTranscript) || request.Includes(query.WithOverview) {
		if err := addFacts(r, details, i); err != nil {
			return err
		}
	}
	if request.Includes(query.WithDigest) {
		gist, err := details.Digest(i)
		r.Digest = &gist
		return err
	}
	return nil
}

func (a Answerer) includeTranscripts(
	ctx context.Context, request *query.ListRequest, rows []cache.Row, into []summary.Row, skipped *skips,
) error {
	var newest []cache.Row
	places, seen := map[string]*summary.Row{}, map[summary.RunKey]bool{}
	for i := range into {
		if row := &into[i]; row.Run != nil && row.MessageCount+row.ToolCallCount > 0 && !seen[row.RunKey()] {
			newest, places[row.ID], seen[row.RunKey()] = append(newest, rows[i]), row, true
		}
	}
	return a.View.Checkpoints(ctx, newest, func(stored cache.Stored) error {
		if !skipped.readable(stored.ID, stored.Problem) {
			return nil
		}
		places[stored.ID].Transcript = conversation.Of(stored.Checkpoint)
		return request.HandOver(places[stored.ID])
	})
}
