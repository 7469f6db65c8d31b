// Package files keeps a store as files: in a folder, or on a git branch. It is read through a cache.
// Each change is one commit, which lands only if nobody else's came first. Only forgetting replaces history.
package files

import (
	"cmp"
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/gitinfo"
	"egg-checkpoint/internal/store/cache"
	"egg-checkpoint/internal/store/source"
)

// Store is a store.Store.
type Store struct {
	*cache.Cache
	// Warn, if set, is told after a write that the index is nearing its limit.
	Warn func(message string)

	name   string
	source source.Whole
	limit  indexLimit
	// begin waits until this writer may go ahead.
	begin func(ctx context.Context) (turn, error)
	// erase deletes what is no longer on the branch, and says what it could not reach.
	erase func(ctx context.Context) (remains string, err error)
}

// turn is one writer's use of a folder or a branch.
type turn interface {
	source.Source
	// state returns the present files and index. Where there is no store yet, the result has no Head.
	state(ctx context.Context) (source.Raw, error)
	// write makes a change to the state that was returned last.
	write(ctx context.Context, on source.Raw, planned change) error
	end()
}

// Name implements store.Store.
func (s *Store) Name() string { return s.name }

// SessionsAtOnce implements store.Store. Every change writes the whole index, so one is best.
func (*Store) SessionsAtOnce() int { return math.MaxInt }

// Erase implements store.Store.
func (s *Store) Erase(ctx context.Context) (remains string, err error) { return s.erase(ctx) }

// change is what to write on top of a state. Without an index, nothing is written.
type change struct {
	message string
	files   []checkpointFile
	index   []byte
	updated checkpoint.Time
	// adds says that the index is the old one with the summaries in added at its end.
	adds  bool
	added []jsontext.Value
	// erases says that nothing of the earlier states may stay. removed are then the ids whose files go.
	erases  bool
	removed []string
	// pushed, if set, is told the commit that made the change.
	pushed func(commit string)
}

type checkpointFile struct {
	id, session string
	content     func() ([]byte, error)
}

// planner works out a change from a state. It may read the state's files.
type planner func(from source.Source, raw source.Raw) (change, error)

const (
	// mostRaces limits the attempts in all. It is high, because each lost race means that another writer got through.
	mostRaces = 100
	// mostFailures limits the failures after which the store had not moved, and which were therefore no race.
	mostFailures = 3
)

// update reads the store, asks plan for a change, and writes it. After a failed push it reads and plans again,
// so a push that arrived but was reported as failed is not made twice.
func (s *Store) update(ctx context.Context, plan planner) error {
	writer, err := s.begin(ctx)
	if err != nil {
		return err
	}
	defer writer.end()
	var writeErr error
	var failedAt string
	for attempt, failures := 0, 0; attempt < mostRaces; attempt++ {
		raw, err := writer.state(ctx)
		if err != nil {
			return cmp.Or(writeErr, err)
		}
		planned, err := plan(writer, raw)
		if err != nil || planned.index == nil {
			return err
		}
		if err := s.limit.check(planned); err != nil {
			return err
		}
		if writeErr != nil && raw.Head == failedAt {
			failures++
			if failures == mostFailures {
				break
			}
		}
		writeErr, failedAt = writer.write(ctx, raw, planned), raw.Head
		if warning := s.limit.warning(len(planned.index)); writeErr == nil && warning != "" && s.Warn != nil {
			s.Warn(warning)
		}
		if _, byGit := errors.AsType[*gitinfo.Error](writeErr); !byGit {
			break
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(rand.N(time.Duration(min(attempt+1, 10)) * 100 * time.Millisecond)):
		}
	}
	return writeErr
}
