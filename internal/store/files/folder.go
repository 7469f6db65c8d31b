package files

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/base/disk"
	"egg-checkpoint/internal/store"
	"egg-checkpoint/internal/store/cache"
	"egg-checkpoint/internal/store/layout"
	"egg-checkpoint/internal/store/source"
)

// InFolder opens a store of plain files. The folder itself is the lock, since its writers may share nothing else.
func InFolder(name, dir, cacheFolder string) *Store {
	from := source.Folder{Name: name, Files: os.DirFS(dir)}
	begin := func(ctx context.Context) (turn, error) {
		unlock, err := disk.Lock(ctx, dir)
		return folder{from, dir, unlock}, err
	}
	erase := func(context.Context) (string, error) {
		return "Backups of the folder still hold the text, and so does the history of a repository that it is checked into.", nil
	}
	return &Store{Cache: cache.New(from, cacheFolder), name: dir, source: from, limit: readersLimit(), begin: begin, erase: erase}
}

// folder is a turn at a store of plain files.
type folder struct {
	source.Folder
	dir    string
	unlock func()
}

func (f folder) end() { f.unlock() }

func (f folder) state(ctx context.Context) (source.Raw, error) {
	head, err := f.Head(ctx)
	if errors.Is(err, store.ErrNoStore) {
		return source.Raw{IndexErr: source.ErrNoIndex}, nil
	} else if err != nil {
		return source.Raw{}, err
	}
	return f.Raw(ctx, head)
}

// write leaves the index for last, so that it never lists a file that is not there yet.
func (f folder) write(_ context.Context, on source.Raw, planned change) error {
	if on.Head == "" {
		// In a new folder an index comes first too, or a kill would leave files without one.
		empty := func() ([]byte, error) { return layout.NewIndex().Encode(planned.updated) }
		if err := f.put(checkpoint.IndexPath, empty); err != nil {
			return err
		}
	}
	for _, file := range planned.files {
		if err := f.put(checkpoint.Path(file.id), file.content); err != nil {
			return err
		}
	}
	for _, path := range f.toRemove(planned) {
		if err := os.Remove(filepath.Join(f.dir, path)); err != nil {
			return err
		}
	}
	return f.put(checkpoint.IndexPath, given(planned.index))
}

// toRemove includes what killed writers left, if the change erases.
func (f folder) toRemove(planned change) (paths []string) {
	for _, id := range planned.removed {
		paths = append(paths, checkpoint.Path(id))
	}
	if planned.erases {
		atTop, _ := fs.Glob(f.Files, disk.PartialPattern)
		below, _ := fs.Glob(f.Files, "checkpoints/*/"+disk.PartialPattern)
		paths = append(append(paths, atTop...), below...)
	}
	return paths
}

func (f folder) put(path string, content func() ([]byte, error)) error {
	data, err := content()
	if err != nil {
		return err
	}
	return disk.Edit(filepath.Join(f.dir, path), data, disk.FileMode)
}

func given(content []byte) func() ([]byte, error) {
	return func() ([]byte, error) { return content, nil }
}
