package pull

import (
	"cmp"
	"slices"

	"egg-checkpoint/checkpoint"
)

// claim says that a branch was that of a request for a time. A name can be used again, so a branch may have several.
type claim struct {
	*Request
	// begun is the first sign of work for it, and opened is 0 where no transcript tells.
	begun, opened checkpoint.Time
	// until is when it was merged, or 0 if that is not known. It then lasts until the next one begins.
	until checkpoint.Time
}

func (c *claim) order() checkpoint.Time { return cmp.Or(c.until, c.opened, c.begun) }

// claims has those of each branch, in order.
type claims map[string][]*claim

func (all claims) add(branch string, c *claim) {
	c.Branch = branch
	at, _ := slices.BinarySearchFunc(all[branch], c, func(a, b *claim) int { return cmp.Compare(a.order(), b.order()) })
	all[branch] = slices.Insert(all[branch], at, c)
}

// at returns the claim on a branch at a time, or nil.
func (all claims) at(branch string, at checkpoint.Time) *claim {
	ofBranch := all[branch]
	next, _ := slices.BinarySearchFunc(ofBranch, at, func(c *claim, at checkpoint.Time) int { return cmp.Compare(c.order(), at) })
	isLast := next == len(ofBranch)
	if next > 0 && ofBranch[next-1].until == 0 && (isLast || at < ofBranch[next].begun) {
		return ofBranch[next-1]
	}
	if isLast || at < ofBranch[next].begun-leadTime {
		return nil
	}
	return ofBranch[next]
}
