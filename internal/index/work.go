package index

import (
	"slices"

	"egg-checkpoint/internal/blame"
)

// workItem is one edit or commit, with its keys beside it so that a lookup decodes only those that it wants.
type workItem struct {
	Keys blame.Hashes
	// Work is an encoded blame.Work.
	Work []byte
}

func storedWork(work blame.Work) (items []workItem) {
	for i, edit := range work.Edits {
		items = append(items, workItem{edit.Keys(), Encode(nil, &blame.Work{Edits: work.Edits[i : i+1]})})
	}
	for i, made := range work.Commits {
		items = append(items, workItem{made.Keys(), Encode(nil, &blame.Work{Commits: work.Commits[i : i+1]})})
	}
	return items
}

// Work returns the session's edits and commits that have a wanted key.
func (r *Record) Work(isWanted func(blame.Hash) bool) (work blame.Work, err error) {
	items, err := decodePart[[]workItem](r, WithWork)
	for _, item := range items {
		if !slices.ContainsFunc(item.Keys, isWanted) {
			continue
		}
		var one blame.Work
		if err := Decode(item.Work, &one); err != nil {
			return work, err
		}
		work.Edits, work.Commits = append(work.Edits, one.Edits...), append(work.Commits, one.Commits...)
	}
	return work, err
}
