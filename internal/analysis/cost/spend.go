package cost

import (
	"maps"
	"slices"

	"egg-checkpoint/checkpoint"
)

// None is the key of the group that has no value for a dimension.
const None = "(none)"

// Group is the spend of the checkpoints that share a key in each dimension.
type Group struct {
	Keys        []string                 `json:"keys"`
	Checkpoints int                      `json:"checkpoint_count"`
	Models      []checkpoint.ModelTokens `json:"models"`
}

// Spend is tokens in groups, not yet priced.
type Spend struct {
	By     []string `json:"by"`
	Groups []Group  `json:"groups"`
	// ByStatus is the same spend again, grouped by how its run ended.
	ByStatus []Group `json:"by_status"`
	// Checkpoints counts those with usage; Matched counts stubs too.
	Checkpoints int `json:"checkpoint_count"`
	Matched     int `json:"matched_count"`
	// More says that a limit left matching checkpoints out.
	More bool `json:"more"`
}

// Dimensions lists what spend can be grouped by.
func Dimensions() []string {
	return []string{"phase", "agent", "role", "model", "pipeline", "issue", "pr", "repo", "status", "session", "day", "week", "month"}
}

// Only regroups by one of the dimensions. Its groups have no count, since a checkpoint may have been in several.
func (s Spend) Only(dimension string) Spend {
	narrower, at, models := s, slices.Index(s.By, dimension), map[string][]checkpoint.ModelTokens{}
	for _, group := range s.Groups {
		models[group.Keys[at]] = append(models[group.Keys[at]], group.Models...)
	}
	narrower.By, narrower.Groups = []string{dimension}, nil
	for _, key := range slices.Sorted(maps.Keys(models)) {
		narrower.Groups = append(narrower.Groups, Group{Keys: []string{key}, Models: models[key]})
	}
	return narrower
}
