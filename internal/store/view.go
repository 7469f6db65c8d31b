package store

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/cost"
	"egg-checkpoint/internal/index"
)

// View is a store at one state. It is not safe for concurrent use.
type View interface {
	// About describes the part of the store that is in a scope.
	About(ctx context.Context, scope Scope) (About, error)
	// Candidates yields at least the records that fit a query, newest first. Callers use Select, which drops the others,
	// so a store that ignores part of a query is slow and not wrong.
	Candidates(ctx context.Context, query Query) (Cursor, error)
	// Sums passes on the spend of a scope as it was added up in advance. It reports false if the store has no such sums.
	Sums(ctx context.Context, scope Scope, into *cost.Regrouper) (bool, error)
}

// About is what every answer must say of its store.
type About struct {
	Name    string
	NoStore bool
	// Markers counts the checkpoints that were forgotten.
	Markers int
	// Rejected are the checkpoints that have no record. Unlisted has those of them whose files can be loaded by their ids.
	Rejected []checkpoint.Rejected
	Unlisted []*Record
	Notes    []string
	// Rebuilt says that the records came from the files, since the index could not be used. A note has the cause.
	Rebuilt bool
	// Outdated says that another release indexed some checkpoints, so that a key may not find them. A note says so.
	Outdated bool
	// Vast says that the store may be too large for a question to go through all of it.
	Vast bool
	// Slow says that a checkpoint which is not cached takes a request of its own, or cannot be had at all.
	Slow bool
}

// Cursor yields the records of one query.
type Cursor interface {
	// Next returns the next few records, or none at the end. wanted is how many more the caller needs, or 0 for all.
	// It only tells a store how far to read ahead.
	Next(ctx context.Context, wanted int) ([]*Record, error)
	// Count returns how many records fit in all, if that is known without reading them. Otherwise it is a bound from above, or 0.
	Count(ctx context.Context) (count int, known bool, err error)
	// Unread returns how many checkpoints would have to be read for the parts that were asked for.
	Unread() int
}

// Record is a checkpoint of a view.
type Record struct {
	index.Record
	// Written is its place in the store, which breaks ties in time.
	Written int64
	// From loads more of its parts, and Number is what that knows it by.
	From   Loader
	Number int64
	// Private marks a record from this machine's own store, which is the asker's repository's under whatever name.
	Private bool
}

// Bare returns the same record without its parts.
func (r *Record) Bare() *Record {
	bare := *r
	bare.Record = index.Record{Summary: r.Summary}
	return &bare
}

// Sessions lists the distinct sessions of some records, in order.
func Sessions(records []*Record) []string { return slices.Sorted(maps.Keys(sessionsOf(records))) }

// NewestFirst is the order of every list. Ties are in the order written.
func NewestFirst(a, b *Record) int {
	return cmp.Or(cmp.Compare(b.CreatedAt, a.CreatedAt), cmp.Compare(a.Written, b.Written))
}

// Want says which parts of records are needed.
type Want struct {
	// Parts has index.WithContent only for EachContent, and then nothing else.
	Parts index.Parts
	// Terms are counted in each record, if Parts has index.Words.
	Terms []string
	// IfCheap has at most MostRead checkpoints read for parts that are not cached. The rest get the Problem ErrNotCached.
	IfCheap  bool
	MostRead int

	// use is given each record while it has its content, or once it has a Problem.
	use func(*Record) error
}

// Loader gives records their parts. One whose checkpoint cannot be read gets a Problem instead.
type Loader interface {
	Load(ctx context.Context, records []*Record, want Want) error
}

// Load gives records more parts, whichever stores they are from. It passes over those that have a Problem.
func Load(ctx context.Context, records []*Record, want Want) error {
	var loaders []Loader
	lacking := map[Loader][]*Record{}
	for _, r := range records {
		if r.Problem != nil || want.Parts&^r.Loaded() == 0 && want.Terms == nil {
			continue
		}
		if lacking[r.From] == nil {
			loaders = append(loaders, r.From)
		}
		lacking[r.From] = append(lacking[r.From], r)
	}
	for _, loader := range loaders {
		if err := loader.Load(ctx, lacking[loader], want); err != nil {
			return err
		}
	}
	return nil
}

// EachContent passes on each record, in any order, while it has its file or a Problem. use must not use the store.
func EachContent(ctx context.Context, records []*Record, use func(*Record) error) error {
	for _, r := range records {
		if r.Problem == nil {
			continue
		}
		if err := use(r); err != nil {
			return err
		}
	}
	return Load(ctx, records, Want{Parts: index.WithContent, use: use})
}

// Fill gives a record the wanted parts from its checkpoint's file, or else the Problem that kept that from being read.
func (r *Record) Fill(content []byte, problem error, want Want) error {
	if problem == nil && want.Parts&^index.WithContent != 0 {
		var c *checkpoint.Checkpoint
		c, problem = checkpoint.ParseAs(r.ID, content)
		if problem == nil {
			return r.Derive(c, want.Parts, want.Terms)
		}
	}
	r.Problem = problem
	if want.use == nil {
		return nil
	}
	if problem == nil {
		r.SetContent(content)
		defer r.SetContent(nil)
	}
	return want.use(r)
}

// NoSums is the Sums of a View that has none.
type NoSums struct{}

// Sums implements View.
func (NoSums) Sums(context.Context, Scope, *cost.Regrouper) (bool, error) { return false, nil }

// IsNotCached reports whether the record lacks its parts only because its checkpoint was not read.
func (r *Record) IsNotCached() bool { return errors.Is(r.Problem, ErrNotCached) }
