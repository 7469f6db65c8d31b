package cache

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/base/disk"
	"egg-checkpoint/internal/store/source"
)

// The folders that we make in the cache folder. Clear removes nothing else, since the user may keep other things there.
const (
	storesFolder      = "stores"
	hostsFolder       = "hosts"
	transcriptsFolder = "transcripts-read"
	recallFolder      = "recalled"
	historyFolder     = "history"
)

// Folder returns the path of a store's cache. identity names the store and how it is reached, and must hold no credentials.
func Folder(root string, identity ...string) string {
	return filepath.Join(root, storesFolder, disk.NameFor(identity...))
}

// HostFile names the file that remembers something about a host, such as which kind of gateway it is.
func HostFile(root string, about ...string) string {
	return filepath.Join(root, hostsFolder, disk.NameFor(about...))
}

// TranscriptsFile names the file that remembers which transcripts were read for a store.
func TranscriptsFile(root string, identity ...string) string {
	return filepath.Join(root, transcriptsFolder, disk.NameFor(identity...))
}

// RecallFolder names the folder that remembers what each session was told.
func RecallFolder(root string) string { return filepath.Join(root, recallFolder) }

// HistoryFolder names the folder that keeps what was read of each checkout's default branch.
func HistoryFolder(root string) string { return filepath.Join(root, historyFolder) }

// MirrorFolder names the git mirror inside a store's folder.
func MirrorFolder(folder string) string { return filepath.Join(folder, "mirror.git") }

// Usage describes what is cached of one store.
type Usage struct {
	Store       checkpoint.Label `json:"store"`
	Path        string           `json:"path"`
	Checkpoints int              `json:"checkpoint_count"`
	Read        int              `json:"cached_count"`
	CacheBytes  int64            `json:"cache_bytes"`
	MirrorBytes int64            `json:"mirror_bytes"`
	CheckedAt   checkpoint.Time  `json:"checked_at"`
}

// Survey describes every store in the cache.
func Survey(root string) ([]Usage, error) {
	usages, err := surveyFolders(root)
	return slices.DeleteFunc(usages, Usage.isEmpty), err
}

// isEmpty reports whether the folder holds no data, as when it has only a writer's lock.
func (u Usage) isEmpty() bool { return u.CacheBytes+u.MirrorBytes == 0 }

func surveyFolders(root string) ([]Usage, error) {
	entries, err := os.ReadDir(filepath.Join(root, storesFolder))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var usages []Usage
	for _, entry := range entries {
		name := entry.Name()
		if entry.IsDir() && disk.IsName(name) {
			usages = append(usages, survey(filepath.Join(root, storesFolder, name)))
		}
	}
	return usages, nil
}

func survey(folder string) Usage {
	usage := Usage{Path: folder, MirrorBytes: bytesUnder(MirrorFolder(folder)) + bytesUnder(source.WriterFolder(folder))}
	usage.CacheBytes = bytesUnder(folder) - usage.MirrorBytes
	if view := New(nil, folder).lastOfAnyReader(); view != nil {
		keys, _ := view.catalog.keysOf(upTo(0, view.Len()))
		usage.Store, usage.CheckedAt = checkpoint.Label(view.catalog.Store), checkpoint.At(view.CheckedAt)
		usage.Checkpoints, usage.Read = len(keys), len(keys)-len(view.lacking(view.cache.segmentsOf(basics), keys))
	}
	return usage
}

func bytesUnder(folder string) (total int64) {
	_ = filepath.WalkDir(folder, func(_ string, entry fs.DirEntry, _ error) error {
		if entry != nil && !entry.IsDir() {
			if info, err := entry.Info(); err == nil {
				total += info.Size()
			}
		}
		return nil
	})
	return total
}

// Clear removes every store from the cache, and returns what they were.
func Clear(ctx context.Context, root string) ([]Usage, error) {
	usages, err := surveyFolders(root)
	for _, usage := range usages {
		err = errors.Join(err, emptyFolder(ctx, usage.Path))
	}
	for _, folder := range []string{hostsFolder, transcriptsFolder, recallFolder, historyFolder} {
		err = errors.Join(err, os.RemoveAll(filepath.Join(root, folder)))
	}
	return slices.DeleteFunc(usages, Usage.isEmpty), err
}

// emptyFolder waits for a writer that is at work in a store's folder. It leaves only the lock, which others may be waiting for.
func emptyFolder(ctx context.Context, folder string) error {
	lock := source.WriterFolder(folder) + ".lock"
	if _, err := os.Stat(lock); err != nil {
		return os.RemoveAll(folder)
	}
	unlock, err := disk.Lock(ctx, lock)
	if err != nil {
		return err
	}
	defer unlock()
	entries, err := os.ReadDir(folder)
	for _, entry := range entries {
		if path := filepath.Join(folder, entry.Name()); path != lock {
			err = errors.Join(err, os.RemoveAll(path))
		}
	}
	return err
}
