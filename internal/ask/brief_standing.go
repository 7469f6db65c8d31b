package ask

import (
	"cmp"
	"context"
	"slices"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/pull"
	"egg-checkpoint/internal/session"
	"egg-checkpoint/internal/summary"
)

// lastCommits is how many a brief needs.
const lastCommits = 3

// standingOf asks git and the sessions' trails how some work stands. With an error, it returns what it had found by then.
// If quick is set, it reads no commit's lines, and so may miss a squash or a rebase.
func standingOf(ctx context.Context, env *Env, request *summary.BriefRequest, quick bool) (standing summary.Standing, err error) {
	filter := request.Filter
	// Without a checkout, or for another repository, only the transcripts can tell.
	branch, err := openDefaultBranch(ctx, env)
	hasGit := err == nil && filter.Repo == ""
	if hasGit && filter == (checkpoint.Filter{Branch: filter.Branch}) {
		commits, err := pull.ReadLastCommits(ctx, branch.checkout, branch.tips, filter.Branch, lastCommits)
		standing.Commits = briefCommits(commits)
		if err != nil || filter.Branch == branch.tips.Branch {
			standing.IsDefault = err == nil
			return standing, err
		}
	}
	if !request.IsOneWork() && (filter.Branch == "" || !hasGit || filter.Branch == branch.tips.Branch) {
		return standing, nil
	}
	found, err := lookUp[*TrailList](ctx, env.Store, &TrailsLookup{Selection{Filter: filter}})
	if err != nil || len(found.Trails) == 0 {
		return standing, err
	}
	var home pull.Home
	if hasGit {
		home, err = branch.homeSince(ctx, found.Trails, quick)
		home.Repos = env.Machine.Repos(ctx)
	}
	attribution := pull.Attribute(found.Trails, home)
	last, landings := attribution.WorkOn(filter.Branch)
	last = cmp.Or(attribution.Numbered(filter.PR), last, &pull.Request{})
	standing.Number, standing.Title, standing.MergedAt = last.Number, last.Title, last.MergedAt
	if history := home.History; history != nil {
		standing.Default, standing.MayLackMerge = history.Branch, quick || err != nil || history.Shallow || history.Cut
		addLanded(&standing, history, last, append(landings, history.MergeOf(filter.Branch, startOf(found.Trails))))
	}
	return standing, err
}

// addLanded adds the commits of a pull request. Work without one counts as merged when the last of its landings came.
func addLanded(standing *summary.Standing, history *pull.History, request *pull.Request, landings []int) {
	isOwn := map[string]bool{request.MergeSHA: true}
	for _, sha := range request.Commits {
		isOwn[sha] = true
	}
	slices.Sort(landings)
	var landed []pull.Commit
	for _, commit := range slices.Backward(history.Commits) {
		_, cameWithWork := slices.BinarySearch(landings, commit.Landing)
		if request.Number == 0 && cameWithWork {
			standing.MergedAt = max(standing.MergedAt, history.Landings[commit.Landing].At)
		}
		if isOwn[commit.SHA] || request.Number == 0 && cameWithWork {
			landed = append(landed, commit)
		}
	}
	standing.Commits = append(standing.Commits, briefCommits(landed)...)
}

// homeSince reads what reached the default branch since the first of some trails began.
func (b *defaultBranch) homeSince(ctx context.Context, trails []pull.Trail, quick bool) (home pull.Home, err error) {
	home.History, err = b.history(ctx, max(startOf(trails), 1))
	if err == nil && !quick {
		home.Diffs, err = b.diffs(ctx, home.History, trails)
	}
	return home, err
}

// briefCommits dates each commit by its last amend or rebase, which may have taken in later edits.
func briefCommits(commits []pull.Commit) (own []session.Commit) {
	for _, commit := range commits {
		own = append(own, session.Commit{SHA: commit.SHA, Subject: commit.Subject, At: commit.Committed})
	}
	return own
}

func startOf(trails []pull.Trail) checkpoint.Time {
	return slices.MinFunc(trails, func(a, b pull.Trail) int { return cmp.Compare(a.StartedAt, b.StartedAt) }).StartedAt
}
