package cost

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// None is the key of the group that has no value for a dimension.
const None = "(none)"

// Group is the spend that shares a key in each dimension.
type Group struct {
	Keys []string `json:"keys"`
	// Title is that of its session or its pull request, where it is grouped by one.
	Title string `json:"title,omitzero"`
	// Repos are those of its checkpoints, where it is grouped by pull request: a number alone does not tell whose that is.
	Repos []string `json:"repos,omitzero"`
	// Checkpoints counts those that have a part in it. One may have a part in several groups.
	Checkpoints int `json:"checkpoint_count"`
	// Models may name a model several times, since its price depends on more than its name.
	Models []Use `json:"models"`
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
	// ByCheckpoint is the part that has no responses, and so takes the time and branch of its checkpoint.
	ByCheckpoint []Use `json:"by_checkpoint,omitzero"`
	// Undelivered is the part that still waits in the asker's spool.
	Undelivered []Use `json:"undelivered,omitzero"`
	// Overlapping counts the checkpoints that may repeat another's tokens.
	Overlapping int `json:"overlapping_count,omitzero"`
	// Gaps are what the spend is known to lack.
	Gaps     []Gap    `json:"gaps,omitzero"`
	Reported Reported `json:"reported,omitzero"`
}

// Gap is a kind of usage that some checkpoints lack.
type Gap struct {
	What        string `json:"what"`
	Checkpoints int    `json:"checkpoint_count"`
}

// UnreadLine is the gap of a run whose transcript has a damaged line.
const UnreadLine = "a line that could not be read"

func (s *Spend) hasUnread() bool {
	return slices.ContainsFunc(s.Gaps, func(gap Gap) bool { return gap.What == UnreadLine })
}

// Reported is what agents themselves say that some runs cost, and what we counted of those runs up to the same moments.
type Reported struct {
	Runs    int     `json:"run_count"`
	Dollars float64 `json:"usd"`
	Models  []Use   `json:"models"`
}

// Dimensions lists what spend can be grouped by.
func Dimensions() []string {
	return []string{
		"phase", "agent", "role", "model", "pipeline", "issue", "pr", "repo", "status", "session", "day", "week", "month",
		"branch", "person", "program", "merge",
	}
}

// AddGap notes that more checkpoints lack something. It keeps the gaps in order, and a few of them: their words come from the store.
func (s *Spend) AddGap(what string, checkpoints int) {
	const most = 20
	at, found := slices.BinarySearchFunc(s.Gaps, what, func(gap Gap, what string) int { return strings.Compare(gap.What, what) })
	if found {
		s.Gaps[at].Checkpoints += checkpoints
	} else if len(s.Gaps) < most || what == UnreadLine {
		s.Gaps = slices.Insert(s.Gaps, at, Gap{what, checkpoints})
	}
}

// SortGroups puts groups in the order of their keys. Issues and pull requests go by number.
func SortGroups(groups []Group, by []string) {
	slices.SortFunc(groups, func(a, b Group) int {
		for i, dimension := range by {
			order := strings.Compare(a.Keys[i], b.Keys[i])
			if numeric := dimension == "issue" || dimension == "pr"; numeric && a.Keys[i] != None && b.Keys[i] != None {
				order = cmp.Or(len(a.Keys[i])-len(b.Keys[i]), order)
			}
			if order != 0 {
				return order
			}
		}
		return 0
	})
}

// sortUses makes an answer the same in whatever order it was added up.
func (s *Spend) sortUses() {
	for _, groups := range [][]Group{s.Groups, s.ByStatus} {
		for i := range groups {
			sortUses(groups[i].Models)
		}
	}
	sortUses(s.ByCheckpoint)
	sortUses(s.Reported.Models)
}

func sortUses(uses []Use) {
	slices.SortFunc(uses, func(a, b Use) int {
		if order := cmp.Or(strings.Compare(a.Model, b.Model), cmp.Compare(a.Date, b.Date), cmp.Compare(a.PromptOver, b.PromptOver)); order != 0 {
			return order
		}
		return strings.Compare(fmt.Sprint(a.Terms), fmt.Sprint(b.Terms))
	})
}
