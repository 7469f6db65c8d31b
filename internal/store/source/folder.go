package source

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/base/disk"
	"egg-checkpoint/internal/store"
)

// Folder is a store kept as plain files.
type Folder struct {
	Name  string
	Files fs.FS
}

// Info implements Source.
func (f Folder) Info() Info { return Info{Store: f.Name, Local: true} }

// Head hashes the size and time of every file, because nothing stops one from being edited in place.
func (f Folder) Head(context.Context) (string, error) {
	files, err := f.files()
	if err != nil {
		return "", err
	}
	state := sha256.New()
	if index, err := fs.Stat(f.Files, checkpoint.IndexPath); err == nil {
		state.Write([]byte(fileVersion(index)))
	} else if len(files) == 0 && errors.Is(err, fs.ErrNotExist) {
		return "", store.ErrNoStore
	}
	for _, file := range files {
		state.Write([]byte(file.ID + file.Version))
	}
	return fmt.Sprintf("%x", state.Sum(nil)), nil
}

func fileVersion(info fs.FileInfo) string {
	return fmt.Sprintf("%x-%x", info.Size(), info.ModTime().UnixNano())
}

func (f Folder) files() ([]Ref, error) {
	var files []Ref
	err := fs.WalkDir(f.Files, "checkpoints", func(path string, _ fs.DirEntry, err error) error {
		if id, ok := checkpoint.IDFromPath(path); ok && err == nil {
			var info fs.FileInfo
			info, err = fs.Stat(f.Files, path)
			if err == nil && info.Mode().IsRegular() {
				files = append(files, Ref{id, fileVersion(info), info.Size()})
			}
		}
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return err
	})
	return files, err
}

// List implements Source.
func (f Folder) List(ctx context.Context, head string) (*Listing, error) {
	raw, err := f.Raw(ctx, head)
	if err != nil {
		return nil, err
	}
	return raw.List(ctx, f)
}

// Raw returns the index and the list of files. It reads the index first, so that it names no file that a writer has yet to add.
func (f Folder) Raw(_ context.Context, head string) (raw Raw, err error) {
	raw.Head = head
	raw.Index, raw.IndexErr = f.read(checkpoint.IndexPath, checkpoint.MaxIndexSize)
	if errors.Is(raw.IndexErr, fs.ErrNotExist) {
		raw.IndexErr = ErrNoIndex
	}
	raw.Files, err = f.files()
	return raw, err
}

// Read implements Source.
func (f Folder) Read(ctx context.Context, refs []Ref, _ bool, receive func(Item) error) error {
	for _, ref := range refs {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		item := Item{Ref: ref}
		item.Data, item.Err = f.read(checkpoint.Path(ref.ID), checkpoint.MaxCheckpointSize)
		if errors.Is(item.Err, fs.ErrNotExist) {
			item.Err = store.ErrNoFile
		}
		if err := receive(item); err != nil {
			return err
		}
	}
	return nil
}

func (f Folder) read(path string, limit int) ([]byte, error) {
	info, err := fs.Stat(f.Files, path)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, errors.New("it is not a regular file")
	case info.Size() > int64(limit):
		return nil, disk.TooLarge(limit)
	}
	return fs.ReadFile(f.Files, path)
}
