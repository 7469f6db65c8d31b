package store

import (
	"cmp"
	"context"
	"slices"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/index"
	"egg-checkpoint/internal/store/layout"
)

// Conceal returns a view that shows a marker for each checkpoint of a forgotten run, and its forks without their copies.
// A writer that knows nothing of forgetting may have stored the run again, and a joined store may never have lost it.
func Conceal(ctx context.Context, view View) (View, error) {
	about, err := view.About(ctx, nil)
	if err != nil || about.Markers == 0 {
		return view, err
	}
	return concealing{view, about.Slow}, nil
}

type concealing struct {
	View
	isSlow bool
}

func (c concealing) Candidates(ctx context.Context, query Query) (Cursor, error) {
	cursor, err := c.View.Candidates(ctx, query)
	if err != nil || query.Markers {
		return cursor, err
	}
	return changePages(cursor, func(ctx context.Context, page []*Record) ([]*Record, error) {
		if err := c.conceal(ctx, page, query.Want); err != nil {
			return nil, err
		}
		return page, c.concealCopies(ctx, page, query.Want)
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

// concealCopies takes the words of forgotten runs out of forks. Add has done that for each that it stored beside the markers,
// which leaves those of a private store, and those that a release without openings captured.
func (c concealing) concealCopies(ctx context.Context, page []*Record, want Want) error {
	// The judging is done on stand-ins, so that one which cannot be read does not spoil a list of summaries.
	var suspects []*Record
	inPage := map[*Record]*Record{}
	for _, r := range page {
		if !r.IsMarker() && r.Program != "" && (r.Opening == "" || r.Private) {
			suspect := r.Bare()
			suspects, inPage[suspect] = append(suspects, suspect), r
		}
	}
	forks, forgotten, err := c.forksAmong(ctx, suspects)
	if err != nil {
		return err
	}
	var changed []*Record
	err = EachContent(ctx, forks, func(fork *Record) error {
		if fork.Problem != nil {
			return nil //nolint:nilerr // Nothing of it can be shown either.
		}
		v, err := forgotten.judge(fork, 0)
		if r := inPage[fork]; v.with != nil {
			r.Record, r.From = index.Record{Summary: v.with.Summary}, v.with.record().From
			changed = append(changed, r)
		}
		return err
	})
	if err != nil {
		return err
	}
	return Load(ctx, changed, want)
}

// forksAmong returns the records that began as a forgotten run did, and those runs.
func (c concealing) forksAmong(ctx context.Context, records []*Record) (forks []*Record, forgotten *Forgotten, err error) {
	if err := Load(ctx, records, Want{Parts: ForgottenParts, IfCheap: c.isSlow}); err != nil {
		return nil, nil, err
	}
	origins, evidences := Query{Markers: true, Want: Want{Parts: ForgottenParts, IfCheap: c.isSlow}}, make([]*evidence, len(records))
	for i, r := range records {
		evidences[i], err = evidenceOf(r)
		if err != nil {
			return nil, nil, err
		}
		if e := evidences[i]; e.entries.Opening != "" {
			origins.AnyKey = append(origins.AnyKey, index.OpeningKey(e.entries.Opening))
			origins.Filter.Since = min(cmp.Or(origins.Filter.Since, e.startedAt), e.startedAt)
		}
	}
	if len(origins.AnyKey) == 0 {
		return nil, nil, nil
	}
	markers, err := All(ctx, c.View, origins)
	if err != nil {
		return nil, nil, err
	}
	forgotten, err = NewForgotten(markers)
	for i := 0; i < len(records) && err == nil; i++ {
		if len(forgotten.originsOf(evidences[i])) > 0 {
			forks = append(forks, records[i])
		}
	}
	return forks, forgotten, err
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
