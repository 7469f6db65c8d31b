package ask

import (
	"cmp"
	"context"
	"errors"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/blame"
	"egg-checkpoint/internal/pull"
)

// reviewPullRequest has the sessions that `list --pr` has, and the cost that `cost --pr` has.
func reviewPullRequest(ctx context.Context, env *Env, filter checkpoint.Filter) (*Reviewed, error) {
	r := &reviewer{env: env, repo: filter.Repo}
	sessions, err := r.listWork(ctx, filter)
	if err != nil {
		return nil, err
	}
	answer, err := r.reviewPull(ctx, filter, sessions)
	if err != nil {
		return nil, err
	}
	answer.Absorb(r.found.Meta)
	spent, err := Cost.Answer(ctx, env, &CostRequest{SpendLookup: SpendLookup{Selection: Selection{Filter: filter}}})
	if err == nil {
		answer.setCost(&spent.Priced)
	}
	return answer, err
}

func (r *reviewer) reviewPull(ctx context.Context, filter checkpoint.Filter, sessions []string) (*Reviewed, error) {
	pulls, err := PullRequests(ctx, r.env)
	if err != nil {
		return nil, err
	}
	request := &pull.Request{Branch: r.pushedTo}
	if meant := pulls.meantBy(&filter); len(meant) == 1 {
		request = meant[0]
	}
	commits, why, err := r.commitsOfPull(ctx, request)
	if err != nil {
		return nil, err
	}
	change, err := r.changeOfPull(ctx, filter, request, sessions, commits, why)
	if err != nil {
		return nil, err
	} else if commits == nil {
		return r.answer(ctx, change)
	}
	return reviewRange(ctx, r.env, r.repo, change)
}

// changeOfPull takes what commitsOfPull returned. Without commits, it goes by what the sessions recorded.
func (r *reviewer) changeOfPull(
	ctx context.Context, filter checkpoint.Filter, request *pull.Request, sessions []string, commits *blame.Range, why string,
) (change namedChange, err error) {
	if commits != nil {
		change = changeInGit(nameOfWork(&filter), commits)
	} else {
		if r.pushedTo == "" {
			filter.Branch = request.Branch
		}
		change, err = r.findWork(ctx, filter, sessions, why)
	}
	change.Branch, change.MergedAt = cmp.Or(request.Branch, change.Branch), cmp.Or(change.MergedAt, request.MergedAt)
	change.Sessions, change.isPullRequest = sessions, true
	return change, err
}

// commitsOfPull returns what a pull request's merge brought in, or else what its branch has. Without either, it says why.
func (r *reviewer) commitsOfPull(ctx context.Context, request *pull.Request) (commits *blame.Range, why string, err error) {
	const lacking = "this checkout has neither its merge nor its branch"
	checkout, inCheckout := checkoutOf(r.env)
	name := cmp.Or(request.MergeSHA, request.Branch)
	switch {
	case !inCheckout || request.Repo != "":
		return nil, noCheckout, nil
	case name == "":
		return nil, lacking, nil
	}
	commits, err = readRange(ctx, checkout, name)
	if errors.Is(err, blame.ErrNoCommit) || err == nil && len(commits.Commits) == 0 {
		return nil, lacking, nil
	}
	return commits, "", err
}
