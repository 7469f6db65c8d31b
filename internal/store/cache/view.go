package cache

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"egg-checkpoint/internal/index"
	"egg-checkpoint/internal/search"
	"egg-checkpoint/internal/store"
	"egg-checkpoint/internal/store/source"
)

// View is a store.View of a store at one state. Unlike others, it is safe for concurrent use.
type View struct {
	store.NoSums
	cache   *Cache
	catalog *catalog
	// CheckedAt is when the source last said that this is the present state.
	CheckedAt time.Time
	offline   bool
	// cachedOnly is stricter than offline: nothing is derived, even from a checkpoint that the git mirror has.
	cachedOnly bool
}

// Offline returns the same view, which will not download what it lacks.
func (v *View) Offline() *View {
	offline := *v
	offline.offline = true
	return &offline
}

// CachedOnly returns the same view, on which any question that would add to the cache fails at once.
func (v *View) CachedOnly() *View {
	limited := v.Offline()
	limited.cachedOnly = true
	return limited
}

// SameState reports whether two views show the same state of a store.
func (v *View) SameState(other *View) bool { return v.catalog.Head == other.catalog.Head }

// Len is the number of checkpoints.
func (v *View) Len() int { return v.catalog.len() }

// About implements store.View.
func (v *View) About(_ context.Context, scope store.Scope) (store.About, error) {
	info := v.cache.Info()
	about := store.About{
		Name: info.Store, Markers: v.catalog.Markers, Rejected: v.catalog.Rejected, Rebuilt: v.catalog.Rebuilt != "",
		Slow: info.Slow || v.offline && !v.cachedOnly && !info.Local,
	}
	for i, ref := range v.catalog.Unlisted {
		unlisted := &store.Record{From: v, Number: int64(^i)}
		unlisted.ID = ref.ID
		about.Unlisted = append(about.Unlisted, unlisted)
	}
	if about.Rebuilt && !scope.Limited() {
		about.Notes = []string{v.catalog.Rebuilt + ", so the list was rebuilt from the checkpoint files"}
	}
	if !scope.Limited() || about.Markers == 0 {
		return about, nil
	}
	markers, _, err := v.candidates(&store.Query{Scope: scope, Markers: true})
	about.Markers = len(markers)
	return about, err
}

func newRecords(count int) []*store.Record {
	all, records := make([]store.Record, count), make([]*store.Record, count)
	for i := range all {
		records[i] = &all[i]
	}
	return records
}

// Load implements store.Loader.
func (v *View) Load(ctx context.Context, records []*store.Record, want store.Want) error {
	numbers := make([]int, len(records))
	for i, r := range records {
		numbers[i] = int(r.Number)
	}
	if want.Parts.Has(index.WithContent) {
		return v.loadContents(ctx, records, numbers, want)
	}
	keys, err := v.catalog.keysOf(numbers)
	if err != nil {
		return err
	}
	f, err := v.fill(ctx, numbers, keys, want)
	if err != nil {
		return err
	}
	return f.setParts(records, keys, want)
}

// setParts gives each record, whose key is in the same place, its derived parts or its problem.
func (f *filled) setParts(records []*store.Record, keys []contentKey, want store.Want) error {
	for i := 0; i < len(records) && len(f.problems) > 0; i++ {
		records[i].Problem = f.problems[keys[i]]
	}
	for _, l := range []layer{basics, details, words} {
		parts := want.Parts & layers[l].parts
		if parts == 0 {
			continue
		}
		places := locate(f.segments[l], keys)
		for part := range parts.Each() {
			if err := setPart(records, part, f.segments[l], places); err != nil {
				return err
			}
		}
		if l == words {
			return countTerms(records, want.Terms, f.segments[l], places)
		}
	}
	return nil
}

func setPart(records []*store.Record, part index.Parts, segments []*segment, places []place) error {
	lists, charges := make([]*listReader, len(segments)), make([]*index.ChargeReader, len(segments))
	for i, r := range records {
		at := places[i]
		switch {
		case r.Problem != nil || r.Loaded().Has(part):
			continue
		case at.segment < 0:
			return fmt.Errorf("%w: it has lost a checkpoint", index.ErrDamaged)
		case part == index.WithCharges:
			if charges[at.segment] == nil {
				charges[at.segment] = &index.ChargeReader{Read: segments[at.segment].file.Borrow(partList(part))}
			}
			r.SetChargeReader(charges[at.segment], at.number)
			continue
		case lists[at.segment] == nil:
			lists[at.segment] = segments[at.segment].file.List(partList(part))
		}
		data, err := lists[at.segment].Record(at.number)
		if err == nil {
			err = r.Set(part, data)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func countTerms(records []*store.Record, terms []string, segments []*segment, places []place) error {
	keys := make([]index.Key, len(terms))
	for i, term := range terms {
		keys[i] = index.TermKey(term)
	}
	inSegment := make([][]*store.Record, len(segments))
	for i, at := range places {
		if records[i].Problem != nil {
			continue
		}
		if inSegment[at.segment] == nil {
			inSegment[at.segment] = make([]*store.Record, segments[at.segment].len())
		}
		inSegment[at.segment][at.number] = records[i]
	}
	for s, byNumber := range inSegment {
		if byNumber == nil {
			continue
		}
		err := eachPosting(segments[s].file, keys, len(byNumber), func(key index.Key, p posting) {
			r := byNumber[p.number]
			if r == nil {
				return
			}
			if r.Counts == nil {
				r.Counts = make([]search.Counts, len(keys))
			}
			r.Counts[slices.Index(keys, key)] = p.counts
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// loadContents also keeps the files that are slow to get again.
func (v *View) loadContents(ctx context.Context, records []*store.Record, numbers []int, want store.Want) error {
	refs, err := v.catalog.refsOf(numbers)
	if err != nil {
		return err
	}
	byID := make(map[string]*store.Record, len(records))
	for i, ref := range refs {
		byID[ref.ID] = records[i]
	}
	kept := &sink{cache: v.cache, layer: contents}
	err = v.read(ctx, refs, func(item source.Item) error {
		if item.Err != nil && v.cachedOnly {
			return item.Err
		}
		err := byID[item.ID].Fill(item.Data, item.Err, want)
		if err != nil || !item.Costly {
			return err
		}
		if _, unreadable := item.Parse(); unreadable == nil {
			err = kept.add(sign(keyOf(item.Ref), keptContent(item.Data)))
		}
		return err
	})
	err = errors.Join(err, kept.flush())
	if len(kept.made) > 0 {
		v.cache.mergeUnlessBusy(ctx)
	}
	return err
}

func (c *Cache) mergeUnlessBusy(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, briefWait/100)
	defer cancel()
	unlock, held := c.lock(ctx, fillLock)
	defer unlock()
	if held {
		c.mergeSmall(contents)
	}
}
