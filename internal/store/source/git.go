package source

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/store"
	"egg-checkpoint/internal/store/gitobjects"
	"egg-checkpoint/internal/store/layout"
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
		return "", store.ErrNoStore
	}
	return tip, err
}

// List implements Source.
func (g Git) List(ctx context.Context, head string) (*Listing, error) {
	return g.ListAfter(ctx, head, Earlier{})
}

// Tree downloads the list of files, and no file. The result has no Index yet.
func (g Git) Tree(ctx context.Context, head string) (Raw, error) {
	tree, err := g.Objects.Tree(ctx, head)
	raw := Raw{Head: tree.Commit, Files: make([]Ref, 0, len(tree.Files)), IndexErr: ErrNoIndex, Others: map[string]gitobjects.Blob{}}
	for _, file := range tree.Files {
		if id, ok := checkpoint.IDFromPath(file.Path); ok {
			raw.Files = append(raw.Files, Ref{id, file.OID, file.Size})
		} else {
			raw.Others[file.Path] = file.Blob
		}
	}
	return raw, err
}

// Raw implements Whole.
func (g Git) Raw(ctx context.Context, head string) (Raw, error) {
	raw, err := g.Tree(ctx, head)
	if err == nil {
		err = g.ReadIndex(ctx, &raw)
	}
	return raw, err
}

// ReadIndex downloads the index of a tree, if it has one.
func (g Git) ReadIndex(ctx context.Context, raw *Raw) error {
	content, err := g.readOther(ctx, *raw, checkpoint.IndexPath, checkpoint.MaxIndexSize)
	raw.Index, raw.IndexErr = content.Data, content.Err
	return err
}

// ReadRecent downloads the file at layout.RecentPath. It returns nil if the tree has none that can be used.
func (g Git) ReadRecent(ctx context.Context, raw Raw) ([]byte, error) {
	content, err := g.readOther(ctx, raw, layout.RecentPath, layout.MaxRecentSize)
	return content.Data, err
}

func (g Git) readOther(ctx context.Context, raw Raw, path string, maxSize int) (content gitobjects.Content, err error) {
	content.Err = ErrNoIndex
	blob, exists := raw.Others[path]
	if !exists {
		return content, nil
	}
	err = g.Objects.Read(ctx, gitobjects.Request{Blobs: []gitobjects.Blob{blob}, MaxSize: maxSize}, func(read gitobjects.Content) error {
		content = read
		return nil
	})
	return content, err
}

// Read implements Source.
func (g Git) Read(ctx context.Context, refs []Ref, offline bool, receive func(Item) error) error {
	request := gitobjects.Request{MaxSize: checkpoint.MaxCheckpointSize, Offline: offline}
	// Two ids share a blob only if a file was copied, which Item.Parse then notices.
	owners := make(map[string][]Ref, len(refs))
	for _, ref := range refs {
		if ref.Version == "" {
			if err := receive(Item{Ref: ref, Err: store.ErrNoFile}); err != nil {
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
			content.Err = store.ErrNotCached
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

// WriterFolder names the folder, inside a store's folder of the cache, where a writer keeps its copies.
// Whoever uses or removes it holds the lock of the same name with ".lock" added.
func WriterFolder(cacheFolder string) string { return filepath.Join(cacheFolder, "writer") }
