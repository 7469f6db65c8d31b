package files

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/base/fault"
	"egg-checkpoint/internal/index"
	"egg-checkpoint/internal/store"
	"egg-checkpoint/internal/store/gitobjects"
	"egg-checkpoint/internal/store/layout"
	"egg-checkpoint/internal/store/source"
	"egg-checkpoint/internal/text"
)

// tx is a store.Tx on one state of the store. It looks in the text of the index, since decoding a large one takes seconds.
type tx struct {
	store.NoSums
	from  source.Source
	raw   source.Raw
	index *layout.Outline
	// replaced has the summaries that take the place of others.
	replaced map[string]checkpoint.Summary
	planned  change
	// basics has those that came with the new files, by id.
	basics map[string]*index.Derived
}

// Update implements store.Store. A change that replaces a checkpoint also replaces the history of a branch,
// since every earlier index has the titles.
func (s *Store) Update(ctx context.Context, _ []string, work func(store.Tx) error) error {
	erases, head := false, ""
	var basics map[string]*index.Derived
	err := s.update(ctx, func(from source.Source, raw source.Raw) (change, error) {
		outline, err := openForAdding(raw)
		if err != nil {
			return change{}, err
		}
		basics = map[string]*index.Derived{}
		t := &tx{from: from, raw: raw, index: outline, replaced: map[string]checkpoint.Summary{}, basics: basics}
		t.planned.pushed = func(commit string) { head = commit }
		if err := work(t); err != nil {
			return change{}, err
		}
		erases = t.planned.erases
		return t.change()
	})
	if _, refused := errors.AsType[*gitobjects.Refusal](err); refused && erases {
		return fault.WithNext(err, "Allow a forced push to the branch %s, and run this again.", checkpoint.Branch)
	}
	// A few are as quickly read by the next question, and a hook's delivery must not wait for another look at the store.
	const fewestSeeded = 16
	if err == nil && head != "" && !erases && len(basics) >= fewestSeeded {
		// A failure costs only time.
		_ = s.Seed(ctx, head, basics)
	}
	return err
}

func (t *tx) change() (planned change, err error) {
	planned, planned.updated = t.planned, checkpoint.At(time.Now())
	switch {
	case planned.erases:
		planned.message = "Forget " + text.Plural(len(planned.files)+len(planned.removed), "checkpoint")
		planned.index, err = t.index.Replacing(t.replaced, planned.updated)
	case planned.adds:
		planned.index, err = t.index.With(planned.added, planned.updated)
	}
	return planned, unusableIndex(err)
}

func (t *tx) recordsMentioning(words ...string) (records []*store.Record) {
	for summary := range t.index.Mentioning(words...) {
		r := &store.Record{Written: int64(len(records)), From: t}
		r.Summary = summary
		records = append(records, r)
	}
	return records
}

// About implements store.View, as far as a change needs it.
func (t *tx) About(context.Context, store.Scope) (about store.About, _ error) {
	listed := map[string]bool{}
	for summary := range t.index.Mentioning() {
		listed[summary.ID] = true
	}
	for _, file := range t.raw.Files {
		if !listed[file.ID] {
			unlisted := &store.Record{From: t}
			unlisted.ID = file.ID
			about.Unlisted = append(about.Unlisted, unlisted)
		}
	}
	return about, nil
}

// Candidates implements store.View.
func (t *tx) Candidates(_ context.Context, query store.Query) (store.Cursor, error) {
	if query.Markers {
		return store.ListOf(t.recordsMentioning(`"forgotten_at"`), query), nil
	}
	return store.ListOf(t.recordsMentioning(), query), nil
}

// Load implements store.Loader.
func (t *tx) Load(ctx context.Context, records []*store.Record, want store.Want) error {
	byID, refs := make(map[string][]*store.Record, len(records)), map[string]source.Ref{}
	for _, r := range records {
		byID[r.ID], refs[r.ID] = append(byID[r.ID], r), source.Ref{ID: r.ID}
	}
	for _, file := range t.raw.Files {
		if byID[file.ID] != nil {
			refs[file.ID] = file
		}
	}
	return t.from.Read(ctx, slices.Collect(maps.Values(refs)), false, func(item source.Item) (err error) {
		for _, r := range byID[item.ID] {
			err = errors.Join(err, r.Fill(item.Data, item.Err, want))
		}
		return err
	})
}

