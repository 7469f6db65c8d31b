package store

import (
	"context"
	"errors"
	"slices"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/index"
)

// Forget replaces the checkpoints of some runs by markers, and takes their words out of their forks. That includes
// what arrives while it works. It returns how many checkpoints it replaced. Call Store.Erase afterwards.
func Forget(ctx context.Context, s Store, forgotten *Forgotten, at checkpoint.Time) (replaced int, err error) {
	for {
		var sessions []string
		err := s.Read(ctx, func(view View) (err error) {
			sessions, err = forgotten.sessionsToChange(ctx, view)
			return err
		})
		if errors.Is(err, ErrNoStore) {
			return 0, nil
		}
		before := replaced
		for some := range slices.Chunk(sessions, s.SessionsAtOnce()) {
			if err == nil {
				var count int
				count, err = forgotten.replaceIn(ctx, s, some, at)
				replaced += count
			}
		}
		if err != nil || replaced == before {
			return replaced, err
		}
	}
}

// sessionsToChange returns the sessions that may still have words of the runs.
func (f *Forgotten) sessionsToChange(ctx context.Context, view View) ([]string, error) {
	about, err := view.About(ctx, nil)
	if err != nil || len(f.bySession) == 0 {
		return nil, err
	}
	own, err := All(ctx, view, Query{Sessions: f.Sessions()})
	if err != nil {
		return nil, err
	}
	forks, err := f.Forks(ctx, view)
	if len(about.Unlisted) == 0 {
		own = slices.DeleteFunc(own, func(r *Record) bool { return r.IsMarker() })
		return Sessions(slices.Concat(own, forks)), err
	}
	// A file that the index lacks may be of any of them.
	return slices.Concat(f.Sessions(), Sessions(forks)), err
}

// AreIn reports whether a view still has words of the runs.
func (f *Forgotten) AreIn(ctx context.Context, view View) (bool, error) {
	if len(f.bySession) == 0 {
		return false, nil
	}
	own, err := All(ctx, view, Query{Sessions: f.Sessions(), Want: Want{Parts: ForgottenParts}})
	if err != nil {
		return false, err
	}
	for _, r := range own {
		e, err := evidenceOf(r)
		if err != nil || !r.IsMarker() && f.runOf(e) != nil {
			return err == nil, err
		}
	}
	forks, err := f.Forks(ctx, view)
	return len(forks) > 0, err
}

// Forks returns the checkpoints of other sessions that hold copies from the runs.
func (f *Forgotten) Forks(ctx context.Context, view View) (forks []*Record, err error) {
	relatives, err := f.relatives(ctx, view)
	if err != nil {
		return nil, err
	}
	err = EachContent(ctx, relatives, func(r *Record) error {
		v, err := f.judge(r, 0)
		if v.changes {
			forks = append(forks, r)
		}
		return err
	})
	return forks, err
}

// relatives returns the checkpoints of other sessions that began with copies from the runs, or as the runs did.
func (f *Forgotten) relatives(ctx context.Context, view View) (relatives []*Record, err error) {
	if len(f.byEntry) == 0 {
		return nil, nil
	}
	cursor, err := Select(ctx, view, f.forksQuery())
	if err != nil {
		return nil, err
	}
	err = EachPage(ctx, cursor, func(page []*Record) (bool, error) {
		for _, r := range page {
			e, err := evidenceOf(r)
			if err != nil {
				return false, err
			}
			if !r.IsMarker() && f.runOf(e) == nil && len(f.originsOf(e)) > 0 {
				relatives = append(relatives, r.Bare())
			}
		}
		return true, nil
	})
	return relatives, err
}

func (f *Forgotten) forksQuery() Query {
	// With more keys than this, it is quicker to look at every checkpoint of the period.
	const mostKeys = 50_000
	query := Query{Want: Want{Parts: ForgottenParts}}
	for hash, runs := range f.byEntry {
		if since := &query.Filter.Since; *since == 0 || runs[0].startedAt < *since {
			*since = runs[0].startedAt
		}
		query.AnyKey = append(query.AnyKey, index.FirstMessageKey(hash))
	}
	for opening := range f.byOpening {
		query.AnyKey = append(query.AnyKey, index.OpeningKey(opening))
	}
	if len(query.AnyKey) > mostKeys {
		query.AnyKey = nil
	}
	return query
}

// verdict is what becomes of one file. with is nil for one that stays, or that is removed.
type verdict struct {
	with    *Addition
	changes bool
}

func (f *Forgotten) replaceIn(ctx context.Context, s Store, sessions []string, at checkpoint.Time) (replaced int, err error) {
	// Verdicts are remembered, so that trying again after a lost race is quick enough to win the next.
	verdicts := map[checkpoint.Summary]verdict{}
	err = s.Update(ctx, sessions, func(tx Tx) error {
		about, err := tx.About(ctx, nil)
		if err != nil {
			return err
		}
		suspects, err := All(ctx, tx, Query{Sessions: sessions})
		if err != nil {
			return err
		}
		suspects = append(slices.DeleteFunc(suspects, func(r *Record) bool { return r.IsMarker() }), about.Unlisted...)
		unjudged := slices.DeleteFunc(slices.Clone(suspects), func(r *Record) bool {
			_, isJudged := verdicts[r.Summary]
			return isJudged
		})
		err = EachContent(ctx, unjudged, func(r *Record) (err error) {
			verdicts[r.Summary], err = f.judge(r, at)
			return err
		})
		suspects = slices.DeleteFunc(suspects, func(r *Record) bool { return !verdicts[r.Summary].changes })
		for i := 0; i < len(suspects) && err == nil; i++ {
			err = tx.Replace(ctx, suspects[i], verdicts[suspects[i].Summary].with)
		}
		// A push that arrived but was reported as failed leaves nothing for the next try.
		replaced = max(replaced, len(suspects))
		return err
	})
	return replaced, err
}

// judge takes a file that has no summary by its own word. If it is damaged too, it goes when it names one of the sessions.
func (f *Forgotten) judge(r *Record, at checkpoint.Time) (v verdict, err error) {
	content, _ := r.Content()
	c, unreadable := r.Checkpoint()
	isListed := r.SessionID != ""
	switch {
	case unreadable != nil && !isListed:
		return verdict{changes: f.MayBeIn(content)}, nil
	case unreadable != nil:
		v.with, err = f.applyToUnreadable(&r.Header, at)
	case isListed || !c.IsMarker():
		v.with, err = f.Apply(c, content, at)
	}
	v.changes = v.with != nil
	return v, err
}
