package summary

import (
	"cmp"
	"slices"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/failure"
	"egg-checkpoint/internal/session"
)

// Unfixed returns, for each run, the commands that failed and were not seen to pass:
// neither in that run, nor later in its pipeline, or without one, for its issue or on its branch.
func Unfixed(runs []Run) [][]session.Failure {
	open := make([][]*openFailure, len(runs))
	events := map[sharedWork][]testEvent{}
	for i := range runs {
		gist, _ := runs[i].LatestDigest()
		shared := workOf(&runs[i])
		own := events[shared]
		for p, pass := range gist.Passes {
			own = append(own, testEvent{at: pass.At, pass: &gist.Passes[p]})
		}
		for _, failed := range gist.Failures {
			if failed.IsOpen() {
				one := &openFailure{Failure: failed}
				open[i] = append(open[i], one)
				own = append(own, testEvent{at: cmp.Or(failed.At, runs[i].End), failure: one})
			}
		}
		events[shared] = own
	}
	for _, list := range events {
		trackEvents(list)
	}
	unfixed := make([][]session.Failure, len(runs))
	for i := range runs {
		for _, one := range open[i] {
			if !one.tracked.Fixed {
				one.Result = failure.WithLimit(one.Result, one.tracked.OverLimit())
				unfixed[i] = append(unfixed[i], one.Failure)
			}
		}
	}
	return unfixed
}

// openFailure is a failure that its own run did not fix.
type openFailure struct {
	session.Failure
	tracked *failure.Tracked
}

// testEvent is either a pass or a failure.
type testEvent struct {
	at      checkpoint.Time
	pass    *session.Pass
	failure *openFailure
}

// trackEvents gives events to a tracker in the order of their times.
func trackEvents(events []testEvent) {
	// A pass fixes only what failed before it, so at one instant the passes go first.
	rank := func(e testEvent) int {
		if e.pass != nil {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(events, func(a, b testEvent) int { return cmp.Or(cmp.Compare(a.at, b.at), rank(a)-rank(b)) })
	tracker := failure.NewTracker()
	for number, event := range events {
		if failed := event.failure; failed != nil {
			failed.tracked = tracker.Fail(failed.Key, failed.Debt, failed.Result)
		} else {
			tracker.Pass(number, event.pass.Key, event.pass.Checks)
		}
	}
}

// sharedWork is what runs share if they work on the same code. One of its fields is set.
type sharedWork struct{ pipeline, issue, branch, session string }

func workOf(run *Run) sharedWork {
	last := run.Rows[len(run.Rows)-1]
	switch {
	case run.Pipeline != "":
		return sharedWork{pipeline: string(run.Pipeline)}
	case run.Rows[0].Issue != 0:
		return sharedWork{issue: run.Rows[0].Issue.String()}
	case last.Branch != "":
		return sharedWork{branch: string(last.Repo + " " + last.Branch)}
	}
	return sharedWork{session: run.Session}
}
