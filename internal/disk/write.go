// Package disk is the one home of atomic writes, file locks and reading the
// text files that people edit.
package disk

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// Everything we keep is private to the user: it holds transcripts.
const (
	DirMode  = 0o700
	FileMode = 0o600
)

const partialPrefix = ".partial-"

// Replace writes a file so that readers see the old content or the new, never a part.
// It does not wait for the disk, so it suits only what can be checked and rebuilt.
func Replace(path string, content []byte) error {
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, DirMode); err != nil {
		return err
	}
	partial, err := os.CreateTemp(dir, partialPrefix+"*")
	if err != nil {
		return err
	}
	_, err = partial.Write(content)
	if err = errors.Join(err, partial.Close()); err == nil {
		err = os.Rename(partial.Name(), path)
	}
	if err != nil {
		_ = os.Remove(partial.Name())
	}
	return err
}

// SweepPartials removes what killed writers left in dir. Recent files may still be in use.
func SweepPartials(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), partialPrefix) {
			continue
		}
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > 10*time.Minute {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
}
