package cache

import (
	"cmp"
	"context"
	"maps"
	"runtime"

	"golang.org/x/sync/errgroup"

	"egg-checkpoint/internal/index"
	"egg-checkpoint/internal/store"
	"egg-checkpoint/internal/text"
)

// Candidates implements store.View.
func (v *View) Candidates(_ context.Context, query store.Query) (store.Cursor, error) {
	numbers, exact, err := v.candidates(&query)
	return &cursor{view: v, query: query, numbers: numbers, exact: exact}, err
}

// cursor goes through its rows in waves. Each wave is one download, sized by the share that the caller has taken so far.
type cursor struct {
	view    *View
	query   store.Query
	numbers []int
	exact   bool
	// passed counts the rows of all waves so far, and firstWanted is what the caller wanted at the start.
	passed, firstWanted int
	// The rest is what is left of the present wave.
	filled      *filled
	waveNumbers []int
	waveKeys    []contentKey
}

func (c *cursor) Count(context.Context) (int, bool, error) { return len(c.numbers), c.exact, nil }

func (c *cursor) Unread() int {
	needed := derivedLayers(c.query.Parts)
	keys, _ := c.view.catalog.keysOf(c.numbers)
	return len(c.view.toRead(c.view.known(needed, c.view.cache.segmentsOf), needed, keys))
}

func (c *cursor) Next(ctx context.Context, wanted int) ([]*store.Record, error) {
	for len(c.waveNumbers) == 0 {
		if c.passed == len(c.numbers) {
			return nil, nil
		}
		if err := c.startWave(ctx, c.waveSize(wanted)); err != nil {
			return nil, err
		}
	}
	size := min(len(c.waveNumbers), pageLength(c.query.Parts))
	numbers, keys := c.waveNumbers[:size], c.waveKeys[:size]
	c.waveNumbers, c.waveKeys = c.waveNumbers[size:], c.waveKeys[size:]
	records := newRecords(size)
	// The summaries and the parts are different fields of a record, and come from different files.
	var reading errgroup.Group
	readSummaries := func() error {
		return c.view.catalog.eachRow(numbers, func(i int, r *row) {
			records[i].Summary, records[i].Written = r.Summary, r.Written
			records[i].From, records[i].Number = c.view, int64(numbers[i])
		})
	}
	if size >= worthAThread {
		reading.Go(readSummaries)
	} else if err := readSummaries(); err != nil {
		return nil, err
	}
	err := c.filled.setParts(records, keys, c.query.Want)
	return records, cmp.Or(reading.Wait(), err)
}

// pageLength keeps few records with large parts in memory at once. It also lets a search for a common text stop early.
func pageLength(parts index.Parts) int {
	switch {
	case parts.Has(index.WithTexts | index.WithPassages):
		return 64
	case parts.Has(index.Actions | index.Details | index.WithFiles | index.WithEntries):
		return 512
	}
	return 1 << 30
}

func (c *cursor) waveSize(wanted int) int {
	left := len(c.numbers) - c.passed
	switch taken := c.firstWanted - wanted; {
	case c.passed == 0 && wanted > 0:
		c.firstWanted = wanted
		return min(wanted, left)
	case wanted > 0 && taken > 0:
		return min(min(wanted, left)*c.passed/taken*5/4+4, left)
	}
	return left
}

func (c *cursor) startWave(ctx context.Context, size int) (err error) {
	c.waveNumbers = c.numbers[c.passed:][:size]
	c.passed += size
	c.waveKeys, err = c.view.catalog.keysOf(c.waveNumbers)
	if err != nil {
		return err
	}
	c.filled, err = c.view.fill(ctx, c.waveNumbers, c.waveKeys, c.query.Want)
	if err == nil && len(c.query.AnyKey) > 0 {
		keys := inBucketOrder(c.query.AnyKey)
		err = c.keepOnly(derivedLayers(c.query.Parts), func(s *segment, set map[contentKey]bool) error {
			return s.addWithAnyKey(set, keys)
		})
	}
	var bits []int
	for _, content := range c.query.EveryText {
		bits = append(bits, text.NewNeedle(content).Bits()...)
	}
	if err != nil || len(bits) == 0 || !c.query.Parts.Has(index.Details|index.Words) {
		return err
	}
	return c.keepOnly([]layer{details}, func(s *segment, set map[contentKey]bool) error { return s.addWithBits(set, bits) })
}

// keepOnly keeps the rows of the wave that some segment adds to a set, and those that could not be read.
func (c *cursor) keepOnly(from []layer, add func(*segment, map[contentKey]bool) error) error {
	var segments []*segment
	for _, l := range from {
		segments = append(segments, c.filled.segments[l]...)
	}
	set, err := addedBy(segments, add)
	if err != nil {
		return err
	}
	for key := range c.filled.problems {
		set[key] = true
	}
	// Few rows are kept, and this rules the others out quicker than the set does.
	var endings [1 << 12]bool
	for key := range set {
		endings[key%contentKey(len(endings))] = true
	}
	var numbers []int
	var keys []contentKey
	for i, key := range c.waveKeys {
		if endings[key%contentKey(len(endings))] && set[key] {
			numbers, keys = append(numbers, c.waveNumbers[i]), append(keys, key)
		}
	}
	c.waveNumbers, c.waveKeys = numbers, keys
	return nil
}

// addedBy goes through segments side by side, and returns all that they add to a set.
func addedBy(segments []*segment, add func(*segment, map[contentKey]bool) error) (map[contentKey]bool, error) {
	var adding errgroup.Group
	adding.SetLimit(runtime.GOMAXPROCS(0))
	sets := make([]map[contentKey]bool, len(segments))
	for i, s := range segments {
		sets[i] = map[contentKey]bool{}
		adding.Go(func() error { return add(s, sets[i]) })
	}
	err := adding.Wait()
	all := map[contentKey]bool{}
	for _, set := range sets {
		maps.Copy(all, set)
	}
	return all, err
}
