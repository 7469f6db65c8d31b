package postgres

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/store"
	"egg-checkpoint/internal/store/source"
)

// RecentCount is how many checkpoints Recent has at most.
const RecentCount = 1000

// Recent is the newest checkpoints of a repository, as the source of a cache for what must not wait on the network.
type Recent struct {
	Store *Store
	// Repo is "" for those of every repository.
	Repo string
}

// Info implements source.Source.
func (r Recent) Info() source.Info { return source.Info{Store: r.Store.name} }

// Head implements source.Source.
func (r Recent) Head(ctx context.Context) (string, error) {
	listing, err := r.List(ctx, "")
	if err != nil {
		return "", err
	}
	return listing.Head, nil
}

// List implements source.Source.
func (r Recent) List(ctx context.Context, _ string) (listing *source.Listing, err error) {
	err = r.Store.Read(ctx, func(view store.View) error {
		about, err := view.About(ctx, nil)
		if err != nil {
			return err
		}
		records, err := store.Newest(ctx, view, store.Query{Filter: checkpoint.Filter{Repo: r.Repo}}, RecentCount)
		slices.SortFunc(records, func(a, b *store.Record) int { return int(a.Written - b.Written) })
		listing = &source.Listing{Markers: about.Markers}
		state := fmt.Append(nil, about.Markers)
		for _, record := range records {
			// A file changes only when words are forgotten, and then so does its summary.
			version := fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, record.Summary)))
			listing.Entries = append(listing.Entries, source.Entry{Summary: record.Summary, Ref: source.Ref{ID: record.ID, Version: version}})
			state = append(state, version...)
		}
		listing.Head = fmt.Sprintf("%x", sha256.Sum256(state))
		return err
	})
	return listing, err
}

// Read implements source.Source.
func (r Recent) Read(ctx context.Context, refs []source.Ref, offline bool, receive func(source.Item) error) error {
	// So many files are in memory at once.
	const atOnce = 20
	for some := range slices.Chunk(refs, atOnce) {
		items := make([]source.Item, len(some))
		for i, ref := range some {
			items[i] = source.Item{Ref: ref, Err: store.ErrNotCached}
		}
		var err error
		if !offline {
			err = r.Store.Read(ctx, func(view store.View) error { return fillItems(ctx, view, items) })
		}
		for i := 0; i < len(items) && err == nil; i++ {
			err = receive(items[i])
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func fillItems(ctx context.Context, view store.View, items []source.Item) error {
	ids := make([]string, len(items))
	for i := range items {
		ids[i] = items[i].ID
	}
	records, err := store.All(ctx, view, store.Query{IDs: ids})
	if err != nil {
		return err
	}
	return store.EachContent(ctx, records, func(r *store.Record) error {
		item := &items[slices.Index(ids, r.ID)]
		item.Data, item.Err = r.Content()
		return nil
	})
}
