package cache

import (
	"context"
	"slices"

	"egg-checkpoint/internal/cache/pagefile"
	"egg-checkpoint/internal/store/layout"
	"egg-checkpoint/internal/store/source"
	"egg-checkpoint/internal/store/tenant"
)

// Within returns a view of only the checkpoints in a scope. It has a catalog of its own, in memory,
// so no row, count or warning of another repository can be had from it, whatever is asked.
func (v *View) Within(ctx context.Context, scope tenant.Scope) (*View, error) {
	if !scope.Limited() {
		return v, nil
	}
	part := *v
	key := scope.Key()
	part.scope = key
	if known, found := v.catalog.parts.Load(key); found {
		part.catalog, _ = known.(*catalog)
		return &part, nil
	}
	whole, err := v.listing()
	if err != nil {
		return nil, err
	}
	listing, settled, err := scope.Narrow(ctx, v.store.source, whole, v.offline)
	if err != nil {
		return nil, err
	}
	part.catalog, err = catalogInMemory(v.catalog.store, listing)
	if err != nil {
		return nil, err
	}
	if settled {
		v.catalog.parts.Store(key, part.catalog)
	}
	return &part, nil
}

// Empty returns a view of the store as it is before its first checkpoint.
func (s *Store) Empty() (*View, error) {
	empty, err := catalogInMemory(s.Info().Store, &source.Listing{})
	return &View{store: s, catalog: empty}, err
}

func catalogInMemory(store string, listing *source.Listing) (*catalog, error) {
	reader, err := pagefile.FromBytes(encodeCatalog(store, listing))
	if err != nil {
		return nil, err
	}
	return readCatalog(reader, "")
}

// listing returns what the view's catalog was made from.
func (v *View) listing() (*source.Listing, error) {
	unlisted, err := v.Unlisted()
	if err != nil {
		return nil, err
	}
	// There is room for what a later state adds.
	entries := make([]source.Entry, v.Len(), v.Len()+layout.MostRecent)
	err = v.catalog.each(func(row *Row) error {
		if row.Written < 0 || row.Written >= len(entries) {
			return inCatalog(pagefile.ErrDamaged)
		}
		entries[row.Written] = source.Entry{Summary: row.Summary, Ref: row.ref}
		return nil
	})
	if err != nil {
		return nil, err
	}
	listing := &source.Listing{Head: v.catalog.head, Rejected: slices.Clone(v.Rejected()), Entries: entries}
	for i := range unlisted {
		listing.Unlisted = append(listing.Unlisted, unlisted[i].ref)
	}
	return listing, nil
}
