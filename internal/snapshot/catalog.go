package snapshot

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/base/disk"
	"egg-checkpoint/internal/base/fault"
)

// Catalog reads the records of the snapshots in a folder. It needs no lock, since each record is written atomically.
type Catalog struct{ Dir string }

func (c Catalog) path(kind, name string) string { return filepath.Join(c.Dir, kind, name+".json") }

func (c Catalog) names(kind string) (names []string, err error) {
	entries, err := os.ReadDir(filepath.Join(c.Dir, kind))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		if name, isJSON := strings.CutSuffix(entry.Name(), ".json"); isJSON {
			names = append(names, name)
		}
	}
	return names, err
}

func (c Catalog) read(id string) (*Record, error) {
	var record Record
	return &record, disk.ReadVersioned(c.path("records", id), &record, formatVersion)
}

// Records lists the snapshots, newest first, and the first reason why any cannot be read.
func (c Catalog) Records() (records []*Record, unreadable error) {
	ids, unreadable := c.names("records")
	for _, id := range ids {
		record, err := c.read(id)
		if err == nil {
			records = append(records, record)
		} else if !errors.Is(err, fs.ErrNotExist) {
			unreadable = cmp.Or(unreadable, err)
		}
	}
	slices.SortFunc(records, func(a, b *Record) int { return cmp.Compare(b.CreatedAt, a.CreatedAt) })
	return records, unreadable
}

const idPrefix = "snap-"

// Find returns the snapshot with an id, or with the only id that starts with text.
func (c Catalog) Find(text string) (*Record, error) {
	digits := strings.TrimPrefix(strings.ToLower(strings.TrimSpace(text)), idPrefix)
	ids, err := c.names("records")
	matches := slices.DeleteFunc(ids, func(id string) bool { return !strings.HasPrefix(id, idPrefix+digits) })
	switch {
	case err != nil:
		return nil, err
	case digits == "":
		return nil, fault.Usagef("give a snapshot's id, or the start of one")
	case len(matches) == 0:
		return nil, fault.WithNext(fmt.Errorf("no snapshot matches %.60q", text), "Run `egg-checkpoint snapshot list` to see them.")
	case len(matches) > 1:
		return nil, fault.WithNext(fmt.Errorf("%.60q is ambiguous", text), "Use more of one of these: %s", strings.Join(matches, ", "))
	}
	return c.read(matches[0])
}

// ForCheckpoint lists the snapshots that name a checkpoint, and those taken during its run with the same pipeline and role.
func (c Catalog) ForCheckpoint(cp *checkpoint.Checkpoint) (snapshots []Snapshot) {
	records, _ := c.Records()
	for _, record := range records {
		reference, err := checkpoint.ParseReference(string(record.Checkpoint))
		named := err == nil && (reference.MatchesID(cp.ID) || reference.MatchesCommit(cp.CommitSHA))
		sameWork := record.Pipeline != "" && record.Pipeline == cp.Pipeline && (record.Role == "" || string(record.Role) == cp.Role())
		duringRun := cp.Session.StartedAt <= record.CreatedAt && record.CreatedAt <= cp.CreatedAt
		if named || record.Checkpoint == "" && sameWork && duringRun {
			snapshots = append(snapshots, record.Snapshot)
		}
	}
	return snapshots
}
