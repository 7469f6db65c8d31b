package capture

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// Formats are the agents that can be read. The last is the most lenient: it gets any named file that none claims.
type Formats []Format

// Named returns the format of an agent's program.
func (all Formats) Named(program string) (Format, error) {
	for _, format := range all {
		if format.Name() == program {
			return format, nil
		}
	}
	return nil, fmt.Errorf("this version cannot read transcripts of %.40q", program)
}

// OfCheckout lists every agent's transcripts of a checkout that have been active since a time, the most recently active first.
func (all Formats) OfCheckout(top string, since time.Time) (transcripts []Transcript, searched []string) {
	for _, format := range all {
		found, where := format.OfCheckout(top, since)
		for _, transcript := range found {
			transcript.Format = format
			transcripts = append(transcripts, transcript)
		}
		searched = append(searched, where)
	}
	slices.SortStableFunc(transcripts, func(a, b Transcript) int { return b.Active.Compare(a.Active) })
	return transcripts, searched
}

// At lists the transcripts in a file or a folder, and the parts of sessions that reading them should come to use.
func (all Formats) At(path string) (transcripts []Transcript, parts []string, err error) {
	claim := func(file string) bool {
		for _, format := range all {
			found, isPart := format.Claim(file)
			for _, name := range found {
				transcripts = append(transcripts, Transcript{Path: name, Format: format})
			}
			if isPart {
				parts = append(parts, file)
			}
			if isPart || len(found) > 0 {
				return true
			}
		}
		return false
	}
	info, err := os.Stat(path)
	switch {
	case err != nil:
		// It may name one of the transcripts in a database.
		if claim(path); len(transcripts) > 0 && transcripts[0].Format != all[len(all)-1] {
			return transcripts, nil, nil
		}
		return nil, nil, err
	case info.IsDir():
		// The separator makes the walk enter a link to a folder.
		err = filepath.WalkDir(path+string(filepath.Separator), func(file string, entry fs.DirEntry, err error) error {
			if err == nil && (entry.Type().IsRegular() || entry.Type() == fs.ModeSymlink) {
				claim(file)
			}
			return err
		})
	case !info.Mode().IsRegular():
		err = fmt.Errorf("%s is not a file or a folder", path)
	case !claim(path):
		transcripts = []Transcript{{Path: path, Format: all[len(all)-1]}}
	}
	return transcripts, parts, err
}
