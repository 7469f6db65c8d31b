// Package disk writes files atomically, locks them, compares paths, and reads the text files that people edit.
package disk

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// The modes of the folders and files that we create. They are private to the user, because they hold transcripts.
const (
	DirMode  = 0o700
	FileMode = 0o600
)

const partialPrefix = ".partial-"

// PartialPattern names a file or folder that is still being written.
const PartialPattern = partialPrefix + "*"

// Replace writes a file so that readers see the old content or the new, never a part.
// It does not wait for the disk, so it suits only what can be checked and rebuilt.
func Replace(path string, content []byte) error { return write(path, content, FileMode, false) }

// Keep writes a file atomically and waits for the disk, so that the file survives a power cut.
func Keep(path string, content []byte) error { return write(path, content, FileMode, true) }

// Edit writes a file of the user's as Keep does. It follows a link and keeps the file's mode; a new file gets newMode.
func Edit(path string, content []byte, newMode fs.FileMode) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if info, err := os.Stat(path); err == nil {
		newMode = info.Mode().Perm()
	}
	return write(path, content, newMode, true)
}

func write(path string, content []byte, mode fs.FileMode, durable bool) error {
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, DirMode); err != nil {
		return err
	}
	partial, err := os.CreateTemp(dir, PartialPattern)
	if err != nil {
		return err
	}
	_, err = partial.Write(content)
	if err == nil && mode != FileMode {
		err = partial.Chmod(mode)
	}
	if err == nil && durable {
		err = partial.Sync()
	}
	err = cmp.Or(err, partial.Close())
	if err == nil {
		err = os.Rename(partial.Name(), path)
	}
	if err != nil {
		_ = os.Remove(partial.Name())
	} else if durable {
		SyncFolder(dir)
	}
	return err
}

// SyncFolder flushes a folder's entries to the disk, on the systems that allow it.
func SyncFolder(dir string) {
	if folder, err := os.Open(dir); err == nil {
		defer folder.Close()
		_ = folder.Sync()
	}
}

// SweepPartials removes what killed writers left in dir. Recent files may still be in use.
func SweepPartials(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), partialPrefix) {
			continue
		}
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > 10*time.Minute {
			_ = os.RemoveAll(filepath.Join(dir, entry.Name()))
		}
	}
}
