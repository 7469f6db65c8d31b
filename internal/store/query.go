package store

import (
	"context"
	"slices"
	"strings"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/index"
)

// Query describes some records. Its fields are ANDed, and an empty one allows all.
type Query struct {
	Scope  Scope
	Filter checkpoint.Filter
	// BySpend asks for the records that may have spend within the filter. A response has a branch and a time of its own,
	// and a status and a person are those of the whole run. So the caller judges Branch, Until, Status and Person.
	BySpend bool
	// IDs and Sessions are whole ones. SessionStart is the start of a long session id.
	IDs, Sessions []string
	SessionStart  string
	Reference     *checkpoint.Reference
	// Markers keeps only what was forgotten.
	Markers bool
	// RunsOf asks for the other checkpoints that settling these records' spend needs. They must have their facts.
	RunsOf []*Record

	// The rest lets a store pass over records, and the caller judges what comes. AnyKey must be of the parts that are wanted.
	AnyKey []index.Key
	// EveryTerm is terms of a ranked search, and EveryText is exact texts.
	EveryTerm, EveryText []string

	Want
}

// IsPlain reports whether the query asks for no more than a scope and a filter that summaries may decide.
func (q *Query) IsPlain() bool {
	return !q.BySpend && !q.Markers && q.Reference == nil && q.SessionStart == "" &&
		len(q.IDs)+len(q.Sessions)+len(q.RunsOf)+len(q.AnyKey)+len(q.EveryTerm)+len(q.EveryText) == 0
}

// Judged returns the part of the filter that goes by each checkpoint itself.
func (q *Query) Judged() checkpoint.Filter {
	filter := q.Filter
	if q.BySpend {
		filter.Branch, filter.Until, filter.Status, filter.Person = "", 0, "", ""
	}
	return filter
}

// Select returns the records that fit a query. One with a Problem is among them unless its summary rules it out.
func Select(ctx context.Context, view View, query Query) (Cursor, error) {
	m := &matcher{query: &query, filter: query.Judged(), ids: setOf(query.IDs), sessions: setOf(query.Sessions)}
	query.Parts |= index.PartsFor(&m.filter)
	candidates, err := candidatesFor(ctx, view, query)
	if err != nil {
		return nil, err
	}
	return changePages(candidates, m.keep), nil
}

// candidatesFor asks for a pull request's work in terms that every store has an index for: its number, and its sessions.
func candidatesFor(ctx context.Context, view View, query Query) (Cursor, error) {
	work := query.Filter.Work
	if work == nil {
		return view.Candidates(ctx, query)
	}
	query.Filter.Work = nil
	bySession := query
	bySession.Filter.PR, bySession.Sessions = 0, work.Sessions()
	var records []*Record
	if len(bySession.Sessions) > 0 {
		var err error
		if records, err = All(ctx, view, bySession); err != nil {
			return nil, err
		}
	}
	if query.Filter.PR == 0 {
		return &merged{Cursor: &list{}, extra: records, extraCount: len(records)}, nil
	}
	byNumber, err := view.Candidates(ctx, query)
	inPipelines := changePages(byNumber, func(_ context.Context, page []*Record) ([]*Record, error) {
		return slices.DeleteFunc(page, func(r *Record) bool { return !r.InPipeline() }), nil
	})
	records = slices.DeleteFunc(records, func(r *Record) bool { return r.InPipeline() })
	return &merged{Cursor: inPipelines, extra: records, extraCount: len(records)}, err
}

type matcher struct {
	query         *Query
	filter        checkpoint.Filter
	ids, sessions map[string]bool
}

func setOf(values []string) map[string]bool {
	set := make(map[string]bool, len(values))
	for _, value := range values {
		set[value] = true
	}
	return set
}

func (m *matcher) keep(_ context.Context, page []*Record) ([]*Record, error) {
	anywhere := m.filter
	anywhere.Home = ""
	kept := page[:0]
	for _, r := range page {
		filter := &m.filter
		if r.Private {
			filter = &anywhere
		}
		fits, err := r.Match(filter)
		if err != nil {
			return nil, err
		}
		if fits && m.isNamed(r) {
			kept = append(kept, r)
		}
	}
	return kept, nil
}

func (m *matcher) isNamed(r *Record) bool {
	q := m.query
	return q.Scope.Sees(r.Repo) &&
		(len(m.ids) == 0 || m.ids[r.ID]) &&
		(len(m.sessions) == 0 || m.sessions[r.SessionID]) &&
		(q.SessionStart == "" || len(r.SessionID) >= checkpoint.LongSessionID && strings.HasPrefix(r.SessionID, q.SessionStart)) &&
		(q.Reference == nil || q.Reference.MatchesID(r.ID) || q.Reference.MatchesCommit(r.CommitSHA)) &&
		(!q.Markers || r.IsMarker())
}

// All returns every record that fits a query.
func All(ctx context.Context, view View, query Query) ([]*Record, error) {
	return Newest(ctx, view, query, 0)
}

// Newest returns the first records that fit a query, or all for a count of 0.
func Newest(ctx context.Context, view View, query Query, count int) (records []*Record, err error) {
	cursor, err := Select(ctx, view, query)
	if err != nil {
		return nil, err
	}
	for count == 0 || len(records) < count {
		page, err := cursor.Next(ctx, max(count-len(records), 0))
		if err != nil || len(page) == 0 {
			return records, err
		}
		records = append(records, page...)
	}
	return slices.Clip(records[:count]), nil
}

// EachPage passes all of a cursor's records to use, a few at a time, until it returns false.
func EachPage(ctx context.Context, cursor Cursor, use func([]*Record) (goOn bool, err error)) error {
	for {
		page, err := cursor.Next(ctx, 0)
		if err != nil || len(page) == 0 {
			return err
		}
		goOn, err := use(page)
		if err != nil || !goOn {
			return err
		}
	}
}

// changedPages is a cursor whose records are changed or dropped on their way.
type changedPages struct {
	Cursor
	change func(context.Context, []*Record) ([]*Record, error)
}

func changePages(cursor Cursor, change func(context.Context, []*Record) ([]*Record, error)) Cursor {
	return changedPages{cursor, change}
}

func (c changedPages) Next(ctx context.Context, wanted int) ([]*Record, error) {
	for ctx.Err() == nil {
		page, err := c.Cursor.Next(ctx, wanted)
		if err != nil || len(page) == 0 {
			return nil, err
		}
		page, err = c.change(ctx, page)
		if err != nil || len(page) > 0 {
			return page, err
		}
	}
	return nil, context.Cause(ctx)
}
