package publish

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/base/fault"
	"egg-checkpoint/internal/base/human"
	"egg-checkpoint/internal/store/gitobjects"
	"egg-checkpoint/internal/store/layout"
	"egg-checkpoint/internal/store/source"
	"egg-checkpoint/internal/store/tenant"
)

// Addition is a checkpoint to add.
type Addition struct {
	Summary checkpoint.Summary
	Content func() ([]byte, error)
	// Scope is what its sender may see. An id that is taken outside it does not count as stored.
	Scope tenant.Scope
}

// Append adds the checkpoints that the store lacks, in one commit, and returns the ids that they were sent with.
func (s *Store) Append(ctx context.Context, additions []Addition) (added []string, err error) {
	additions = slices.Clone(additions)
	slices.SortStableFunc(additions, func(a, b Addition) int { return cmp.Compare(a.Summary.CreatedAt, b.Summary.CreatedAt) })
	err = s.update(ctx, func(raw source.Raw) (planned change, err error) {
		placed, sentIDs, err := place(ctx, tenant.NewRegister(s.from, raw), additions)
		if err != nil {
			return planned, err
		}
		added, planned.files, err = planAppend(raw, placed)
		for i, id := range added {
			added[i] = sentIDs[id]
		}
		planned.message = "Add " + human.Plural(len(added), "checkpoint")
		return planned, err
	})
	if err != nil {
		return nil, err
	}
	return added, nil
}

// Listed returns the ids in the store's index.
func (s *Store) Listed(ctx context.Context) (listed map[string]bool, err error) {
	err = s.update(ctx, func(raw source.Raw) (_ change, err error) {
		_, listed, err = openForAdding(raw)
		return change{}, err
	})
	return listed, err
}

func planAppend(raw source.Raw, additions []Addition) (added []string, files []gitobjects.NewFile, err error) {
	index, listed, err := openForAdding(raw)
	if err != nil {
		return nil, nil, err
	}
	hasFile := make(map[string]bool, len(raw.Files))
	for _, file := range raw.Files {
		hasFile[file.ID] = true
	}
	for _, addition := range additions {
		id := addition.Summary.ID
		if !hasFile[id] {
			files = append(files, gitobjects.NewFile{Path: checkpoint.Path(id), Content: addition.Content})
		}
		if !listed[id] {
			if err := index.Add(addition.Summary); err != nil {
				return nil, nil, err
			}
		}
		if !hasFile[id] || !listed[id] {
			added, hasFile[id], listed[id] = append(added, id), true, true
		}
	}
	if len(added) == 0 {
		return nil, nil, nil
	}
	if raw.IndexErr != nil {
		// In a new folder the index comes first too, or a kill would leave files without one.
		files = slices.Insert(files, 0, indexFile(layout.NewIndex()))
	}
	return added, append(files, indexFile(index)), nil
}

func indexFile(index *layout.Index) gitobjects.NewFile {
	encode := func() ([]byte, error) { return index.Encode(checkpoint.At(time.Now())) }
	return gitobjects.NewFile{Path: checkpoint.IndexPath, Content: encode}
}

// openForAdding returns the store's index and the ids in it.
// It refuses an index that it cannot read whole, since writing a new one would drop what others stored.
func openForAdding(raw source.Raw) (index *layout.Index, listed map[string]bool, err error) {
	listed = map[string]bool{}
	if errors.Is(raw.IndexErr, source.ErrNoIndex) && len(raw.Files) == 0 {
		return layout.NewIndex(), listed, nil
	}
	var parsed checkpoint.Index
	err = raw.IndexErr
	if err == nil {
		parsed, err = checkpoint.ParseIndex(raw.Index)
	}
	if err == nil {
		index, err = layout.OpenIndex(raw.Index)
	}
	if errors.Is(err, checkpoint.ErrNewerFormat) {
		return nil, nil, fmt.Errorf("cannot add to %s: %w", checkpoint.IndexPath, err)
	} else if err != nil {
		return nil, nil, fault.WithNext(fmt.Errorf("cannot read %s: %w", checkpoint.IndexPath, err),
			"Run `egg-checkpoint fsck --repair` on that store, and then `egg-checkpoint capture flush`.")
	}
	for _, summary := range parsed.Summaries {
		listed[summary.ID] = true
	}
	for _, rejected := range parsed.Rejected {
		listed[rejected.Name] = true
	}
	return index, listed, nil
}
