package review

import (
	"maps"
	"slices"
)

// author is a session, or else its pipeline, in which one role tests what another wrote.
type author struct{ session, pipeline string }

func (s *Session) author() author {
	if s.Pipeline != "" {
		return author{pipeline: string(s.Pipeline)}
	}
	return author{session: s.SessionID}
}

// isNarrow reports whether an event is a run of some tests only, picked by name or in places that hold none of the code.
// Such a run vouches only for what its own author wrote, who chose the tests for that.
func (s *scope) isNarrow(e event) bool {
	if !e.isRun() {
		return false
	}
	if s.narrow == nil {
		s.narrow, s.files = map[*Event]bool{}, slices.Concat(slices.Collect(maps.Values(s.code))...)
	}
	if _, isKnown := s.narrow[e.Event]; !isKnown {
		s.narrow[e.Event] = e.Run.IsNarrow(e.Path, s.files)
	}
	return s.narrow[e.Event]
}

// withoutOthersNarrowRuns returns a copy of the events that lacks the narrow runs of those who had no part in the code.
func (s *scope) withoutOthersNarrowRuns(events []event) (kept []event) {
	wrote := map[author]bool{}
	for _, e := range events {
		by := e.session.author()
		wrote[by] = wrote[by] || s.parts[e.session.SessionID] != nil || s.pipelines[by.pipeline] || e.Kind == Edited && s.hasFile(e.Event)
		if wrote[by] || !s.isNarrow(e) {
			kept = append(kept, e)
		}
	}
	return kept
}

// leftByNarrowRuns returns a finding on code that no pass follows but the narrow ones of other authors. It may be empty.
func (s *scope) leftByNarrowRuns(events []event) Finding {
	const why = "The tests that passed were picked by name or cover other folders, and their session may not have written all the code."
	wide := lastOf(events, func(e event) bool { return e.isPass() && !s.isNarrow(e) })
	for _, commit := range s.commits {
		doubt := commit.doubt(events)
		if doubt.Kind != "" && (wide < 0 || events[wide].At < doubt.At) && !isOwnCall(doubt.Citation, events) {
			doubt.Message = why
			return doubt
		}
	}
	passed := map[author]bool{}
	for _, e := range slices.Backward(events[wide+1:]) {
		by := e.session.author()
		passed[by] = passed[by] || e.isPass()
		if !passed[by] && e.Kind == Edited && s.began <= e.At && e.At <= s.made && s.hasFile(e.Event) {
			return Finding{Kind: Unknown, Message: why, Path: slices.Min(s.code.editedBy(e.Event)), Citation: e.cite()}
		}
	}
	return Finding{}
}

// isOwnCall reports whether a citation is of an agent's call, and not a person's message, and its session passed tests afterwards.
func isOwnCall(cited Citation, events []event) bool {
	at := lastOf(events, func(e event) bool { return e.Kind != Prompted && !e.isRun() && e.cite() == cited })
	return at >= 0 && slices.ContainsFunc(events[at:], func(e event) bool {
		return e.isPass() && e.session.author() == events[at].session.author()
	})
}
