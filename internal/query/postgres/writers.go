package postgres

import (
	"cmp"
	"context"
	"math"
	"slices"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/analysis/blame"
	"egg-checkpoint/internal/cache"
	"egg-checkpoint/internal/query"
	"egg-checkpoint/internal/store/database"
)

// Writers implements query.Answerer. The index is always ready.
func (a Answerer) Writers(ctx context.Context, request query.WritersRequest) (*query.Writers, error) {
	var keys []database.Key
	wanted := map[blame.Hash]bool{}
	for _, key := range request.Keys {
		keys, wanted[key] = append(keys, database.WorkKey(key)), true
	}
	return answer(ctx, a, func(l *lookup) (*query.Writers, error) {
		selection, err := l.WithAnyKey(ctx, l.All(), keys...)
		if err != nil {
			return nil, err
		}
		found, seen := &query.Writers{Writers: []blame.Writer{}}, blame.Seen{}
		err = l.Pages(ctx, selection, math.MaxInt32, cache.DetailsBundle, func(rows []database.Row) (bool, error) {
			writers, err := l.writersOf(ctx, rows)
			for _, writer := range writers {
				writer.Work = only(seen.New(writer), wanted)
				if len(writer.Edits)+len(writer.Commits) > 0 {
					found.Writers = append(found.Writers, writer)
				}
			}
			return true, err
		})
		return found, err
	})
}

func (l *lookup) writersOf(ctx context.Context, page []database.Row) (writers []blame.Writer, err error) {
	rows, details, err := l.load(ctx, page)
	if err != nil {
		return nil, err
	}
	for i := range rows {
		writer := blame.Writer{Session: blame.SessionOf(&rows[i].Header)}
		writer.Work, err = details.Work(i)
		if err != nil {
			return nil, err
		}
		facts, err := details.Facts(i)
		if err != nil {
			return nil, err
		}
		writer.Title = cmp.Or(writer.Title, checkpoint.Label(facts.Title))
		writers = append(writers, writer)
	}
	return writers, nil
}

// only returns the part of some work that has any of the keys.
func only(work blame.Work, wanted map[blame.Hash]bool) blame.Work {
	hasNone := func(keys blame.Hashes) bool {
		return !slices.ContainsFunc(keys, func(key blame.Hash) bool { return wanted[key] })
	}
	work.Edits = slices.DeleteFunc(work.Edits, func(edit blame.Edit) bool { return hasNone(edit.Keys()) })
	work.Commits = slices.DeleteFunc(work.Commits, func(made blame.Made) bool { return hasNone(made.Keys()) })
	return work
}
