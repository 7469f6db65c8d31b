package snapshot

import (
	"encoding/json"

	"egg-checkpoint/checkpoint"
)

// FolderName is where snapshots are in the data folder.
//
//	records/ID.json   a snapshot
//	objects/          the content of saved folders
//	journal/KEY.json  a change to one target that has begun and not ended
//	images/ID.json    an image to remove unless its snapshot has a record
//	locks/
const FolderName = "snapshots"

// formatVersion is written into every file in that folder, apart from the objects.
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

// Record is a snapshot as it is stored.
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
