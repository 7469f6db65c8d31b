package query

import (
	"encoding/json"
	"errors"
	"fmt"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/base/fault"
)

// Outcomes of Show that another source would only repeat.
var (
	ErrNotFound  = errors.New("no checkpoint matches")
	ErrAmbiguous = errors.New("more than one checkpoint matches")
)

// StaleMiss is the outcome of Show when a stale cache has no match. It is not ErrNotFound, since one may have been added since.
type StaleMiss string

func (s StaleMiss) Error() string { return string(s) }

// Shown is one whole checkpoint.
type Shown struct {
	// JSON is the checkpoint as stored, with any keys that we do not know.
	JSON       json.RawMessage        `json:"checkpoint"`
	Checkpoint *checkpoint.Checkpoint `json:"-"`
	Meta
}

// ParseReference takes text that cannot name a checkpoint for one that is not there:
// scripts read that outcome as "no such checkpoint", whatever they passed.
func ParseReference(text string) (checkpoint.Reference, error) {
	reference, err := checkpoint.ParseReference(text)
	if err != nil {
		return reference, fault.WithNext(fmt.Errorf("%w %.80q", ErrNotFound, text),
			"Give a checkpoint id, a commit SHA, or the start of either. `git rev-parse NAME` prints a SHA.")
	}
	return reference, nil
}
