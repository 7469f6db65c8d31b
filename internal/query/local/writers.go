package local

import (
	"context"

	"egg-checkpoint/internal/analysis/blame"
	"egg-checkpoint/internal/query"
)

// Writers implements query.Answerer.
func (a Answerer) Writers(ctx context.Context, request query.WritersRequest) (*query.Writers, error) {
	var skipped skips
	answer := &query.Writers{Writers: []blame.Writer{}}
	if request.IfReady {
		unread, err := a.View.UnindexedWork()
		if err != nil {
			return nil, err
		}
		answer.NotReady = unread > a.mostReadInPassing()
	}
	if answer.NotReady {
		answer.Meta = a.meta(&skipped)
		return answer, nil
	}
	writers, unreadable, err := a.View.Writers(ctx, request.Keys)
	if err != nil {
		return nil, err
	}
	answer.Writers = append(answer.Writers, writers...)
	for _, row := range unreadable {
		skipped.readable(row.ID, row.Problem)
	}
	skipped.anyRead = len(unreadable) < a.View.Len()
	answer.Meta = a.meta(&skipped)
	return answer, skipped.nothingKnown()
}

// mostReadInPassing is how many checkpoints may be read for something that an answer can do without.
func (a Answerer) mostReadInPassing() int {
	if a.View.ReadsSlowly() {
		return 0
	}
	return 100
}
