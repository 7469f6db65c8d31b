// Package source reads a store from wherever it is kept: egg's gateway, git, or a folder.
package source

import (
	"context"
	"errors"
	"fmt"
	"runtime"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/base/fault"
	"egg-checkpoint/internal/store"
	"egg-checkpoint/internal/store/gitobjects"
)

// Source is one way to a store. It is safe for concurrent use.
type Source interface {
	// Info describes the source, without touching the network.
	Info() Info
	// Head names the store's present state, in one round trip. It may return store.ErrNoStore.
	Head(ctx context.Context) (string, error)
	// List returns the store's content at head, or at a later state.
	List(ctx context.Context, head string) (*Listing, error)
	// Read passes each checkpoint to receive, one at a time, in any order.
	// Offline, those that are not on this machine arrive with store.ErrNotCached.
	Read(ctx context.Context, refs []Ref, offline bool, receive func(Item) error) error
}

// Whole is a Source that also gives the store's index as it is stored.
type Whole interface {
	Source
	Raw(ctx context.Context, head string) (Raw, error)
}

// Pruner is a Source that keeps copies, and can drop those of checkpoints that left the store.
type Pruner interface {
	Prune(ctx context.Context) error
}

// Info describes a source.
type Info struct {
	// Store is the store's name, as people are shown it. It has no credentials.
	Store string
	// Local marks a store on this machine, which is asked even offline.
	Local bool
	// Slow says that each checkpoint takes a request of its own.
	Slow bool
	// Reader stands for who reads, where the store shows each reader something else.
	Reader string
}

// Ref names one checkpoint's content: equal refs mean equal bytes.
type Ref struct {
	ID string
	// Version is "" for a checkpoint that the index lists and the store lacks.
	Version string
	// Size is in bytes, or 0 where only a download would tell.
	Size int64
}

// Item is a checkpoint's content, or the reason why this one could not be read.
type Item struct {
	Ref
	Data []byte
	Err  error
	// Costly marks content that should be kept, because getting it again is slow.
	Costly bool
}

// Entry is a checkpoint in the index.
type Entry struct {
	Summary checkpoint.Summary
	Ref     Ref
}

// Listing is a store's content at one state.
type Listing struct {
	Head string
	// Entries are in the order written.
	Entries []Entry
	// Unlisted are files that the index does not mention, or not readably.
	Unlisted []Ref
	Rejected []checkpoint.Rejected
	// Rebuilt says why Entries came from the files instead of the index, if they did.
	Rebuilt string
	// IndexVersion names the index that Entries came from, where the source is a Continuer.
	IndexVersion string
	// Markers counts what was forgotten in all of the store, if the listing is only a part of it.
	Markers int
}

// ErrNoIndex is the IndexErr of a store without index.json.
var ErrNoIndex = errors.New("it is missing")

// Parse reads an item as the checkpoint that it claims to be.
func (item Item) Parse() (*checkpoint.Checkpoint, error) {
	if item.Err != nil {
		return nil, item.Err
	}
	return checkpoint.ParseAs(item.ID, item.Data)
}

// Raw is a store's list of files and its index, as they are stored and not yet checked.
type Raw struct {
	Head  string
	Files []Ref
	Index []byte
	// IndexErr is why there is no Index. It may be ErrNoIndex.
	IndexErr error
	// Others has the rest of a git tree by path, the index included.
	Others map[string]gitobjects.Blob
}

// IndexVersion is the index's name in git, or "".
func (raw Raw) IndexVersion() string { return raw.Others[checkpoint.IndexPath].OID }

// List joins a store's index with its files. Without a usable index, it reads every file.
func (raw Raw) List(ctx context.Context, from Source) (*Listing, error) {
	head, files, indexErr := raw.Head, raw.Files, raw.IndexErr
	var index checkpoint.Index
	if indexErr == nil {
		index, indexErr = checkpoint.ParseIndex(raw.Index)
	}
	if indexErr == nil && len(index.Summaries) == 0 && len(files)+len(index.Rejected) > 0 {
		indexErr = errors.New("it has no readable summary")
	}
	switch {
	case errors.Is(indexErr, checkpoint.ErrNewerFormat):
		return nil, fault.WithNext(fmt.Errorf("cannot read %s: %w", checkpoint.IndexPath, indexErr),
			"Use a version of egg-checkpoint made for that format.")
	case errors.Is(indexErr, ErrNoIndex) && len(files) == 0:
		return nil, store.ErrNoStore
	case indexErr != nil:
		return rebuild(ctx, from, head, files, indexErr)
	}
	if len(raw.Index) > largeIndex {
		// Left alone, the collector would let the heap grow to twice the text and its parts before it frees them.
		raw.Index = nil
		runtime.GC()
	}
	entries := make([]Entry, len(index.Summaries))
	for i := range entries {
		entries[i].Summary = index.Summaries[i]
	}
	return raw.join(entries, index.Rejected), nil
}

const largeIndex = 32 << 20

const notInIndex = "its file is not in the index"

func isUnlisted(rejected checkpoint.Rejected) bool { return rejected.Reason == notInIndex }

// join gives each entry its file, and notes the files that are left over. rejected are the index's unreadable summaries.
func (raw Raw) join(entries []Entry, rejected []checkpoint.Rejected) *Listing {
	listing := &Listing{Head: raw.Head, IndexVersion: raw.IndexVersion(), Rejected: rejected, Entries: entries}
	places := make(map[string]int, len(entries))
	for i := range entries {
		id := entries[i].Summary.ID
		entries[i].Ref, places[id] = Ref{ID: id}, i
	}
	explained := map[string]bool{}
	for _, summary := range rejected {
		explained[summary.Name] = true
	}
	for _, file := range raw.Files {
		if i, listed := places[file.ID]; listed {
			entries[i].Ref = file
			continue
		}
		listing.Unlisted = append(listing.Unlisted, file)
		if !explained[file.ID] {
			listing.Rejected = append(listing.Rejected, checkpoint.Rejected{Name: file.ID, Reason: notInIndex})
		}
	}
	return listing
}

func rebuild(ctx context.Context, from Source, head string, files []Ref, cause error) (*Listing, error) {
	listing := &Listing{Head: head, Rebuilt: fmt.Sprintf("%s could not be used (%v)", checkpoint.IndexPath, cause)}
	err := from.Read(ctx, files, false, func(item Item) error {
		parsed, err := item.Parse()
		if err != nil {
			listing.Rejected = append(listing.Rejected, checkpoint.Rejected{Name: item.ID, Reason: err.Error()})
			listing.Unlisted = append(listing.Unlisted, item.Ref)
		} else {
			listing.Entries = append(listing.Entries, Entry{parsed.Summarize(), item.Ref})
		}
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("%s, and reading the checkpoints instead failed: %w", listing.Rebuilt, err)
	}
	if len(listing.Entries) == 0 {
		return nil, fault.WithNext(fmt.Errorf("%s, and there is no readable checkpoint to rebuild it from", listing.Rebuilt),
			"Restore the store from an earlier commit or a backup.")
	}
	return listing, nil
}
