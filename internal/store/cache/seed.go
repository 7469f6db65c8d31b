package cache

import (
	"context"

	"egg-checkpoint/internal/index"
)

// Seed takes the basics of checkpoints, by id, from the writer that has just stored them and so moved the store to head.
// The next question then need not read them. It does nothing if the store has moved on, since their files may have changed.
func (c *Cache) Seed(ctx context.Context, head string, derived map[string]*index.Derived) error {
	// The catalog comes first: only what one has listed is dropped when it leaves the store.
	view, err := c.Refresh(ctx)
	if err != nil || view.catalog.Head != head {
		return err
	}
	refs, err := view.catalog.refsOf(upTo(0, view.catalog.len()))
	if err != nil {
		return err
	}
	unlock, held := c.lockFor(ctx, fillLock, 0)
	defer unlock()
	if !held || c.isOutdated(head) {
		return nil
	}
	had, into := c.scan(basics), sink{cache: c, layer: basics}
	for _, ref := range refs {
		key := keyOf(ref)
		if derived[ref.ID] == nil || locate(had, []contentKey{key})[0].segment >= 0 {
			continue
		}
		if err := into.add(sign(key, derived[ref.ID])); err != nil {
			return err
		}
	}
	return into.flush()
}

// isOutdated reports whether another process has seen a later state, from which a run may have been forgotten.
func (c *Cache) isOutdated(head string) bool {
	last := c.lastOfAnyReader()
	return last == nil || last.catalog.Head != head
}
