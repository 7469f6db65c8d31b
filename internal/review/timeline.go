package review

import (
	"cmp"
	"math"
	"slices"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/blame"
	"egg-checkpoint/internal/cost"
	"egg-checkpoint/internal/failure"
)

// Session is one run of a session, as of its newest checkpoint that has a transcript.
type Session struct {
	blame.Session
	Role     string           `json:"role,omitzero"`
	Pipeline checkpoint.Label `json:"pipeline_id,omitzero"`
	// Checkout is the folder that it worked in, where that is known.
	Checkout string `json:"checkout,omitzero"`
	Activity
}

// never is later than any event.
const never checkpoint.Time = math.MaxInt64

// event is an Event with its session.
type event struct {
	*Event
	session *Session
}

func (e event) isRun() bool  { return e.Kind == Tested }
func (e event) isPass() bool { return e.isRun() && e.Run.Outcome == checkpoint.Passed }
func (e event) isGap() bool  { return e.Kind == Delegated }

func (e event) cite() Citation {
	return Citation{SessionID: e.session.SessionID, CheckpointID: e.session.CheckpointID, Entry: checkpoint.Number(e.Entry), At: e.At}
}

// lastOf returns the index of the last event that fits, or -1.
func lastOf(events []event, fits func(event) bool) int {
	for i, e := range slices.Backward(events) {
		if fits(e) {
			return i
		}
	}
	return -1
}

// Timeline has the events of some sessions in order. One timeline can judge any number of changes.
type Timeline struct {
	sessions []*Session
	events   []event
	// bySession has each session's events, of all its runs.
	bySession map[string][]event
}

// NewTimeline takes sessions in any order.
func NewTimeline(sessions []Session) *Timeline {
	t := &Timeline{bySession: map[string][]event{}}
	for i := range sessions {
		t.sessions = append(t.sessions, &sessions[i])
	}
	slices.SortStableFunc(t.sessions, func(a, b *Session) int { return cmp.Compare(a.CreatedAt, b.CreatedAt) })
	for _, s := range t.sessions {
		for i := range s.Events {
			// A server may send anything.
			if e := (event{&s.Events[i], s}); !e.isRun() || e.Run != nil {
				t.events = append(t.events, e)
			}
		}
	}
	slices.SortStableFunc(t.events, func(a, b event) int { return cmp.Compare(a.At, b.At) })
	for _, e := range t.events {
		t.bySession[e.session.SessionID] = append(t.bySession[e.session.SessionID], e)
	}
	return t
}

// between returns those of some ordered events that lie in a period.
func between(events []event, period cost.Period) []event {
	from := func(at checkpoint.Time) int {
		place, _ := slices.BinarySearchFunc(events, at, func(e event, at checkpoint.Time) int { return cmp.Compare(e.At, at) })
		return place
	}
	start := from(period.First)
	if period.Last == never {
		return events[start:]
	}
	return events[start:max(from(period.Last+1), start)]
}

// openFailures returns the indexes of the failed runs that no later run cleared.
// Those in doubt may have been cleared by a run of which too little is known, or by a subagent whose calls are lost.
func openFailures(events []event) (open, doubted []int) {
	var places []int
	var runs []failure.TestRun
	for i, e := range events {
		if e.isRun() {
			places, runs = append(places, i), append(runs, *e.Run)
		}
	}
	failing := failure.StillFailing(runs)
	if len(failing) == 0 {
		return nil, nil
	}
	sure, lastGap := failure.SurelyFailing(runs), lastOf(events, event.isGap)
	lastTask := lastOf(events, func(e event) bool { return e.isPass() && len(e.Run.Ran.Echoed) > 0 })
	for _, run := range failing {
		// Where nothing is known of what a failed task ran, any other task may have run it again.
		mayBeRepeated := runs[run].IsOpaque && len(runs[run].Packages.Names) == 0 && places[run] < lastTask
		if _, isSure := slices.BinarySearch(sure, run); isSure && places[run] > lastGap && !mayBeRepeated {
			open = append(open, places[run])
		} else {
			doubted = append(doubted, places[run])
		}
	}
	return open, doubted
}
