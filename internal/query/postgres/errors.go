package postgres

import (
	"context"
	"math"
	"strings"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/analysis/incident"
	"egg-checkpoint/internal/base/human"
	"egg-checkpoint/internal/cache"
	"egg-checkpoint/internal/query"
	"egg-checkpoint/internal/store/database"
)

// mostTallied bounds the checkpoints with failures that one answer groups, since all their failures are in memory at once.
const mostTallied = 20_000

// Errors implements query.Answerer.
func (a Answerer) Errors(ctx context.Context, request query.ErrorsRequest) (*query.ErrorGroups, error) {
	return answer(ctx, a, func(l *lookup) (*query.ErrorGroups, error) {
		selection, err := l.selection(ctx, &request.Filter)
		if err == nil {
			selection, err = l.MayHaveFailed(ctx, selection, request.Like)
		}
		if err != nil {
			return nil, err
		}
		found, tally := &query.ErrorGroups{}, incident.NewTally(request.Search)
		var seqs []int64
		err = l.Pages(ctx, selection, math.MaxInt32, cache.DetailsBundle, func(rows []database.Row) (bool, error) {
			if len(seqs) >= mostTallied {
				found.Warn(query.Skipped, "the answer is incomplete: it counts only the newest %s checkpoints with failures; use --since or a filter",
					human.Count(len(seqs)))
				return false, nil
			}
			rows, err := l.touching(ctx, rows, request.Filter.File)
			if err != nil {
				return false, err
			}
			for i := range rows {
				seqs = append(seqs, rows[i].Written)
			}
			return true, l.tally(ctx, tally, rows)
		})
		if err != nil {
			return nil, err
		}
		found.Groups, found.Total, err = tally.Groups(request.Limit, func(source int) ([]incident.Incident, error) {
			return l.incidents(ctx, seqs[source])
		})
		return found, err
	})
}

func (l *lookup) tally(ctx context.Context, tally *incident.Tally, page []database.Row) error {
	rows, details, err := l.load(ctx, page)
	for i := 0; i < len(rows) && err == nil; i++ {
		// The texts are copied, so that the page can be freed.
		source := incident.Source{
			ID: strings.Clone(rows[i].ID), SessionID: strings.Clone(rows[i].SessionID),
			Person: checkpoint.Label(strings.Clone(string(rows[i].Person))),
		}
		source.Sightings, err = details.Sightings(i)
		tally.Add(source)
	}
	return err
}

func (l *lookup) incidents(ctx context.Context, seq int64) ([]incident.Incident, error) {
	rows, err := l.Newest(ctx, l.All().Numbered([]int64{seq}), 1, cache.DetailsBundle)
	if err != nil {
		return nil, err
	}
	_, details, err := l.load(ctx, rows)
	if err != nil {
		return nil, err
	}
	return details.Incidents(0)
}
