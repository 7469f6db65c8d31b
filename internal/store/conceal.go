package store

import (
	"context"
	"slices"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/index"
	"egg-checkpoint/internal/store/layout"
)

// Conceal returns a view that shows a marker for each checkpoint of a forgotten run, whatever is stored.
// A writer that knows nothing of forgetting may have stored the run again, and a joined store may never have lost it.
func Conceal(ctx context.Context, view View) (View, error) {
	about, err := view.About(ctx, nil)
	if err != nil || about.Markers == 0 {
		return view, err
	}
	return concealing{view}, nil
}

type concealing struct{ View }

func (c concealing) Candidates(ctx context.Context, query Query) (Cursor, error) {
	cursor, err := c.View.Candidates(ctx, query)
	if err != nil || query.Markers {
		return cursor, err
	}
	return changePages(cursor, func(ctx context.Context, page []*Record) ([]*Record, error) {
		return page, c.conceal(ctx, page, query.Want)
	}), nil
}

func (c concealing) conceal(ctx context.Context, page []*Record, want Want) error {
	worded := slices.DeleteFunc(slices.Clone(page), func(r *Record) bool { return r.IsMarker() })
	if len(worded) == 0 {
		return nil
	}
	markers, err := All(ctx, c.View, Query{Markers: true, Sessions: Sessions(worded)})
	if err != nil || len(markers) == 0 {
		return err
	}
	marked := sessionsOf(markers)
	suspects := slices.DeleteFunc(worded, func(r *Record) bool { return !marked[r.SessionID] })
	if err := Load(ctx, slices.Concat(markers, suspects), Want{Parts: ForgottenParts}); err != nil {
		return err
	}
	forgotten, err := NewForgotten(markers)
	if err != nil {
		return err
	}
	// A marker that cannot be read does not say which run it is of, so it stands for all of its session.
	inDoubt, err := NewForgotten(slices.DeleteFunc(markers, func(r *Record) bool { return r.Problem == nil }))
	for i := 0; i < len(suspects) && err == nil; i++ {
		err = concealOne(ctx, suspects[i], forgotten, inDoubt, want)
	}
	return err
}

func concealOne(ctx context.Context, r *Record, forgotten, inDoubt *Forgotten, want Want) error {
	e, err := evidenceOf(r)
	if err != nil {
		return err
	}
	run := forgotten.runOf(e)
	if run == nil && (r.Problem != nil && forgotten.mayHold(&r.Header) || inDoubt.mayHold(&r.Header)) {
		run = forgotten.bySession[r.SessionID][0]
	}
	if run == nil {
		return nil
	}
	r.From = rewrittenFrom(r, func(content []byte) ([]byte, error) {
		c, err := checkpoint.Parse(content)
		if err != nil {
			return nil, err
		}
		return layout.Encode(c.Marker(run.ForgottenAt))
	})
	blank := (&checkpoint.Checkpoint{Header: r.Header}).Marker(run.ForgottenAt).Summarize()
	blank.TotalTokens = r.TotalTokens
	r.Record = index.Record{Summary: blank, Problem: r.Problem}
	return Load(ctx, []*Record{r}, want)
}

// rewriter loads the parts of one record from a changed form of a stored file.
type rewriter struct {
	stored Record
	change func(content []byte) ([]byte, error)
}

// rewrittenFrom returns a loader of what a record is now stored as, after a change.
func rewrittenFrom(r *Record, change func(content []byte) ([]byte, error)) Loader {
	return &rewriter{*r.Bare(), change}
}

func (w *rewriter) Load(ctx context.Context, records []*Record, want Want) error {
	return EachContent(ctx, []*Record{&w.stored}, func(stored *Record) error {
		content, problem := stored.Content()
		if problem == nil {
			content, problem = w.change(content)
		}
		return records[0].Fill(content, problem, want)
	})
}
