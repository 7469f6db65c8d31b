package snapshot

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/base/fault"
	"egg-checkpoint/internal/base/versioned"
)

// Folder is where snapshots are in the data folder.
//
//	records/ID.json   a snapshot
//	objects/          the content of saved folders
//	journal/KEY.json  work on one target that has begun and not ended
//	images/ID.json    an image of ours that has no record: not yet, or no longer
//	locks/
const Folder = "snapshots"

// formatVersion is written into every file in Folder, apart from the objects.
const formatVersion = 1

// Snapshot is what users see of a record.
type Snapshot struct {
	ID        string          `json:"id"`
	Type      string          `json:"type"`
	Strategy  string          `json:"strategy"`
	Target    string          `json:"target"`
	CreatedAt checkpoint.Time `json:"created_at"`
	Reason    string          `json:"reason"`
	// Folder is the folder that was copied, and Image the image that was committed.
	Folder     checkpoint.Label `json:"folder"`
	Files      int              `json:"file_count"`
	Image      checkpoint.Label `json:"image"`
	NotCovered []string         `json:"not_covered"`
	Labels
}

// Labels tie a snapshot to the record of an agent's work.
type Labels struct {
	Checkpoint checkpoint.Label  `json:"checkpoint"`
	Pipeline   checkpoint.Label  `json:"pipeline_id"`
	Issue      checkpoint.Number `json:"issue_number"`
	Phase      checkpoint.Label  `json:"pipeline_phase"`
	Role       checkpoint.Label  `json:"agent_role"`
}

// Record is a snapshot as it is kept.
type Record struct {
	Version int `json:"version"`
	Snapshot
	Manifest string `json:"manifest,omitempty"`
	// Git is set if the folder is a linked worktree or a submodule.
	Git *gitDir `json:"git,omitempty"`
	// Host is the engine's address, and Container the settings that it gave, secrets included.
	Host      string          `json:"host,omitempty"`
	Container json.RawMessage `json:"container,omitempty"`
}

// resources names the container and the folder that work on this snapshot must lock, in the order to lock them.
func (r *Record) resources() []string {
	var resources []string
	if r.Type != Directory {
		resources = append(resources, "container "+r.Target)
	}
	if r.Folder != "" {
		resources = append(resources, "folder "+string(r.Folder))
	}
	return resources
}

// Shelf reads the records of the snapshots in a folder. It needs no lock, since each record is written atomically.
type Shelf struct{ Dir string }

func (s Shelf) path(kind, name string) string { return filepath.Join(s.Dir, kind, name+".json") }

func (s Shelf) names(kind string) (names []string, err error) {
	entries, err := os.ReadDir(filepath.Join(s.Dir, kind))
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

func (s Shelf) read(id string) (*Record, error) {
	var record Record
	return &record, versioned.Read(s.path("records", id), &record, formatVersion)
}

// Records lists the snapshots, newest first, and the first reason why any cannot be read.
func (s Shelf) Records() (records []*Record, unreadable error) {
	ids, unreadable := s.names("records")
	for _, id := range ids {
		record, err := s.read(id)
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
func (s Shelf) Find(text string) (*Record, error) {
	digits := strings.TrimPrefix(strings.ToLower(strings.TrimSpace(text)), idPrefix)
	ids, err := s.names("records")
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
	return s.read(matches[0])
}

// Of lists the snapshots that name a checkpoint, or that its agent took, by their labels, during its run.
func (s Shelf) Of(c *checkpoint.Checkpoint) (snapshots []Snapshot) {
	records, _ := s.Records()
	for _, record := range records {
		reference, err := checkpoint.ParseReference(string(record.Checkpoint))
		named := err == nil && (reference.MatchesID(c.ID) || reference.MatchesCommit(c.CommitSHA))
		sameWork := record.Pipeline != "" && record.Pipeline == c.Pipeline && (record.Role == "" || string(record.Role) == c.Role())
		duringRun := c.Session.StartedAt <= record.CreatedAt && record.CreatedAt <= c.CreatedAt
		if named || record.Checkpoint == "" && sameWork && duringRun {
			snapshots = append(snapshots, record.Snapshot)
		}
	}
	return snapshots
}
