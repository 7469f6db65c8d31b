package review

import (
	"slices"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/cost"
)

// Cuts returns the times at which a session may turn to another change: its start, each prompt, and just after each commit.
func (a *Activity) Cuts() []checkpoint.Time {
	cuts := []checkpoint.Time{0}
	for _, e := range a.Events {
		if e.Kind == Prompted {
			cuts = append(cuts, e.At)
		} else if e.Kind == Committed && e.Entry != 0 {
			cuts = append(cuts, e.At+1)
		}
	}
	slices.Sort(cuts)
	return slices.Compact(cuts)
}

// sharesOf lists the sessions that wrote the commits or ran tests on them, with what each spent on that.
func (t *Timeline) sharesOf(s *scope, events []event) (shares []Share) {
	tested := map[*Session]cost.Period{}
	for _, e := range events {
		if period, before := tested[e.session]; e.isRun() && before {
			tested[e.session] = cost.Period{First: period.First, Last: e.At}
		} else if e.isRun() {
			tested[e.session] = cost.Period{First: e.At, Last: e.At}
		}
	}
	for _, session := range t.sessions {
		share := Share{Session: session, Wrote: s.parts[session.SessionID] != nil}
		runs, hasTested := tested[session]
		if !share.Wrote && !hasTested {
			continue
		}
		steps := slices.DeleteFunc(slices.Clone(t.bySession[session.SessionID]), func(e event) bool {
			return e.session != session || e.Kind != Committed && (e.Kind != Edited || !e.FromTop)
		})
		for i, spend := range session.Spend {
			period := periodOf(session.Spend, i)
			overlapsRuns := period.First <= runs.Last && runs.First <= period.Last
			if share.Wrote && s.leadsToPart(steps, period) || !share.Wrote && overlapsRuns {
				share.Uses = append(share.Uses, spend.Uses...)
			}
		}
		shares = append(shares, share)
	}
	return shares
}

func periodOf(spends []Spend, index int) cost.Period {
	for _, next := range spends[index+1:] {
		if next.From > spends[index].From {
			return cost.Period{First: spends[index].From, Last: next.From - 1}
		}
	}
	return cost.Period{First: spends[index].From, Last: never}
}

// leadsToPart reports whether a period of a session went into the commits. steps are the session's edits and commits.
// A period without any, as for planning, goes with the next step, or at the end of the session with the last.
func (s *scope) leadsToPart(steps []event, period cost.Period) bool {
	deciding := between(steps, period)
	if later := between(steps, cost.Period{First: period.First, Last: never}); len(deciding) == 0 && len(later) > 0 {
		deciding = later[:1]
	} else if len(deciding) == 0 {
		deciding = steps[max(len(steps)-1, 0):]
	}
	return len(steps) == 0 || slices.ContainsFunc(deciding, func(e event) bool { return s.isInPart(e.session.SessionID, e.At) })
}
