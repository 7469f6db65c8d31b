package cache

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"slices"
	"sync"
	"time"

	"egg-checkpoint/internal/index"
	"egg-checkpoint/internal/search"
)

// segmentsOf returns a layer's segments as they were last seen.
func (c *Cache) segmentsOf(l layer) []*segment {
	c.mutex.Lock()
	segments := c.segments[l]
	c.mutex.Unlock()
	if segments != nil {
		return segments
	}
	return c.scan(l)
}

// scan lists a layer's segments on disk again, to notice what other processes have added and removed. It deletes damaged ones.
func (c *Cache) scan(l layer) []*segment {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	segments, open := []*segment{}, map[string]*segment{}
	for _, known := range c.segments[l] {
		open[known.path] = known
		if known.path == "" {
			segments = append(segments, known)
		}
	}
	for _, path := range filesIn(c.dir, layers[l].prefix) {
		found, err := open[path], error(nil)
		if found == nil {
			found, err = openSegment(path)
		}
		if err == nil {
			segments = append(segments, found)
		} else if errors.Is(err, index.ErrDamaged) {
			_ = os.Remove(path)
		}
	}
	c.segments[l] = segments
	return segments
}

func openSegment(path string) (*segment, error) {
	file, err := openPageFile(path)
	if err != nil {
		return nil, err
	}
	return readSegment(file, path)
}

// saveEvery is how often a segment is written during a long read, so that a kill loses little work.
const saveEvery = 5 * time.Second

// sink turns a stream of what was derived into a layer's segments. It is safe for concurrent use.
type sink struct {
	cache *Cache
	layer layer

	mutex   sync.Mutex
	writer  *segmentWriter
	started time.Time
	made    []*segment
	// lastSize is the size of the previous segment, from which the next one's buffer is sized.
	lastSize int
}

func (k *sink) add(s signed) error {
	k.mutex.Lock()
	if k.writer == nil {
		k.writer, k.started = newSegmentWriter(k.layer, k.lastSize+k.lastSize/8), time.Now()
	}
	k.writer.add(s)
	var done *segmentWriter
	if k.writer.full() || time.Since(k.started) > saveEvery {
		done, k.writer, k.lastSize = k.writer, nil, max(k.lastSize, k.writer.file.Len())
	}
	k.mutex.Unlock()
	return k.save(done)
}

// flush saves the rest. Nothing may be added meanwhile.
func (k *sink) flush() error {
	done := k.writer
	k.writer = nil
	return k.save(done)
}

// save does nothing without a writer. Others can add to the next segment while it runs.
func (k *sink) save(writer *segmentWriter) error {
	if writer == nil {
		return nil
	}
	content := writer.finish()
	file, path, err := k.cache.save(layers[k.layer].prefix+rand.Text(), content)
	if err != nil {
		return err
	}
	made, err := readSegment(file, path)
	if err != nil {
		return err
	}
	k.mutex.Lock()
	k.made, k.lastSize = append(k.made, made), len(content)
	k.mutex.Unlock()
	known := k.cache.segmentsOf(k.layer)
	k.cache.mutex.Lock()
	defer k.cache.mutex.Unlock()
	if path == "" || !slices.ContainsFunc(known, func(other *segment) bool { return other.path == path }) {
		k.cache.segments[k.layer] = append(slices.Clip(k.cache.segments[k.layer]), made)
	}
	return nil
}

// mergeSmall merges segments within tiers of size, so that each checkpoint is rewritten only a few times. It needs the fill lock.
func (c *Cache) mergeSmall(l layer) {
	const segmentsPerTier = 8
	smallest := 0
	for _, largest := range []int{16, 128, maxSegmentEntries / 2} {
		tier := slices.DeleteFunc(slices.Clone(c.scan(l)), func(s *segment) bool {
			return s.path == "" || s.len() < smallest || s.len() >= largest || s.file.Size() > maxSegmentBytes/8
		})
		if len(tier) > segmentsPerTier {
			c.rewrite(l, tier, func(contentKey) bool { return true })
		}
		smallest = largest
	}
}

// keepOnly deletes what was derived from checkpoints that have left the store.
func (c *Cache) keepOnly(ctx context.Context, live map[contentKey]bool) {
	unlock, _ := c.lock(ctx, fillLock)
	defer unlock()
	for l := range layerCount {
		affected := slices.DeleteFunc(slices.Clone(c.scan(l)), func(s *segment) bool {
			for i := range s.len() {
				if !live[s.entry(i).key] {
					return false
				}
			}
			return true
		})
		c.rewrite(l, affected, func(key contentKey) bool { return live[key] })
	}
}

// rewrite replaces segments with new ones that hold what keep selects. A failure loses only what is derived again when needed.
func (c *Cache) rewrite(l layer, old []*segment, keep func(contentKey) bool) {
	k, copied := &sink{cache: c, layer: l}, map[contentKey]bool{}
	for _, from := range old {
		_ = from.each(l, func(s signed) error {
			if copied[s.key] || !keep(s.key) {
				return nil
			}
			copied[s.key] = true
			if err := addTexts(l, s.Derived); err != nil {
				return err
			}
			return k.add(sign(s.key, s.Derived))
		})
	}
	_ = k.flush()
	for _, replaced := range old {
		_ = os.Remove(replaced.path)
	}
	c.mutex.Lock()
	c.segments[l] = slices.DeleteFunc(slices.Clone(c.segments[l]), func(s *segment) bool { return slices.Contains(old, s) })
	c.mutex.Unlock()
}

// addTexts finds the texts to sign again, since a segment keeps only the signatures of groups.
func addTexts(l layer, derived *index.Derived) (err error) {
	if l != details {
		return nil
	}
	var r index.Record
	if err := derived.Into(&r, index.Details); err != nil {
		return err
	}
	derived.Texts, err = r.SearchedTexts()
	return err
}

// each reads back what a segment was made from, without signatures.
func (s *segment) each(l layer, use func(signed) error) error {
	all := make([]signed, s.len())
	for i := range all {
		all[i].Derived = &index.Derived{}
	}
	for i := range all {
		all[s.entry(i).number].key = s.entry(i).key
	}
	err := allPostings(s.file, len(all), func(key index.Key, p posting) {
		one := all[p.number]
		one.Keys = append(one.Keys, key)
		if p.counts != (search.Counts{}) {
			one.Counts = append(one.Counts, p.counts)
		}
	})
	for part := range layers[l].parts.Each() {
		list := s.file.List(partList(part))
		for i := 0; i < len(all) && err == nil; i++ {
			all[i].Parts[part.Number()], err = list.Record(i)
		}
	}
	for i := 0; i < len(all) && err == nil; i++ {
		err = use(all[i])
	}
	return err
}
