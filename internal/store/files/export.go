package files

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/store"
	"egg-checkpoint/internal/store/layout"
	"egg-checkpoint/internal/store/source"
)

// present returns the store's listing, and as much of its index as can be read.
func (s *Store) present(ctx context.Context) (*source.Listing, *layout.Index, error) {
	head, err := s.source.Head(ctx)
	if err != nil {
		return nil, nil, err
	}
	raw, err := s.source.Raw(ctx, head)
	if err != nil {
		return nil, nil, err
	}
	index, _ := layout.OpenIndex(raw.Index)
	listing, err := raw.List(ctx, s.source)
	return listing, index, err
}

// Export implements store.Store. A file that the index lacks is passed on too, and a summary without a file has a problem.
func (s *Store) Export(ctx context.Context, receive func(store.Stored) error) error {
	listing, index, err := s.present(ctx)
	if err != nil {
		return err
	}
	summaries := map[string]jsontext.Value{}
	for _, stored := range slices.Backward(index.Summaries) {
		summary, _ := checkpoint.ParseSummary(stored)
		summaries[summary.ID] = stored
	}
	var refs []source.Ref
	for _, entry := range listing.Entries {
		refs = append(refs, entry.Ref)
	}
	// A source gives files in any order, so this many are in memory at once.
	const atOnce = 250
	for some := range slices.Chunk(append(refs, listing.Unlisted...), atOnce) {
		items := make(map[string]source.Item, len(some))
		err := s.source.Read(ctx, some, false, func(item source.Item) error {
			items[item.ID] = item
			return nil
		})
		for i := 0; i < len(some) && err == nil; i++ {
			item := items[some[i].ID]
			err = receive(store.Stored{ID: item.ID, Content: item.Data, Summary: summaries[item.ID], Problem: item.Err})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// IndexKeys implements store.Store.
func (s *Store) IndexKeys(ctx context.Context) (map[string]jsontext.Value, error) {
	_, index, err := s.present(ctx)
	if errors.Is(err, store.ErrNoStore) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return index.ForeignKeys(), nil
}

// KeepIndexKeys implements store.Store.
func (s *Store) KeepIndexKeys(ctx context.Context, keys map[string]jsontext.Value) error {
	return s.update(ctx, func(_ source.Source, raw source.Raw) (planned change, err error) {
		if raw.Head == "" {
			return planned, nil
		}
		index, err := layout.OpenIndex(raw.Index)
		if err != nil || !index.AddForeignKeys(keys) {
			return planned, unusableIndex(err)
		}
		planned.message, planned.updated = "Keep the other keys of a copied index", checkpoint.At(time.Now())
		planned.index, err = index.Encode(planned.updated)
		return planned, err
	})
}
