package local

import (
	"context"

	"egg-checkpoint/internal/analysis/incident"
	"egg-checkpoint/internal/cache"
	"egg-checkpoint/internal/query"
)

// Errors implements query.Answerer.
func (a Answerer) Errors(ctx context.Context, request query.ErrorsRequest) (*query.ErrorGroups, error) {
	var skipped skips
	rows, details, err := a.readableRows(ctx, &request.Filter, &skipped)
	if err != nil {
		return nil, err
	}
	groups, total, err := groupFailures(rows, details, request.Search, request.Limit)
	if err != nil {
		return nil, err
	}
	return &query.ErrorGroups{Groups: groups, Total: total, Meta: a.meta(&skipped)}, skipped.nothingKnown()
}

func groupFailures(rows []cache.Row, details *cache.Details, search incident.Search, limit int) ([]incident.Group, int, error) {
	tally := incident.NewTally(search)
	for i := range rows {
		sightings, err := details.Sightings(i)
		if err != nil {
			return nil, 0, err
		}
		tally.Add(incident.Source{ID: rows[i].ID, SessionID: rows[i].SessionID, Person: rows[i].Person, Sightings: sightings})
	}
	return tally.Groups(limit, details.Incidents)
}
