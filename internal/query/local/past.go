package local

import (
	"context"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/analysis/incident"
	"egg-checkpoint/internal/analysis/summary"
	"egg-checkpoint/internal/cache"
	"egg-checkpoint/internal/query"
)

// Past is what the cache holds of one repository's other sessions. Recall must be quick, so what the cache lacks is left out.
type Past struct {
	View *cache.View
	// Repo is the repository's name. For one without a name, InCheckout reports whether a session's folder is part of it.
	Repo       string
	InCheckout func(folder string) bool
	// Session is left out, and so is what was recorded after Until, unless that is 0.
	Session string
	Until   checkpoint.Time
}

// mostReadForRecall is how many checkpoints of a store on this machine are read rather than left out.
const mostReadForRecall = 4

// rows returns the rows that fit a filter, newest first. The filter must need no details.
func (p Past) rows(ctx context.Context, filter checkpoint.Filter) ([]cache.Row, *cache.Details, error) {
	filter.Repo, filter.Until = p.Repo, p.Until
	numbers, err := Answerer{p.View}.candidates(&filter)
	if err != nil {
		return nil, nil, err
	}
	rows, err := p.View.Rows(numbers)
	if err != nil {
		return nil, nil, err
	}
	room := 0
	if p.View.IsLocal() {
		room = mostReadForRecall
	}
	rows = pick(rows, affordable(p.View.Cached(rows), room))
	details, err := p.View.Offline().Load(ctx, rows)
	if err != nil {
		return nil, nil, err
	}
	kept := make([]int, 0, len(rows))
	for i := range rows {
		if details.Problem(i) == nil && rows[i].SessionID != p.Session && rows[i].ForgottenAt == 0 && p.holds(&rows[i], details, i) {
			kept = append(kept, i)
		}
	}
	return pick(rows, kept), details.Only(kept), nil
}

func (p Past) holds(row *cache.Row, details *cache.Details, i int) bool {
	if p.Repo != "" {
		return true
	}
	facts, err := details.Facts(i)
	return err == nil && row.Repo == "" && p.InCheckout(facts.Checkout)
}

// Errors implements recall.Past.
func (p Past) Errors(ctx context.Context, like *incident.Pattern) ([]incident.Group, error) {
	rows, details, err := p.rows(ctx, checkpoint.Filter{})
	if err != nil {
		return nil, err
	}
	groups, _, err := groupFailures(rows, details, incident.Search{Like: like}, 0)
	return groups, err
}

// Sessions implements recall.Past.
func (p Past) Sessions(ctx context.Context, filter checkpoint.Filter, most int) (found []summary.Row, err error) {
	rows, details, err := p.rows(ctx, filter)
	if err != nil {
		return nil, err
	}
	request, sessions := &query.ListRequest{Include: []string{query.WithRun, query.WithDigest}}, map[string]bool{}
	for i := range rows {
		if !sessions[rows[i].SessionID] && (len(sessions) == most || rows[i].MessageCount == 0) {
			continue
		}
		sessions[rows[i].SessionID] = true
		row := summary.Row{Summary: rows[i].Summary}
		err = addDetails(&row, request, details, i)
		if err != nil {
			return nil, err
		}
		found = append(found, row)
	}
	return found, nil
}
