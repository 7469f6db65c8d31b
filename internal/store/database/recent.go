package database

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"

	"egg-checkpoint/checkpoint"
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
func (r Recent) List(ctx context.Context, _ string) (*source.Listing, error) {
	type listed struct {
		ID      string
		Summary []byte
	}
	var rows []listed
	err := r.Store.Read(ctx, nil, func(s *Snapshot) (err error) {
		selection := s.All().Labelled(&checkpoint.Filter{Repo: r.Repo})
		sql := fmt.Sprintf("SELECT id, summary FROM (SELECT * %s %s LIMIT %d) newest ORDER BY seq", selection.sql(), newestFirst, RecentCount)
		rows, err = records[listed](ctx, s.tx, sql, selection.args)
		return err
	})
	if err != nil {
		return nil, err
	}
	listing, head := &source.Listing{}, sha256.New()
	for _, row := range rows {
		summary, err := checkpoint.ParseSummary(row.Summary)
		if err != nil {
			return nil, unreadable(row.ID, err)
		}
		// A file changes only when it is forgotten, and then so does its summary.
		version := fmt.Sprintf("%x", sha256.Sum256(row.Summary))
		listing.Entries = append(listing.Entries, source.Entry{Summary: summary, Ref: source.Ref{ID: row.ID, Version: version}})
		head.Write(row.Summary)
	}
	listing.Head = fmt.Sprintf("%x", head.Sum(nil))
	return listing, nil
}

// Read implements source.Source.
func (r Recent) Read(ctx context.Context, refs []source.Ref, offline bool, receive func(source.Item) error) error {
	// So many files are in memory at once.
	const atOnce = 20
	for some := range slices.Chunk(refs, atOnce) {
		items := map[string]source.Item{}
		var ids []string
		for _, ref := range some {
			ids, items[ref.ID] = append(ids, ref.ID), source.Item{Err: source.ErrNotCached}
		}
		var err error
		if !offline {
			err = r.Store.Fetch(ctx, ids, func(item source.Item) error {
				items[item.ID] = item
				return nil
			})
		}
		for i := 0; i < len(some) && err == nil; i++ {
			item := items[some[i].ID]
			item.Ref = some[i]
			err = receive(item)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
