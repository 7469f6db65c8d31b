package cache

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"runtime"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/cache/pagefile"
	"egg-checkpoint/internal/store/source"
)

const (
	// A question that lacks only a few checkpoints waits this long for another process, such as a sync, to finish.
	fewCheckpoints = 256
	briefWait      = time.Second
	// saveEvery is how often a segment is written during a long read, so that a kill loses little work.
	saveEvery = 5 * time.Second
	// queued is how many checkpoints may wait for a worker, so that a pause in the source does not idle the workers.
	queued = 32
)

// Load returns the details of rows, first reading the checkpoints that were never read.
func (v *View) Load(ctx context.Context, rows []Row) (*Details, error) {
	s := v.store
	details, missing := locate(s.knownSegments(), rows)
	if len(missing) == 0 {
		return details, nil
	}
	if v.cachedOnly {
		return nil, source.ErrNotCached
	}
	unlock, held := s.lockFor(ctx, "fill", len(missing))
	defer unlock()
	segments := s.scanSegments()
	// Another process may have read them while we waited.
	details, missing = locate(segments, rows)
	if len(missing) == 0 {
		return details, nil
	}
	refs := make([]source.Ref, len(missing))
	for i, row := range missing {
		refs[i] = rows[row].ref
	}
	sink := &segmentSink{store: s}
	problems, err := s.fill(ctx, refs, v.offline, sink)
	if err != nil {
		return nil, err
	}
	details, missing = locate(slices.Concat(segments, sink.made), rows)
	details.problems = make(map[int]error, len(missing))
	for _, row := range missing {
		problem := problems[rows[row].ID]
		if problem == nil {
			return nil, errors.New("the source did not return " + rows[row].ID)
		}
		details.problems[row] = problem
	}
	if held && sink.written {
		s.mergeSmallSegments()
	}
	return details, nil
}

// lockFor is lock, with only a brief wait if there are few checkpoints to work on.
func (s *Store) lockFor(ctx context.Context, name string, checkpoints int) (unlock func(), held bool) {
	if checkpoints <= fewCheckpoints {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, briefWait)
		defer cancel()
	}
	return s.lock(ctx, name)
}

// Cached reports, for each row, whether its details can be had without reading its checkpoint.
func (v *View) Cached(rows []Row) []bool {
	_, missing := locate(v.store.knownSegments(), rows)
	cached := slices.Repeat([]bool{true}, len(rows))
	for _, row := range missing {
		cached[row] = false
	}
	return cached
}

// ReadsSlowly reports whether each checkpoint that is not cached takes a request of its own, or cannot be had at all.
func (v *View) ReadsSlowly() bool {
	_, isGateway := v.store.source.(*source.Gateway)
	return isGateway || v.offline && !v.cachedOnly && !v.store.Info().Local
}

// Unread counts the rows whose checkpoints are not in the cache.
func (v *View) Unread(rows []Row) int {
	_, missing := locate(v.store.knownSegments(), rows)
	return len(missing)
}

// fill reads checkpoints, extracts them on all cores, and writes the extracts to sink, even those from before an error.
// It returns the problems of unreadable checkpoints by id. They are not cached, since the cause may pass.
func (s *Store) fill(ctx context.Context, refs []source.Ref, offline bool, sink *segmentSink) (problems map[string]error, err error) {
	problems = map[string]error{}
	parsing, ctx := errgroup.WithContext(ctx)
	inMemory := semaphore.NewWeighted(checkpoint.MaxCheckpointSize)
	weight := func(item source.Item) int64 { return int64(min(len(item.Data), checkpoint.MaxCheckpointSize)) }
	var mutex sync.Mutex
	done := 0
	s.reportProgress(0, len(refs))
	defer s.reportProgress(len(refs), len(refs))

	take := func(item source.Item) error {
		defer inMemory.Release(weight(item))
		var x *extract
		parsed, problem := item.Parse()
		if problem == nil {
			x = newExtract(item, parsed)
		}
		mutex.Lock()
		defer mutex.Unlock()
		done++
		s.reportProgress(done, len(refs))
		if problem != nil {
			problems[item.ID] = problem
			return nil
		}
		return sink.add(x)
	}
	// A fixed set of workers is used, since a new goroutine spends much of a small checkpoint's time growing its stack.
	items := make(chan source.Item, queued)
	for range runtime.GOMAXPROCS(0) {
		parsing.Go(func() error {
			for item := range items {
				if err := take(item); err != nil {
					return err
				}
			}
			return nil
		})
	}
	readErr := s.source.Read(ctx, refs, offline, func(item source.Item) error {
		if inMemory.Acquire(ctx, weight(item)) == nil {
			select {
			case items <- item:
			case <-ctx.Done():
			}
		}
		return context.Cause(ctx)
	})
	close(items)
	err = errors.Join(parsing.Wait(), sink.flush())
	if readErr != nil {
		return problems, readErr
	}
	return problems, err
}

func (s *Store) reportProgress(done, total int) {
	if s.Progress != nil {
		s.Progress(done, total)
	}
}

// segmentSink turns a stream of extracts into segments.
type segmentSink struct {
	store   *Store
	builder *segmentBuilder
	started time.Time
	made    []*segment
	written bool
	// lastSize is the size of the previous segment, from which the next one's buffer is sized.
	lastSize int
}

func (k *segmentSink) add(x *extract) error {
	if k.builder == nil {
		k.builder, k.started = newSegmentBuilder(k.lastSize+k.lastSize/8), time.Now()
	}
	k.builder.add(x)
	if k.builder.full() || time.Since(k.started) > saveEvery {
		return k.flush()
	}
	return nil
}

func (k *segmentSink) flush() error {
	if k.builder == nil {
		return nil
	}
	content := k.builder.finish()
	k.builder, k.lastSize = nil, len(content)
	reader, path, err := k.store.save(segmentPrefix+rand.Text(), content)
	if err != nil {
		return err
	}
	made, err := readSegment(reader, path)
	if err != nil {
		return err
	}
	k.made, k.written = append(k.made, made), k.written || path != ""
	k.store.mutex.Lock()
	defer k.store.mutex.Unlock()
	k.store.segments = append(slices.Clip(k.store.segments), made)
	return nil
}

func (s *Store) knownSegments() []*segment {
	s.mutex.Lock()
	segments, scanned := s.segments, s.scanned
	s.mutex.Unlock()
	if scanned {
		return segments
	}
	return s.scanSegments()
}

// scanSegments lists the segments on disk again, to notice what other processes have added and removed. It deletes damaged ones.
func (s *Store) scanSegments() []*segment {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	var segments []*segment
	open := map[string]*segment{}
	for _, known := range s.segments {
		open[known.path] = known
		if known.path == "" {
			segments = append(segments, known)
		}
	}
	for _, path := range filesIn(s.dir, segmentPrefix) {
		found, err := open[path], error(nil)
		if found == nil {
			found, err = openSegment(path)
		}
		if err == nil {
			segments = append(segments, found)
		} else if errors.Is(err, pagefile.ErrDamaged) {
			_ = os.Remove(path)
		}
	}
	s.segments, s.scanned = segments, true
	return segments
}

func openSegment(path string) (*segment, error) {
	reader, err := pagefile.Open(path)
	if err != nil {
		return nil, err
	}
	return readSegment(reader, path)
}
