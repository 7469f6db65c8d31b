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
	if !request.IsOneWork() {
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
	last := cmp.Or(attribution.Numbered(filter.PR), attribution.LastOn(filter.Branch), &pull.Request{})
	standing.Number, standing.Title, standing.MergedAt = last.Number, last.Title, last.MergedAt
	if home.History == nil {
		return standing, err
	}
	standing.Default, standing.MayLackMerge = home.History.Branch, quick || err != nil || home.History.Shallow || home.History.Cut
	isLanded := map[string]bool{last.MergeSHA: true}
	for _, sha := range last.Commits {
		isLanded[sha] = true
	}
	landed := slices.DeleteFunc(slices.Clone(home.History.Commits), func(c pull.Commit) bool { return !isLanded[c.SHA] })
	standing.Commits = append(standing.Commits, briefCommits(landed)...)
	return standing, err
}

// homeSince reads what reached the default branch since the first of some trails began.
func (b *defaultBranch) homeSince(ctx context.Context, trails []pull.Trail, quick bool) (home pull.Home, err error) {
	oldest := slices.MinFunc(trails, func(a, b pull.Trail) int { return cmp.Compare(a.StartedAt, b.StartedAt) })
	home.History, err = b.history(ctx, max(oldest.StartedAt, 1))
	if err == nil && !quick {
		home.Diffs, err = b.diffs(ctx, home.History, trails)
	}
	return home, err
}

func briefCommits(commits []pull.Commit) (own []session.Commit) {
	for _, commit := range commits {
		own = append(own, session.Commit{SHA: commit.SHA, Subject: commit.Subject, At: commit.Authored})
	}
	return own
}
