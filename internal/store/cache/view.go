package cache

import (
	"context"
	"errors"
	"time"

	"egg-checkpoint/internal/index"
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
