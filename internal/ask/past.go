package ask

import (
	"context"
	"slices"
	"strings"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/incident"
	"egg-checkpoint/internal/index"
	"egg-checkpoint/internal/store"
	"egg-checkpoint/internal/summary"
)

// Past is what a view has at hand of one repository's other sessions. Recall must be quick, so what the cache lacks is left out.
type Past struct {
	View store.View
	// Repos are the repository's names. For one without a name, InCheckout reports whether a session's folder is part of it.
	Repos      []string
	InCheckout func(folder string) bool
	// Session is left out, and so is what was recorded after Until, unless that is 0.
	Session string
	Until   checkpoint.Time
}

// each passes on the records that fit a query, newest first, until use returns false.
func (p Past) each(ctx context.Context, query store.Query, use func(*store.Record) (goOn bool, err error)) error {
	const mostRead = 4
	view, err := store.Conceal(ctx, p.View)
	if err != nil {
		return err
	}
	query.Filter.Home, query.Filter.Until = strings.Join(p.Repos, ","), p.Until
	query.IfCheap, query.MostRead = true, mostRead
	if len(p.Repos) == 0 {
		query.Parts |= index.WithFacts
	}
	cursor, err := store.Select(ctx, view, query)
	if err != nil {
		return err
	}
	return store.EachPage(ctx, cursor, func(page []*store.Record) (goOn bool, err error) {
		for _, record := range slices.DeleteFunc(page, p.leavesOut) {
			goOn, err = use(record)
			if err != nil || !goOn {
				return false, err
			}
		}
		return true, nil
	})
}

func (p Past) leavesOut(record *store.Record) bool {
	switch {
	case record.Problem != nil || record.SessionID == p.Session || record.IsMarker():
		return true
	case len(p.Repos) > 0:
		return record.Repo == "" && !record.Private
	}
	return record.Repo != "" || !record.Private && !p.InCheckout(record.Facts.Checkout)
}

// Errors implements recall.Past.
func (p Past) Errors(ctx context.Context, like *incident.Pattern) ([]incident.Group, error) {
	tally := newFailureTally(incident.Search{Like: like})
	err := p.each(ctx, failuresQuery(store.Query{}, like), func(record *store.Record) (bool, error) { return true, tally.add(record) })
	if err != nil {
		return nil, err
	}
	groups, _, err := tally.groups(ctx, 0)
	return groups, err
}

// Sessions implements recall.Past.
func (p Past) Sessions(ctx context.Context, filter checkpoint.Filter, most int) (rows []summary.Row, err error) {
	const parts = store.SpendParts | index.WithDigest
	sessions := map[string]bool{}
	err = p.each(ctx, store.Query{Filter: filter, Want: store.Want{Parts: parts}}, func(record *store.Record) (bool, error) {
		if !sessions[record.SessionID] && (len(sessions) == most || record.MessageCount == 0) {
			return true, nil
		}
		sessions[record.SessionID] = true
		rows = append(rows, summary.Row{Summary: record.Summary})
		return true, addParts(&rows[len(rows)-1], record, parts)
	})
	return rows, err
}
