// Package undelivered adds up the spend of checkpoints that have not reached their store, as that store will once they have.
package undelivered

import (
	"context"
	"maps"
	"slices"
	"testing/fstest"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/analysis/spend"
	"egg-checkpoint/internal/analysis/summary"
	"egg-checkpoint/internal/base/fault"
	"egg-checkpoint/internal/cache"
	"egg-checkpoint/internal/query"
	"egg-checkpoint/internal/query/local"
	"egg-checkpoint/internal/store/layout"
	"egg-checkpoint/internal/store/source"
)

// Set is the waiting checkpoints, without their conversations. The zero value is empty.
type Set struct {
	// Unread is why some of what waits is not in the set.
	Unread  error
	waiting []*checkpoint.Checkpoint
}

// Add keeps what filters and sums need of a checkpoint.
func (s *Set) Add(c *checkpoint.Checkpoint) {
	isKnown := slices.ContainsFunc(s.waiting, func(other *checkpoint.Checkpoint) bool { return other.ID == c.ID })
	if c.Usage != nil && !isKnown {
		s.waiting = append(s.waiting, &checkpoint.Checkpoint{
			SchemaVersion: c.SchemaVersion, Header: c.Header, Session: c.Session, Usage: c.Usage, Files: c.Files, CheckoutPath: c.CheckoutPath,
		})
	}
}

// SpendWith returns a store's answer to a request, with what the set adds to it.
func (s *Set) SpendWith(ctx context.Context, store query.Answerer, request query.SpendRequest) (*query.Spending, error) {
	spending, stored, err := s.steadySpend(ctx, store, request)
	if err != nil {
		return nil, err
	}
	if s.Unread != nil {
		spending.Warn(query.Skipped, "the answer is incomplete: what waits in the spool cannot all be read: %v", s.Unread)
	}
	if len(s.waiting) == 0 {
		return spending, nil
	}
	added, err := s.spendBeyond(ctx, stored, request)
	if err != nil {
		return nil, err
	}
	spending.AddUndelivered(added)
	return spending, nil
}

// newestRows has the newest row with usage of some runs.
type newestRows map[summary.RunKey]summary.Row

// steadySpend returns the store's answer, and how much of the set's runs that answer holds.
// A delivery may be under way, so it asks again until those runs are the same before and after.
func (s *Set) steadySpend(ctx context.Context, store query.Answerer, request query.SpendRequest) (*query.Spending, newestRows, error) {
	const tries = 3
	before, err := s.storedRuns(ctx, store)
	if err != nil {
		return nil, nil, err
	}
	for try := 1; ; try++ {
		spending, err := store.Spend(ctx, request)
		if err != nil || spending.Has(query.Stale) {
			return spending, before, err
		}
		after, err := s.storedRuns(ctx, store)
		if err != nil || maps.EqualFunc(before, after, func(a, b summary.Row) bool { return a.ID == b.ID }) {
			return spending, before, err
		}
		if try == tries {
			spending.Overlapping++
			return spending, before, nil
		}
		before = after
	}
}

func (s *Set) spendBeyond(ctx context.Context, stored newestRows, request query.SpendRequest) (*query.Spending, error) {
	files, err := s.beyond(stored)
	if err != nil {
		return nil, err
	}
	view, err := cache.New(source.Folder{Name: "the spool", Files: files}, "").Refresh(ctx)
	if err != nil {
		return nil, err
	}
	spending, err := local.Answerer{View: view}.Spend(ctx, request)
	if fault.IsUsage(err) {
		// The filter names an agent type that only the store may have.
		return &query.Spending{}, nil
	}
	return spending, err
}

// storedRuns returns what the store has of the set's runs.
func (s *Set) storedRuns(ctx context.Context, store query.Answerer) (newestRows, error) {
	newest, sessions := newestRows{}, map[string]bool{}
	if len(s.waiting) == 0 {
		return newest, nil
	}
	filter := checkpoint.Filter{Session: s.waiting[0].SessionID, Since: spend.Always.Last}
	for _, c := range s.waiting {
		filter.Since, sessions[c.SessionID] = min(filter.Since, c.Session.StartedAt), true
		if c.SessionID != filter.Session {
			filter.Session = ""
		}
	}
	list, err := store.List(ctx, query.ListRequest{Selection: query.Selection{Filter: filter}, Include: []string{query.WithRun}})
	if err != nil {
		return nil, err
	}
	for _, row := range list.Rows {
		// Of two rows of one instant, the list has the earlier written first.
		if sessions[row.SessionID] && row.Run != nil && len(row.Run.Usage) > 0 && row.CreatedAt >= newest[row.RunKey()].CreatedAt {
			newest[row.RunKey()] = row
		}
	}
	return newest, nil
}

// beyond makes a store of the set, in which no checkpoint has what its run has delivered already.
func (s *Set) beyond(stored newestRows) (fstest.MapFS, error) {
	files, index := fstest.MapFS{}, layout.NewIndex()
	for _, waiting := range s.waiting {
		c := *waiting
		if row, found := stored[summary.RunKey{Session: c.SessionID, StartedAt: c.Session.StartedAt}]; found {
			c.Usage = spend.Beyond(&c, row.Run.Usage, row.CreatedAt)
			if c.Usage.Tokens == (checkpoint.Tokens{}) && len(c.Usage.Responses) == 0 {
				continue
			}
		}
		content, err := layout.Encode(&c)
		if err == nil {
			err = index.Add(c.Summarize())
		}
		if err != nil {
			return nil, err
		}
		files[checkpoint.Path(c.ID)] = &fstest.MapFile{Data: content}
	}
	content, err := index.Encode(s.waiting[0].CreatedAt)
	files[checkpoint.IndexPath] = &fstest.MapFile{Data: content}
	return files, err
}