// Relatives implements store.Tx. A summary from before openings were stored goes by its title.
func (t *tx) Relatives(_ context.Context, of []*checkpoint.Header) ([]*store.Record, error) {
	// With more words than this, it is quicker to decode every summary that `capture` made.
	const mostWords = 16
	var words []string
	for _, header := range of {
		title, err := layout.Encode(header.Title)
		if err != nil {
			return nil, err
		}
		words = append(words, `"`+header.Opening+`"`, `"title": `+string(title))
	}
	if len(words) > mostWords {
		words = []string{`"program"`}
	}
	return t.recordsMentioning(words...), nil
}

// Holders implements store.Tx. A file that the index lacks takes its id too.
func (t *tx) Holders(ctx context.Context, ids []string) (map[string]checkpoint.Label, error) {
	holders := t.index.Listed(ids)
	var unlisted []*store.Record
	for id := range t.withFiles(ids) {
		if _, isListed := holders[id]; !isListed {
			r := &store.Record{From: t}
			r.ID = id
			unlisted = append(unlisted, r)
		}
	}
	return holders, store.EachContent(ctx, unlisted, func(r *store.Record) error {
		content, _ := r.Content()
		holders[r.ID] = layout.RepoIn(content)
		return nil
	})
}

func (t *tx) withFiles(ids []string) map[string]bool {
	wanted, found := make(map[string]bool, len(ids)), map[string]bool{}
	for _, id := range ids {
		wanted[id] = true
	}
	for _, file := range t.raw.Files {
		if wanted[file.ID] {
			found[file.ID] = true
		}
	}
	return found
}

// Add implements store.Tx. It also completes a checkpoint of which a killed writer left only the file, or only the summary.
func (t *tx) Add(_ context.Context, additions []store.Addition) (added []string, err error) {
	ids := make([]string, len(additions))
	for i := range additions {
		ids[i] = additions[i].Summary.ID
	}
	hasFile, listed := t.withFiles(ids), t.index.Listed(ids)
	for i, addition := range additions {
		_, isListed := listed[ids[i]]
		if !isListed || !hasFile[ids[i]] {
			added = append(added, ids[i])
		}
		if !hasFile[ids[i]] {
			t.planned.files = append(t.planned.files, checkpointFile{ids[i], addition.Summary.SessionID, addition.Content})
			if addition.Basics != nil {
				t.basics[ids[i]] = addition.Basics
			}
		}
		if !isListed {
			summary, err := addition.SummaryJSON()
			if err != nil {
				return nil, err
			}
			t.planned.added = append(t.planned.added, summary)
		}
		hasFile[ids[i]], listed[ids[i]] = true, ""
	}
	t.planned.adds, t.planned.message = len(added) > 0, "Add "+text.Plural(len(added), "checkpoint")
	return added, nil
}

// Replace implements store.Tx.
func (t *tx) Replace(_ context.Context, old *store.Record, with *store.Addition) error {
	t.planned.erases = true
	if with == nil {
		t.planned.removed = append(t.planned.removed, old.ID)
		return nil
	}
	t.replaced[old.ID] = with.Summary
	t.planned.files = append(t.planned.files, checkpointFile{old.ID, with.Summary.SessionID, with.Content})
	return nil
}

// openForAdding refuses an index that it cannot read whole, since writing a new one would drop what others stored.
func openForAdding(raw source.Raw) (*layout.Outline, error) {
	text, err := raw.Index, raw.IndexErr
	if errors.Is(err, source.ErrNoIndex) && len(raw.Files) == 0 {
		text, err = layout.NewIndex().Encode(1)
	}
	if err != nil {
		return nil, unusableIndex(err)
	}
	outline, err := layout.OutlineOf(text)
	return outline, unusableIndex(err)
}

func unusableIndex(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, checkpoint.ErrNewerFormat):
		return fmt.Errorf("cannot add to %s: %w", checkpoint.IndexPath, err)
	}
	return fault.WithNext(fmt.Errorf("cannot read %s: %w", checkpoint.IndexPath, err),
		"Run `egg-checkpoint fsck --repair` on that store, and then `egg-checkpoint capture flush`.")
}
