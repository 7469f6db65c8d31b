package publish

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/base/fault"
	"egg-checkpoint/internal/base/human"
	"egg-checkpoint/internal/store/layout"
	"egg-checkpoint/internal/store/source"
	"egg-checkpoint/internal/store/tenant"
)

// Addition is a checkpoint to add.
type Addition struct {
	Summary checkpoint.Summary
	// StoredSummary, if set, is Summary as another store has it, with any keys that are not ours.
	StoredSummary []byte
	Content       func() ([]byte, error)
	// Scope is what its sender may see. An id that is taken outside it does not count as stored.
	Scope tenant.Scope
}

func (a *Addition) storedSummary() (jsontext.Value, error) {
	// A marker or an alias may have taken the summary's place since.
	if parsed, err := checkpoint.ParseSummary(a.StoredSummary); err == nil && parsed == a.Summary {
		return a.StoredSummary, nil
	}
	return layout.Stored(a.Summary)
}

// Append adds the checkpoints that the store lacks, in one commit, and returns the ids that they were sent with.
func (s *Store) Append(ctx context.Context, additions []Addition) (added []string, err error) {
	additions = slices.Clone(additions)
	slices.SortStableFunc(additions, func(a, b Addition) int { return cmp.Compare(a.Summary.CreatedAt, b.Summary.CreatedAt) })
	err = s.update(ctx, func(from source.Source, raw source.Raw) (planned change, err error) {
		index, err := openForAdding(raw)
		if err != nil {
			return planned, err
		}
		admitted, err := admit(index, additions)
		if err != nil {
			return planned, err
		}
		placed, sentIDs, err := place(ctx, tenant.NewRegister(from, raw), admitted)
		if err != nil {
			return planned, err
		}
		added, planned, err = planAppend(raw, index, placed)
		for i, id := range added {
			added[i] = sentIDs[id]
		}
		return planned, err
	})
	if err != nil {
		return nil, err
	}
	return added, nil
}

// Listed returns the ids of those of some checkpoints that the store's index has.
func (s *Store) Listed(ctx context.Context, among []checkpoint.Summary) (listed map[string]bool, err error) {
	ids := make([]string, len(among))
	for i := range among {
		ids[i] = among[i].ID
	}
	err = s.update(ctx, func(_ source.Source, raw source.Raw) (change, error) {
		index, err := openForAdding(raw)
		if err == nil {
			listed = index.Listed(ids)
		}
		return change{}, err
	})
	return listed, err
}

func planAppend(raw source.Raw, index *layout.Outline, additions []Addition) (added []string, planned change, err error) {
	ids, hasFile := make([]string, len(additions)), make(map[string]bool, len(additions))
	for i := range additions {
		ids[i] = additions[i].Summary.ID
		hasFile[ids[i]] = false
	}
	for _, file := range raw.Files {
		if _, isAdded := hasFile[file.ID]; isAdded {
			hasFile[file.ID] = true
		}
	}
	listed := index.Listed(ids)
	for _, addition := range additions {
		id := addition.Summary.ID
		if !hasFile[id] {
			planned.files = append(planned.files, checkpointFile{id, addition.Summary.SessionID, addition.Content})
		}
		if !listed[id] {
			stored, err := addition.storedSummary()
			if err != nil {
				return nil, change{}, err
			}
			planned.added = append(planned.added, stored)
		}
		if !hasFile[id] || !listed[id] {
			added, hasFile[id], listed[id] = append(added, id), true, true
		}
	}
	if len(added) == 0 {
		return nil, change{}, nil
	}
	planned.message, planned.adds, planned.updated = "Add "+human.Plural(len(added), "checkpoint"), true, checkpoint.At(time.Now())
	planned.index, err = index.With(planned.added, planned.updated)
	return added, planned, unusableIndex(err)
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
	index, err := layout.OutlineOf(text)
	return index, unusableIndex(err)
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
