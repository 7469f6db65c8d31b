package query

import (
	"context"
	"slices"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/analysis/conversation"
	"egg-checkpoint/internal/analysis/digest"
	"egg-checkpoint/internal/base/fault"
	"egg-checkpoint/internal/cache"
)

// The limits that apply when none is given, as the Python tool had them.
const (
	ListLimit    = 50
	SearchLimit  = 20
	ContextLimit = 100
	BrowseLimit  = 100
)

// ListRequest asks for summaries, newest first.
type ListRequest struct {
	Filter checkpoint.Filter
	// Text, if set, keeps the checkpoints that have it in a message.
	Text string
	// Limit applies last; 0 is everything.
	Limit int
	// After continues a list after the checkpoint with this id, however many were added since.
	After   string
	Include Include
}

// Include asks for more than a summary.
type Include struct {
	Files, Run, Digest bool
	// Transcript implies Run, and is given only for each run's newest checkpoint that has one: it holds the earlier ones.
	Transcript bool
}

// Row is a summary, with whatever else was asked for.
type Row struct {
	checkpoint.Summary
	Files      []cache.File         `json:"files,omitzero"`
	Snippets   []string             `json:"matching_snippets,omitzero"`
	Run        *Run                 `json:"run,omitzero"`
	Digest     *digest.Digest       `json:"digest,omitzero"`
	Transcript []conversation.Entry `json:"transcript,omitzero"`
}

// Run tells which run of its session a checkpoint belongs to.
type Run struct {
	Role      string          `json:"role"`
	Model     string          `json:"model"`
	StartedAt checkpoint.Time `json:"started_at"`
	EndedAt   checkpoint.Time `json:"ended_at"`
	// Usage is the run's total so far.
	Usage      []checkpoint.ModelTokens `json:"usage"`
	WithCopies []checkpoint.ModelTokens `json:"-"`
	// Undercounted says that Usage may lack some tokens.
	Undercounted bool `json:"undercounted,omitzero"`
}

// List is the answer to a ListRequest.
type List struct {
	Rows []Row `json:"checkpoints"`
	// More says that the limit cut the list. Total is then how many matched, or 0 if the rest were not read.
	More  bool `json:"more"`
	Total int  `json:"total,omitzero"`
	Meta
}

type match struct {
	row      cache.Row
	snippets []string
}

// List implements Answerer.
func (e Engine) List(ctx context.Context, request ListRequest) (*List, error) {
	numbers, err := e.candidates(&request.Filter)
	if err == nil && request.After != "" {
		numbers, err = e.after(numbers, request.After)
	}
	if err != nil {
		return nil, err
	}
	list, limit := &List{}, request.Limit
	if limit == 0 || limit > len(numbers) {
		limit = len(numbers)
	}
	var skipped skips
	var rows []cache.Row
	var matches []match
	if request.Text == "" && !needsDetails(&request.Filter) {
		list.More, list.Total = limit < len(numbers), len(numbers)
		rows, err = e.View.Rows(numbers[:limit])
	} else {
		// One match past the limit tells whether the list is cut.
		matches, err = e.scan(ctx, numbers, &request, limit+1, &skipped)
		if list.More = len(matches) > limit; !list.More {
			list.Total = len(matches)
		}
		for _, found := range matches[:min(len(matches), limit)] {
			rows = append(rows, found.row)
		}
	}
	if err != nil {
		return nil, err
	}
	list.Rows = make([]Row, len(rows))
	for i := range rows {
		if list.Rows[i].Summary = rows[i].Summary; matches != nil {
			list.Rows[i].Snippets = matches[i].snippets
		}
	}
	if request.Include != (Include{}) {
		if err := e.include(ctx, request.Include, rows, list.Rows, &skipped); err != nil {
			return nil, err
		}
	}
	list.Meta = e.meta(&skipped)
	return list, skipped.nothingKnown()
}

func (e Engine) after(numbers []int, id string) ([]int, error) {
	if !checkpoint.ValidID(id) {
		return nil, fault.Usagef("invalid after %.80q: use the whole id of the last checkpoint that you were given", id)
	}
	reference, _ := checkpoint.ParseReference(id)
	similar, err := e.View.Find(cache.IDTerm(reference.Digits))
	if err != nil {
		return nil, err
	}
	rows, err := e.View.Rows(similar)
	if err != nil {
		return nil, err
	}
	last := slices.IndexFunc(rows, func(row cache.Row) bool { return row.ID == id })
	if last < 0 {
		return nil, fault.Usagef("invalid after %q: it is not in the store, so start again from the first page", id)
	}
	start, _ := slices.BinarySearch(numbers, similar[last]+1)
	return numbers[start:], nil
}
