package source

import (
	"context"
	"errors"
	"fmt"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/mirror"
)

// Git is a store on a git branch.
type Git struct {
	Name    string
	Objects mirror.Objects
	Local   bool
}

// Info implements Source.
func (g Git) Info() Info {
	return Info{Store: fmt.Sprintf("%s (branch %s)", g.Name, checkpoint.Branch), Local: g.Local}
}

// Head implements Source.
func (g Git) Head(ctx context.Context) (string, error) {
	tip, err := g.Objects.Tip(ctx)
	if err == nil && tip == "" {
		return "", ErrNoStore
	}
	return tip, err
}

// List implements Source.
func (g Git) List(ctx context.Context, head string) (*Listing, error) {
	tree, err := g.Objects.Tree(ctx, head)
	if err != nil {
		return nil, err
	}
	files := make([]Ref, 0, len(tree.Files))
	index := mirror.Content{Err: errNoIndex}
	for _, file := range tree.Files {
		if id, ok := checkpoint.IDFromPath(file.Path); ok {
			files = append(files, Ref{id, file.OID, file.Size})
		} else if file.Path == checkpoint.IndexPath {
			request := mirror.Request{Blobs: []mirror.Blob{file.Blob}, MaxSize: checkpoint.MaxIndexSize}
			if err := g.Objects.Read(ctx, request, func(content mirror.Content) error { index = content; return nil }); err != nil {
				return nil, err
			}
		}
	}
	return listFiles(ctx, g, tree.Commit, files, index.Data, index.Err)
}

// Read implements Source.
func (g Git) Read(ctx context.Context, refs []Ref, offline bool, receive func(Item) error) error {
	request := mirror.Request{MaxSize: checkpoint.MaxCheckpointSize, Offline: offline}
	// Two ids share a blob only if a file was copied, which Item.Parse then notices.
	owners := make(map[string][]Ref, len(refs))
	for _, ref := range refs {
		if ref.Version == "" {
			if err := receive(Item{Ref: ref, Err: errNoFile}); err != nil {
				return err
			}
			continue
		}
		if owners[ref.Version] == nil {
			request.Blobs = append(request.Blobs, mirror.Blob{OID: ref.Version, Size: ref.Size})
		}
		owners[ref.Version] = append(owners[ref.Version], ref)
	}
	if len(request.Blobs) == 0 {
		return nil
	}
	return g.Objects.Read(ctx, request, func(content mirror.Content) error {
		if errors.Is(content.Err, mirror.ErrAbsent) {
			content.Err = ErrNotCached
		}
		for _, ref := range owners[content.OID] {
			if err := receive(Item{ref, content.Data, content.Err, content.Costly}); err != nil {
				return err
			}
		}
		return nil
	})
}

// Prune implements Pruner.
func (g Git) Prune(ctx context.Context) error { return g.Objects.Prune(ctx) }
