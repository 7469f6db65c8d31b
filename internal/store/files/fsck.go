package files

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/store"
	"egg-checkpoint/internal/store/layout"
	"egg-checkpoint/internal/store/source"
)

// Check implements store.Store. A repair commits a new index if the old one is at fault.
func (s *Store) Check(ctx context.Context, repair bool, progress func(done, total int)) (*store.Health, error) {
	var health *store.Health
	err := s.update(ctx, func(from source.Source, raw source.Raw) (change, error) {
		health = &store.Health{Store: s.Name(), NoStore: raw.Head == "", Checkpoints: len(raw.Files)}
		if health.NoStore {
			return change{}, nil
		}
		audit := &audit{files: map[string]*checkpoint.Summary{}}
		if err := audit.readFiles(ctx, from, raw.Files, progress); err != nil {
			return change{}, err
		}
		index, err := audit.rebuildIndex(raw)
		slices.SortStableFunc(audit.problems, func(a, b store.Problem) int { return cmp.Compare(a.Where, b.Where) })
		health.Problems = audit.problems
		repairable := slices.ContainsFunc(audit.problems, func(p store.Problem) bool { return p.InIndex })
		health.Repaired = err == nil && repair && repairable
		if !health.Repaired {
			return change{}, err
		}
		planned := change{message: "Rebuild the index from the checkpoint files", updated: checkpoint.At(time.Now())}
		planned.index, err = index.Encode(planned.updated)
		return planned, err
	})
	if err != nil {
		return nil, err
	}
	health.OK = !slices.ContainsFunc(health.Problems, func(p store.Problem) bool { return !p.InIndex || !health.Repaired })
	return health, nil
}

type audit struct {
	// files has the summary that each file should have, or nil for one that cannot be read.
	files    map[string]*checkpoint.Summary
	problems []store.Problem
}

func (a *audit) inIndex(where, format string, args ...any) {
	a.problems = append(a.problems, store.Problem{Where: where, Message: fmt.Sprintf(format, args...), InIndex: true})
}

func (a *audit) readFiles(ctx context.Context, from source.Source, refs []source.Ref, progress func(done, total int)) error {
	return from.Read(ctx, refs, false, func(item source.Item) error {
		a.files[item.ID] = nil
		progress(len(a.files), len(refs))
		c, problem := item.Parse()
		if problem != nil {
			a.problems = append(a.problems, store.Problem{Where: item.ID, Message: "its file is unreadable: " + problem.Error()})
		} else {
			if broken := layout.Check(c, item.Data); len(broken) > 0 {
				message := "its file breaks the format: " + strings.Join(broken, "; ")
				a.problems = append(a.problems, store.Problem{Where: item.ID, Message: message})
			}
			// A copy, so that the rest of the checkpoint can be freed.
			summary := c.Summarize()
			summary.Header, _ = layout.Tidy(summary.Header)
			a.files[item.ID] = &summary
		}
		return nil
	})
}

// rebuildIndex returns the index that the files call for, keeping all of the old one that is sound.
func (a *audit) rebuildIndex(raw source.Raw) (*layout.Index, error) {
	index, indexErr := layout.NewIndex(), raw.IndexErr
	if indexErr == nil {
		if _, err := checkpoint.ParseIndex(raw.Index); errors.Is(err, checkpoint.ErrNewerFormat) {
			return nil, fmt.Errorf("cannot check %s: %w", checkpoint.IndexPath, err)
		}
		index, indexErr = layout.OpenIndex(raw.Index)
	}
	if indexErr != nil {
		a.inIndex(checkpoint.IndexPath, "it cannot be read: %v", indexErr)
	} else if !index.Dated() {
		a.inIndex(checkpoint.IndexPath, "last_updated is missing or not a time")
	}
	before, old, unlisted := len(a.problems), *index, maps.Clone(a.files)
	index.Clear()
	for position, stored := range old.Summaries {
		if err := a.carryOver(index, stored, position, unlisted); err != nil {
			return nil, err
		}
	}
	rest := slices.DeleteFunc(slices.Collect(maps.Values(unlisted)), func(s *checkpoint.Summary) bool { return s == nil })
	slices.SortFunc(rest, func(x, y *checkpoint.Summary) int {
		return cmp.Or(cmp.Compare(x.CreatedAt, y.CreatedAt), cmp.Compare(x.ID, y.ID))
	})
	for _, summary := range rest {
		if indexErr == nil {
			a.inIndex(summary.ID, "its file is not in the index")
		}
		if err := index.Add(*summary); err != nil {
			return nil, err
		}
	}
	if indexErr == nil && len(a.problems) == before {
		a.compareMaps(&old, index)
	}
	return index, nil
}

// carryOver checks one summary of the old index against its file, and adds it to the new index, corrected if need be.
// It removes the summary's id from unlisted.
func (a *audit) carryOver(index *layout.Index, stored jsontext.Value, position int, unlisted map[string]*checkpoint.Summary) error {
	summary, problem := checkpoint.ParseSummary(stored)
	var fields map[string]jsontext.Value
	_ = checkpoint.Decode(stored, &fields)
	id := cmp.Or(strings.Trim(fmt.Sprintf("%.40s", string(fields["id"])), `"`), fmt.Sprintf("entry %d of the index", position+1))
	want, pending := unlisted[id]
	delete(unlisted, id)
	if broken := layout.CheckSummary(summary.Header, stored); problem == nil && len(broken) > 0 {
		problem = errors.New(strings.Join(broken, "; "))
	}
	switch _, hasFile := a.files[id]; {
	case !hasFile:
		a.inIndex(id, "the index lists it, but its file is missing")
		return nil
	case !pending:
		a.inIndex(id, "the index lists it twice")
		return nil
	case problem != nil:
		a.inIndex(id, "its summary breaks the format: %v", problem)
	case want != nil && summary != *want:
		a.inIndex(id, "its summary differs from its file")
	default:
		index.AddStored(&summary.Header, stored)
		return nil
	}
	if want == nil {
		return nil
	}
	// The file's values go over the old ones, which keeps any keys that are not ours.
	corrected, err := layout.Encode(want)
	if err == nil {
		err = checkpoint.Decode(corrected, &fields)
	}
	if err == nil {
		corrected, err = layout.Encode(fields)
	}
	index.AddStored(&want.Header, corrected)
	return err
}

func (a *audit) compareMaps(old, rebuilt *layout.Index) {
	sameIDs := func(x, y []string) bool {
		return slices.Equal(slices.Sorted(slices.Values(x)), slices.Sorted(slices.Values(y)))
	}
	for _, name := range slices.Sorted(maps.Keys(rebuilt.Lists)) {
		maps.DeleteFunc(old.Lists[name], func(_ string, ids []string) bool { return len(ids) == 0 })
		if !maps.EqualFunc(old.Lists[name], rebuilt.Lists[name], sameIDs) {
			a.inIndex(checkpoint.IndexPath, "%s does not match the summaries", name)
		}
	}
	if !maps.Equal(old.ByCommit, rebuilt.ByCommit) {
		a.inIndex(checkpoint.IndexPath, "by_commit does not match the summaries")
	}
}
