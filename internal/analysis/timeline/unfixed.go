package timeline

import (
	"cmp"
	"slices"

	"egg-checkpoint/internal/analysis/digest"
	"egg-checkpoint/internal/analysis/failures"
)

// Unfixed returns, for each run, the commands that failed and were not seen to pass:
// neither in that run, nor later in its pipeline, or without one, for its issue or on its branch.
func Unfixed(runs []Run) [][]digest.Failure {
	passes := map[work][]digest.Pass{}
	for i := range runs {
		gist, _ := runs[i].Gist()
		passes[workOf(&runs[i])] = append(passes[workOf(&runs[i])], gist.Passes...)
	}
	unfixed := make([][]digest.Failure, len(runs))
	for i := range runs {
		gist, _ := runs[i].Gist()
		for _, failure := range gist.Failures {
			if failure.IsOpen() && !passedLater(failure, &runs[i], passes[workOf(&runs[i])]) {
				unfixed[i] = append(unfixed[i], failure)
			}
		}
	}
	return unfixed
}

// work is what runs share if they work on the same code. One of its fields is set.
type work struct{ pipeline, issue, branch, session string }

func workOf(run *Run) work {
	last := run.Rows[len(run.Rows)-1]
	switch {
	case run.Pipeline != "":
		return work{pipeline: string(run.Pipeline)}
	case run.Rows[0].Issue != 0:
		return work{issue: run.Rows[0].Issue.String()}
	case last.Branch != "":
		return work{branch: string(last.Repo + " " + last.Branch)}
	}
	return work{session: run.Session}
}

func passedLater(failure digest.Failure, run *Run, passes []digest.Pass) bool {
	var ledger *failures.Ledger
	if len(failure.Debt.Steps) > 0 {
		ledger = failure.Debt.Open(failure.Result)
	}
	return slices.ContainsFunc(passes, func(pass digest.Pass) bool {
		return pass.At > cmp.Or(failure.At, run.End) && (pass.Key == failure.Key || ledger != nil && ledger.Pay(pass.Checks))
	})
}
