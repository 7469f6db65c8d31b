// Package store says what a store is, and has all that is the same for every kind: limiting one to some repositories,
// joining several, adding, forgetting and copying. A kind of store only keeps checkpoints and yields their records.
package store

import (
	"context"
	"errors"

	"github.com/go-json-experiment/json/jsontext"

	"egg-checkpoint/checkpoint"
)

// Store keeps checkpoints. It is safe for concurrent use.
type Store interface {
	// Name is what people are shown. It has no credentials.
	Name() string
	// Read gives work the store's present state, or returns ErrNoStore. work may run more than once.
	Read(ctx context.Context, work func(View) error) error
	// Update lets work change the checkpoints of some sessions, all at once or not at all. work may run more than once.
	Update(ctx context.Context, sessions []string, work func(Tx) error) error
	// SessionsAtOnce is the most sessions that a long change should give to one Update.
	SessionsAtOnce() int
	// Erase deletes what replaced checkpoints have left behind, and says in sentences where copies may remain.
	Erase(ctx context.Context) (remains string, err error)
	// Export passes on every checkpoint as it is stored, in the order written.
	Export(ctx context.Context, receive func(Stored) error) error
	// IndexKeys returns the keys of index.json that are not ours. KeepIndexKeys adds those that the store lacks.
	IndexKeys(ctx context.Context) (map[string]jsontext.Value, error)
	KeepIndexKeys(ctx context.Context, keys map[string]jsontext.Value) error
	// Check reads every checkpoint. With repair, it makes again what is derived from them and is at fault.
	Check(ctx context.Context, repair bool, progress func(done, total int)) (*Health, error)
}

// Tx is one Update. Its View need not show its own changes.
type Tx interface {
	View
	// Holders returns the repository of each of these ids that is taken.
	Holders(ctx context.Context, ids []string) (map[string]checkpoint.Label, error)
	// Relatives returns at least the checkpoints that have the Opening of one of these.
	Relatives(ctx context.Context, of []*checkpoint.Header) ([]*Record, error)
	// Add stores those of the additions whose ids are free, and returns their ids.
	Add(ctx context.Context, additions []Addition) (added []string, err error)
	// Replace puts a checkpoint with the same id in the place of one of the View's. With nil, it removes an unlisted file.
	Replace(ctx context.Context, old *Record, with *Addition) error
}

// Outcomes that callers tell apart.
var (
	ErrNoStore   = errors.New("there is no store")
	ErrNoFile    = errors.New("the index lists it, but its file is missing")
	ErrNotCached = errors.New("it is not in the cache")
)

// Stored is a checkpoint's file, and its summary's JSON if the index has one.
type Stored struct {
	ID      string
	Content []byte
	Summary jsontext.Value
	// Problem is why there is no Content.
	Problem error
}

// Health is the outcome of a check.
type Health struct {
	Store       string    `json:"store"`
	NoStore     bool      `json:"no_store"`
	Checkpoints int       `json:"checkpoint_count"`
	Problems    []Problem `json:"problems"`
	Repaired    bool      `json:"repaired"`
	// OK says that no problem is left.
	OK bool `json:"ok"`
}

// Problem is one thing wrong with a store.
type Problem struct {
	// Where is a checkpoint's id, or the index.
	Where   string `json:"where"`
	Message string `json:"problem"`
	// InIndex says that rebuilding the index repairs it. A checkpoint's own file is never changed.
	InIndex bool `json:"repairable"`
}
