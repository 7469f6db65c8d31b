package cost

import "slices"

// Add adds another line's dollars, with what they leave out.
func (l *Line) Add(other Line) {
	l.Cost, l.ByAgent, l.LowerBound = l.Cost+other.Cost, l.ByAgent+other.ByAgent, l.LowerBound || other.LowerBound
	l.Unpriced = slices.Compact(slices.Sorted(slices.Values(slices.Concat(l.Unpriced, other.Unpriced))))
}
