package ask

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/base/fault"
	"egg-checkpoint/internal/blame"
	"egg-checkpoint/internal/pull"
	"egg-checkpoint/internal/review"
)

// reviewNamed asks git for the commits that a name stands for, and else the store.
func reviewNamed(ctx context.Context, env *Env, name, repo string) (*Reviewed, error) {
	inStore := &reviewer{env: env, repo: repo}
	checkout, inCheckout := checkoutOf(env)
	if !inCheckout {
		return inStore.reviewRecorded(ctx, name, noCheckout)
	}
	commits, err := readRange(ctx, checkout, name)
	switch {
	case errors.Is(err, blame.ErrNoCommit) && strings.Contains(name, ".."):
		return nil, fault.WithNext(fmt.Errorf("cannot read %.80q: %w", name, err), "Fetch both of its ends, with their history.")
	case errors.Is(err, blame.ErrNoCommit):
		return inStore.reviewRecorded(ctx, name, "this checkout does not have it")
	case err != nil:
		return nil, err
	}
	name = cmp.Or(name, commits.Branch, "HEAD")
	if len(commits.Commits) > 0 {
		return reviewRange(ctx, env, repo, changeInGit(name, commits))
	} else if commits.Default != "" && commits.Branch != commits.Default && commits.Branch != "" {
		return inStore.reviewRecorded(ctx, commits.Branch, "the branch has no commit that "+commits.Default+" lacks")
	}
	return nil, fault.WithNext(fmt.Errorf("%.80s has no commits to review", name),
		"Name a commit such as HEAD, a range such as HEAD~3..HEAD, another branch, or a pull request with --pr.")
}

func readRange(ctx context.Context, checkout blame.Checkout, name string) (*blame.Range, error) {
	return checkout.Range(ctx, name, func() (string, []string, error) {
		tips, err := pull.ReadTips(ctx, checkout)
		return tips.Branch, tips.SHAs, err
	})
}

const noCheckout = "there is no checkout"

func changeInGit(name string, commits *blame.Range) namedChange {
	change := namedChange{Change: review.Change{Branch: commits.Branch, DefaultBranch: commits.Default}, name: name, inGit: commits}
	if !commits.MergedAt.IsZero() {
		change.MergedAt = checkpoint.At(commits.MergedAt)
	}
	return change
}

// reviewRange puts all of its lookups to one state of the store.
func reviewRange(ctx context.Context, env *Env, repo string, change namedChange) (*Reviewed, error) {
	return lookUp[*Reviewed](ctx, env.Store, compound(func(ctx context.Context, store Answerer) (Answer, error) {
		r, traced := &reviewer{env: new(*env), repo: repo}, change
		r.env.Store = store
		if err := r.trace(ctx, &traced); err != nil {
			return nil, err
		}
		return r.answer(ctx, traced)
	}))
}

// trace finds the sessions behind some changes' commits in git, with one lookup for them all.
func (r *reviewer) trace(ctx context.Context, changes ...*namedChange) error {
	keys := map[*blame.Commit]blame.Hashes{}
	var all blame.Hashes
	for _, change := range changes {
		for _, commit := range change.inGit.Commits {
			keys[commit] = blame.KeysOfCommit(commit)
			all = append(all, keys[commit]...)
		}
	}
	slices.Sort(all)
	found, err := r.env.Store.Writers(ctx, WritersLookup{Keys: slices.Compact(all)})
	if err != nil {
		return err
	}
	r.found.Absorb(found.Meta)
	writers, _ := ownWriters(ctx, r.env, found.Writers, r.repo)
	work, behind := blame.IndexWork(writers), map[string]bool{}
	var sessions []string
	for _, change := range changes {
		sessions = append(sessions, change.Sessions...)
		for _, diff := range change.inGit.Commits {
			commit := review.Trace(diff, change.inGit.Files[diff.SHA], work.Under(keys[diff]))
			change.Commits = append(change.Commits, commit)
			for _, id := range commit.Sessions() {
				behind[id] = true
			}
			r.warnOfLacks(diff)
		}
	}
	for _, writer := range writers {
		if behind[writer.SessionID] {
			sessions = append(sessions, writer.SessionID)
			r.noteRepo(string(writer.Repo))
		}
	}
	if len(r.repos) == 0 {
		r.noteRepo(cmp.Or(r.repo, r.env.Machine.Repo(ctx)))
	}
	if len(sessions) == 0 {
		r.found.Notes = []string{whyNoneBehind(&found.Meta)}
	}
	slices.Sort(sessions)
	return r.lookUp(ctx, slices.Compact(sessions), r.reachOf(changes))
}

func whyNoneBehind(meta *Meta) string {
	if meta.NoStore {
		return meta.WhyEmpty(&checkpoint.Filter{}, "")
	}
	return fmt.Sprintf("No session in %s is known to be behind this. `egg-checkpoint capture` adds new ones.", meta.Store)
}

func (r *reviewer) warnOfLacks(commit *blame.Commit) {
	if commit.Cut {
		r.found.Warn(Approximate, "other sessions may have written part of %.7s: %s", commit.SHA, cutCommit)
	}
	if commit.Shallow {
		r.found.Warn(Approximate, "this clone is shallow, so git cannot tell what %.7s changed; `git fetch --unshallow` gets its parent",
			commit.SHA)
	}
}

