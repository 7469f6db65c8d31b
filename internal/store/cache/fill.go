package cache

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/index"
	"egg-checkpoint/internal/store"
	"egg-checkpoint/internal/store/source"
)

const (
	fillLock = "fill"
	// A question that lacks only a few checkpoints waits this long for another process, such as a sync, to finish.
	fewCheckpoints = 256
	briefWait      = time.Second
)

// filled is segments that have the wanted layers of some rows, apart from those with problems.
type filled struct {
	segments [layerCount][]*segment
	problems map[contentKey]error
}

// derivedLayers lists the layers that hold some parts, with those that these are derived from.
func derivedLayers(parts index.Parts) (needed []layer) {
	if parts.Has(index.Words) {
		parts |= index.Details
	}
	for _, l := range []layer{basics, actions, details, words} {
		if parts.Has(layers[l].parts) {
			needed = append(needed, l)
		}
	}
	return needed
}

// lacking returns the places of the keys that no segment has.
func (v *View) lacking(segments []*segment, keys []contentKey) (places []int) {
	var sum contentKey
	for _, s := range segments {
		sum += s.keySum
	}
	if sum == v.catalog.KeySum {
		return nil
	}
	for i, at := range locate(segments, keys) {
		if at.segment < 0 {
			places = append(places, i)
		}
	}
	return places
}

// toRead returns the places of the keys whose checkpoints must be read for some layers.
func (v *View) toRead(f *filled, needed []layer, keys []contentKey) (places []int) {
	for _, l := range needed {
		if l != words {
			places = append(places, v.lacking(f.segments[l], keys)...)
		}
	}
	slices.Sort(places)
	return slices.Compact(places)
}

func (v *View) known(needed []layer, segmentsOf func(layer) []*segment) *filled {
	f := &filled{problems: map[contentKey]error{}}
	for _, l := range needed {
		f.segments[l] = segmentsOf(l)
	}
	return f
}

// fill derives the wanted parts that the cache lacks of some rows.
func (v *View) fill(ctx context.Context, numbers []int, keys []contentKey, want store.Want) (*filled, error) {
	needed := derivedLayers(want.Parts)
	f := v.known(needed, v.cache.segmentsOf)
	missing := v.toRead(f, needed, keys)
	switch {
	case want.IfCheap && want.MostRead == 0:
		f.leaveUnread(keys, missing)
		return f, nil
	case len(missing) == 0 && (!want.Parts.Has(index.Words) || len(v.lacking(f.segments[words], keys)) == 0):
		return f, nil
	case v.cachedOnly:
		return nil, store.ErrNotCached
	}

	unlock, held := v.cache.lockFor(ctx, fillLock, len(missing))
	defer unlock()
	// Another process may have read them while we waited.
	f = v.known(append(needed, basics), v.cache.scan)
	missing = v.toRead(f, needed, keys)
	if want.IfCheap && len(missing) > want.MostRead {
		f.leaveUnread(keys, missing[want.MostRead:])
		missing = missing[:want.MostRead]
	}
	err := v.derive(ctx, f, pick(numbers, missing), want.Parts)
	if err == nil && want.Parts.Has(index.Words) {
		err = v.deriveWords(ctx, f, pick(keys, v.lacking(f.segments[words], keys)))
	}
	if err == nil && held {
		for l := range layerCount {
			v.cache.mergeSmall(l)
		}
	}
	return f, err
}

func (f *filled) leaveUnread(keys []contentKey, places []int) {
	for _, place := range places {
		f.problems[keys[place]] = store.ErrNotCached
	}
}

func pick[T any](values []T, places []int) []T {
	picked := make([]T, len(places))
	for i, place := range places {
		picked[i] = values[place]
	}
	return picked
}

// lockFor is lock, with only a brief wait if there are few checkpoints to work on.
func (c *Cache) lockFor(ctx context.Context, name string, checkpoints int) (unlock func(), held bool) {
	if checkpoints <= fewCheckpoints {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, briefWait)
		defer cancel()
	}
	return c.lock(ctx, name)
}

// deriving gathers what several workers derive.
type deriving struct {
	cache       *Cache
	mutex       sync.Mutex
	sinks       [layerCount]sink
	problems    map[contentKey]error
	done, total int
}

func (v *View) startDeriving(f *filled, total int) *deriving {
	d := &deriving{cache: v.cache, problems: f.problems, total: total}
	for l := range layerCount {
		d.sinks[l].cache, d.sinks[l].layer = v.cache, l
	}
	v.cache.reportProgress(0, total)
	return d
}

// take saves the layers of one checkpoint. A problem is not cached, since its cause may pass.
func (d *deriving) take(key contentKey, derived [layerCount]*index.Derived, problem error) error {
	d.mutex.Lock()
	d.done++
	d.cache.reportProgress(d.done, d.total)
	if problem != nil {
		d.problems[key] = problem
	}
	d.mutex.Unlock()
	for l, one := range derived {
		if one == nil {
			continue
		}
		if err := d.sinks[l].add(sign(key, one)); err != nil {
			return err
		}
	}
	return nil
}

