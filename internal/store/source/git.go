package source

import (
	"context"
	"errors"
	"fmt"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/store/gitobjects"
)

// Git is a store on a git branch.
type Git struct {
	Name    string
	Objects gitobjects.Objects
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
	raw, err := g.Raw(ctx, head)
	if err != nil {
		return nil, err
	}
	return raw.list(ctx, g)
}

// Raw downloads the tree and the index, and no checkpoint.
func (g Git) Raw(ctx context.Context, head string) (Raw, error) {
	tree, err := g.Objects.Tree(ctx, head)
	raw := Raw{Head: tree.Commit, Files: make([]Ref, 0, len(tree.Files)), IndexErr: ErrNoIndex}
	for _, file := range tree.Files {
		if id, ok := checkpoint.IDFromPath(file.Path); ok {
			raw.Files = append(raw.Files, Ref{id, file.OID, file.Size})
		} else if file.Path == checkpoint.IndexPath {
			request := gitobjects.Request{Blobs: []gitobjects.Blob{file.Blob}, MaxSize: checkpoint.MaxIndexSize}
			err = g.Objects.Read(ctx, request, func(content gitobjects.Content) error {
				raw.Index, raw.IndexErr = content.Data, content.Err
				return nil
			})
		}
	}
	return raw, err
}

// Read implements Source.
func (g Git) Read(ctx context.Context, refs []Ref, offline bool, receive func(Item) error) error {
	request := gitobjects.Request{MaxSize: checkpoint.MaxCheckpointSize, Offline: offline}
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
			request.Blobs = append(request.Blobs, gitobjects.Blob{OID: ref.Version, Size: ref.Size})
		}
		owners[ref.Version] = append(owners[ref.Version], ref)
	}
	if len(request.Blobs) == 0 {
		return nil
	}
	return g.Objects.Read(ctx, request, func(content gitobjects.Content) error {
		if errors.Is(content.Err, gitobjects.ErrAbsent) {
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