// reviewRecorded takes a name for a commit that a session made, or else for a branch. why says why git cannot tell.
func (r *reviewer) reviewRecorded(ctx context.Context, name, why string) (*Reviewed, error) {
	change, err := r.findRecorded(ctx, name, why)
	if err != nil {
		return nil, err
	}
	return r.answer(ctx, change)
}

func (r *reviewer) findRecorded(ctx context.Context, name, why string) (namedChange, error) {
	filter := checkpoint.Filter{Branch: name}
	if name == "" && r.env.Machine != nil {
		filter = r.env.Machine.CurrentWork(ctx)
	}
	if filter == (checkpoint.Filter{}) || strings.Contains(name, "..") {
		return namedChange{}, fault.Usagef("%s, so name a branch, a commit's SHA or a pull request", why)
	}
	if sha := strings.ToLower(name); couldBeSHA().MatchString(sha) {
		if change, err := r.findMade(ctx, sha, why); err != nil || len(change.Commits) > 0 {
			return change, err
		}
	}
	filter.Repo = r.repo
	listed, err := r.listWork(ctx, filter)
	if err != nil {
		return namedChange{}, err
	}
	if err := r.addCommittersTo(ctx, filter.Branch); err != nil {
		return namedChange{}, err
	}
	change, err := r.findWork(ctx, filter, listed, why)
	if number, _ := strconv.Atoi(strings.TrimPrefix(name, "#")); number > 0 && errors.Is(err, ErrNotFound) {
		err = fault.WithNext(err, "For a pull request, run `egg-checkpoint review --pr %d`.", number)
	}
	return change, err
}

// addCommittersTo adds the sessions for which git printed a branch at a commit, whichever branch their program recorded.
func (r *reviewer) addCommittersTo(ctx context.Context, branch string) error {
	if branch == "" {
		return nil
	}
	r.noteRepo(r.repo)
	if len(r.repos) == 0 && r.env.Machine != nil {
		r.noteRepo(r.env.Machine.Repo(ctx))
	}
	return r.lookUp(ctx, nil, review.Reach{Branches: []string{branch}})
}

// findMade finds a commit by the SHA that git told its session, or a hook.
func (r *reviewer) findMade(ctx context.Context, sha, why string) (change namedChange, err error) {
	found, err := r.env.Store.Writers(ctx, WritersLookup{Keys: blame.KeysOfCommit(&blame.Commit{SHA: sha})})
	if err != nil {
		return change, err
	}
	var sessions []string
	for _, writer := range found.Writers {
		if r.repo == "" || strings.EqualFold(r.repo, string(writer.Repo)) {
			sessions = append(sessions, writer.SessionID)
			r.noteRepo(string(writer.Repo))
		}
	}
	if err := r.lookUp(ctx, sessions, review.Reach{}); err != nil {
		return change, err
	}
	change.name = sha
	change.Commits = r.timeline().Recorded(func(_ *review.Session, e *review.Event) bool {
		return e.SHA != "" && (strings.HasPrefix(e.SHA, sha) || strings.HasPrefix(sha, e.SHA))
	})
	if len(change.Commits) > 0 {
		r.warnOfStoreAlone(why)
	}
	return change, nil
}

// listWork returns the sessions of the checkpoints that a filter selects.
func (r *reviewer) listWork(ctx context.Context, filter checkpoint.Filter) (sessions []string, err error) {
	listed, err := r.env.Store.List(ctx, ListLookup{Selection: Selection{Filter: filter, Limit: mostInReach}})
	if err != nil {
		return nil, err
	}
	r.found.Absorb(listed.Meta)
	if listed.More {
		r.found.Lacking = true
		r.found.Warn(Skipped, "the answer is incomplete: it has only the newest %d checkpoints of this work", mostInReach)
	}
	for _, row := range listed.Rows {
		sessions = append(sessions, row.SessionID)
		r.noteRepo(string(row.Repo))
		if row.Pipeline != "" && row.CommitSHA != "" {
			r.pushedTo = cmp.Or(r.pushedTo, string(row.Branch))
		}
	}
	slices.Sort(sessions)
	return slices.Compact(sessions), nil
}

// findWork takes the edits and commits of the sessions that a filter selected.
func (r *reviewer) findWork(ctx context.Context, filter checkpoint.Filter, sessions []string, why string) (namedChange, error) {
	change := namedChange{Change: review.Change{Branch: filter.Branch}, name: nameOfWork(&filter)}
	if err := r.lookUp(ctx, sessions, review.Reach{}); err != nil {
		return change, err
	}
	change.Commits = r.timeline().Recorded(func(s *review.Session, e *review.Event) bool {
		return filter.Branch == "" || e.Branch == filter.Branch || s.Pipeline != "" && e.Branch == ""
	})
	if len(change.Commits) == 0 {
		err := fmt.Errorf("%w %.80q: %s, and no session in %s edited or committed for it", ErrNotFound, change.name, why, r.found.Store)
		return change, fault.WithNext(err, "Check the name, fetch its commits, or run `egg-checkpoint capture`.")
	}
	r.warnOfStoreAlone(why)
	return change, nil
}

func nameOfWork(filter *checkpoint.Filter) string {
	if filter.PR != 0 {
		return "#" + filter.PR.String()
	}
	return cmp.Or(filter.Branch, filter.Pipeline, "issue "+filter.Issue.String())
}

func (r *reviewer) warnOfStoreAlone(why string) {
	r.found.Warn(Approximate,
		"%s, so this comes from the store alone: it lacks people's own commits, and may count edits that were not kept", why)
}
