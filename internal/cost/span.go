package cost

import (
	"cmp"
	"slices"

	"egg-checkpoint/checkpoint"
)

// The keys of the dimension merge. Spend that changed nothing, or of which that is not known, has neither.
const (
	Merged   = "merged"
	Unmerged = "unmerged"
)

// Span says what a session's spend was for, from a time until its next span. The first also holds all that came before it.
// So each response is in exactly one.
type Span struct {
	From  checkpoint.Time   `json:"from"`
	PR    checkpoint.Number `json:"pr,omitzero"`
	Merge string            `json:"merge,omitzero"`
	// LeftOut says that it was for other work than is asked about.
	LeftOut bool `json:"left_out,omitzero"`
}

// Spans has those of some sessions, oldest first.
type Spans map[string][]Span

// Add adds a session's next span, unless it only goes on with the last.
func (s Spans) Add(session string, span Span) {
	if spans := s[session]; len(spans) > 0 {
		last := spans[len(spans)-1]
		span.From = max(span.From, last.From)
		if last.From = span.From; last == span {
			return
		}
	}
	s[session] = append(s[session], span)
}

// AreInOrder reports whether no response could be in two spans.
func (s Spans) AreInOrder() bool {
	for _, spans := range s {
		if !slices.IsSortedFunc(spans, func(a, b Span) int { return cmp.Compare(a.From, b.From) }) {
			return false
		}
	}
	return true
}

func periodOfSpan(spans []Span, i int) Period {
	period := Always
	if i > 0 {
		period.First = spans[i].From
	}
	if i+1 < len(spans) {
		period.Last = spans[i+1].From - 1
	}
	return period
}

// noSpan is that of a session without any.
var noSpan = &Span{}

func spanAt(spans []Span, at checkpoint.Time) *Span {
	for i := range spans {
		if periodOfSpan(spans, i).Holds(at) {
			return &spans[i]
		}
	}
	return noSpan
}
