package query

import (
	"strings"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/analysis/summary"
	"egg-checkpoint/internal/base/fault"
)

// The limits that apply when none is given, as the Python tool had them.
const (
	ListLimit    = 50
	SearchLimit  = 20
	ContextLimit = 100
	BrowseLimit  = 100
)

// ListRequest asks for summaries, newest first.
type ListRequest struct {
	Filter checkpoint.Filter
	// Text, if set, keeps the checkpoints that have it in a message.
	Text string
	// Limit applies last; 0 is everything.
	Limit int
	// After continues a list after the checkpoint with this id, however many were added since.
	After   string
	Include Include
}

// Include asks for more than a summary.
type Include struct {
	Files, Run, Digest bool
	// Transcript implies Run, and is given only for each run's newest checkpoint that has one: it holds the earlier ones.
	Transcript bool
}

// List is the answer to a ListRequest.
type List struct {
	Rows []summary.Row `json:"checkpoints"`
	// More says that the limit cut the list. Total is then how many matched, or 0 if the rest were not read.
	More  bool `json:"more"`
	Total int  `json:"total,omitzero"`
	Meta
}

// CheckListedAgent refuses an agent type that is none of the usual ones.
func CheckListedAgent(agent string) error {
	if _, listed := checkpoint.StoredType(agent); agent != "" && !listed {
		return fault.Usagef("invalid agent_type %.80q: use one of: %s", agent, strings.Join(checkpoint.Agents(), ", "))
	}
	return nil
}
