package agent

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// ReadFamily passes each file of a transcript's session to read, its own before its subagents'.
// The extent's time bounds them all: a length says nothing of a file that has been rewritten or compressed since.
func (f *Finder) ReadFamily(extent Extent, into *Reading, read func(*Thread) error) error {
	var active time.Time
	if into.IsRecent {
		// This spares it the heads of months of other sessions.
		active = LastWritten(extent.Path).Add(-24 * time.Hour)
	}
	family, err := f.familyOf(extent.Path, PeekAt(extent.Path), active)
	if err != nil {
		return err
	}
	if len(family.Own) == 0 {
		return errors.New("it is a subagent's, and its session's transcript is gone")
	}
	session := into.Session(family.ID)
	session.WorksIn(family.Folder)
	session.Repository = family.Repository
	for _, file := range family.Own {
		err := read(NewThread(into, family.ID, file, extent.Until))
		if err != nil {
			return err
		}
	}
	for _, file := range family.Parts {
		err := read(NewThread(into, family.ID, file, extent.Until).OfSubagent())
		if err != nil {
			return fmt.Errorf("its subagent's tokens cannot be counted: %w", err)
		}
	}
	return nil
}

// Under lists the files in a folder, and down to a depth of folders below it, whose names are wanted.
func Under(dir string, depth int, wanted func(name string) bool) (files []string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		isLink := entry.Type() == fs.ModeSymlink
		switch {
		case (entry.Type().IsRegular() || isLink) && wanted(entry.Name()):
			files = append(files, path)
		case (entry.IsDir() || isLink) && depth > 0:
			files = append(files, Under(path, depth-1, wanted)...)
		}
	}
	return files
}
