package query

import (
	"context"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/cache"
	"egg-checkpoint/internal/digest"
	"egg-checkpoint/internal/fault"
	"egg-checkpoint/internal/search"
	"egg-checkpoint/internal/transcript"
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
	Files      []cache.File       `json:"files,omitzero"`
	Snippets   []string           `json:"matching_snippets,omitzero"`
	Run        *Run               `json:"run,omitzero"`
	Digest     *digest.Digest     `json:"digest,omitzero"`
	Transcript []transcript.Entry `json:"transcript,omitzero"`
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

// scan reads candidates in waves until it has enough matches. Each wave is one download,
// sized by the share that has matched so far.
func (e Engine) scan(ctx context.Context, numbers []int, request *ListRequest, enough int, skipped *skips) (matches []match, err error) {
	for read, size := 0, enough; read < len(numbers) && len(matches) < enough; {
		rows, err := e.View.Rows(numbers[read:min(read+size, len(numbers))])
		if err != nil {
			return nil, err
		}
		found, err := e.scanWave(ctx, rows, request, enough-len(matches), skipped)
		if err != nil {
			return nil, err
		}
		matches, read, size = append(matches, found...), read+len(rows), len(numbers)
		if len(matches) > 0 {
			size = (enough-len(matches))*read/len(matches)*5/4 + 4
		}
	}
	return matches, nil
}

func (e Engine) scanWave(ctx context.Context, rows []cache.Row, request *ListRequest, enough int, skipped *skips) (matches []match, err error) {
	details, err := e.View.Load(ctx, rows)
	if err != nil {
		return nil, err
	}
	mayMatch, err := details.MayHave(search.NewNeedle(request.Text).Bits())
	if err != nil {
		return nil, err
	}
	workers := make([]matcher, runtime.GOMAXPROCS(0))
	for w := range workers {
		workers[w] = matcher{request, details.Fork(), search.NewNeedle(request.Text)}
	}
	// Small steps let a common word stop early, and keep every core busy for a rare one.
	const stepPerWorker = 32
	for next := 0; next < len(rows) && len(matches) < enough; {
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		var step []int
		for ; next < len(rows) && len(step) < stepPerWorker*len(workers); next++ {
			if skipped.readable(rows[next].ID, details.Problem(next)) && mayMatch[next] {
				step = append(step, next)
			}
		}
		found := make([][]match, len(workers))
		var working errgroup.Group
		for w, worker := range workers {
			share := step[len(step)*w/len(workers) : len(step)*(w+1)/len(workers)]
			working.Go(func() (err error) {
				found[w], err = worker.matches(rows, share)
				return err
			})
		}
		if err := working.Wait(); err != nil {
			return nil, err
		}
		matches = append(matches, slices.Concat(found...)...)
	}
	return matches, nil
}

type matcher struct {
	request *ListRequest
	details *cache.Details
	needle  *search.Needle
}

func (m matcher) matches(rows []cache.Row, share []int) (matches []match, err error) {
	for _, i := range share {
		fits, err := fitsDetails(&m.request.Filter, &rows[i], m.details, i)
		var snippets []string
		if fits && m.request.Text != "" {
			snippets, err = m.snippets(i)
			fits = len(snippets) > 0
		}
		if err != nil {
			return nil, err
		}
		if fits {
			matches = append(matches, match{rows[i], snippets})
		}
	}
	return matches, nil
}

func (m matcher) snippets(i int) (snippets []string, err error) {
	texts, err := m.details.Texts(i)
	for _, text := range texts {
		if snippet, found := m.needle.Snippet(text.Role, text.Text); found && !slices.Contains(snippets, snippet) {
			snippets = append(snippets, snippet)
		}
	}
	return snippets, err
}