// finish saves what was derived, even after an error.
func (d *deriving) finish(f *filled) (err error) {
	for l := range d.sinks {
		err = errors.Join(err, d.sinks[l].flush())
		f.segments[l] = slices.Concat(f.segments[l], d.sinks[l].made)
	}
	d.cache.reportProgress(d.total, d.total)
	return err
}

// derive reads checkpoints and derives their basics and the layers that some parts need, on all cores. It leaves out the words.
func (v *View) derive(ctx context.Context, f *filled, numbers []int, parts index.Parts) error {
	refs, err := v.catalog.refsOf(numbers)
	if err != nil || len(refs) == 0 {
		return err
	}
	d, had := v.startDeriving(f, len(refs)), f.segments
	lacks := func(l layer, key contentKey) bool { return locate(had[l], []contentKey{key})[0].segment < 0 }
	wanted := derivedLayers(parts | index.Basics)
	take := func(item source.Item) error {
		var derived [layerCount]*index.Derived
		key := keyOf(item.Ref)
		c, problem := item.Parse()
		if problem != nil {
			return d.take(key, derived, problem)
		}
		derive := index.Deriver(c)
		for _, l := range wanted {
			if l != words && lacks(l, key) {
				derived[l] = derive(layers[l].parts)
			}
		}
		if item.Costly {
			derived[contents] = keptContent(item.Data)
		}
		return d.take(key, derived, nil)
	}

	// A fixed set of workers is used, since a new goroutine spends much of a small checkpoint's time growing its stack.
	// Some checkpoints wait for them, so that a pause in the source does not leave them idle.
	const queued = 32
	items, inMemory := make(chan source.Item, queued), semaphore.NewWeighted(checkpoint.MaxCheckpointSize)
	weight := func(item source.Item) int64 { return int64(min(len(item.Data), checkpoint.MaxCheckpointSize)) }
	workers, ctx := errgroup.WithContext(ctx)
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() error {
			for item := range items {
				err := take(item)
				inMemory.Release(weight(item))
				if err != nil {
					return err
				}
			}
			return nil
		})
	}
	readErr := v.read(ctx, refs, func(item source.Item) error {
		if inMemory.Acquire(ctx, weight(item)) == nil {
			select {
			case items <- item:
			case <-ctx.Done():
			}
		}
		return context.Cause(ctx)
	})
	close(items)
	err = errors.Join(workers.Wait(), d.finish(f))
	if readErr != nil {
		return readErr
	}
	return err
}

// deriveWords counts the terms of checkpoints from their cached details, on all cores.
func (v *View) deriveWords(ctx context.Context, f *filled, keys []contentKey) error {
	keys = slices.DeleteFunc(keys, func(key contentKey) bool { return f.problems[key] != nil })
	if len(keys) == 0 {
		return nil
	}
	d, source := v.startDeriving(f, len(keys)), &filled{segments: f.segments}
	workers, ctx := errgroup.WithContext(ctx)
	workers.SetLimit(runtime.GOMAXPROCS(0))
	const atOnce = 16
	for some := range slices.Chunk(keys, atOnce) {
		workers.Go(func() error {
			records := newRecords(len(some))
			err := errors.Join(context.Cause(ctx), source.setParts(records, some, store.Want{Parts: index.WithTexts | index.WithPassages}))
			for i := 0; i < len(some) && err == nil; i++ {
				var derived [layerCount]*index.Derived
				derived[words], err = index.DeriveWords(&records[i].Record)
				if err == nil {
					err = d.take(some[i], derived, nil)
				}
			}
			return err
		})
	}
	return errors.Join(workers.Wait(), d.finish(f))
}

func keptContent(data []byte) *index.Derived {
	kept := &index.Derived{}
	kept.Parts[index.WithContent.Number()] = index.Compress(data)
	return kept
}

// read passes on checkpoints' files, from the cache where it has kept them and else from the source.
func (v *View) read(ctx context.Context, refs []source.Ref, receive func(source.Item) error) error {
	segments := v.cache.segmentsOf(contents)
	var rest []source.Ref
	for _, ref := range refs {
		at := locate(segments, []contentKey{keyOf(ref)})[0]
		if at.segment < 0 {
			rest = append(rest, ref)
			continue
		}
		data, err := segments[at.segment].file.List(partList(index.WithContent)).Record(at.number)
		if err == nil {
			data, err = index.Decompress(data)
		}
		if err == nil {
			err = receive(source.Item{Ref: ref, Data: data})
		}
		if err != nil {
			return err
		}
	}
	if len(rest) == 0 {
		return nil
	}
	return v.cache.source.Read(ctx, rest, v.offline, receive)
}
