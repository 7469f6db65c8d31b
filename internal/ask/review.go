package ask

import (
	"context"
	"slices"
	"strings"
	"time"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/ask/param"
	"egg-checkpoint/internal/base/fault"
	"egg-checkpoint/internal/blame"
	"egg-checkpoint/internal/cost"
	"egg-checkpoint/internal/failure"
	"egg-checkpoint/internal/incident"
	"egg-checkpoint/internal/pull"
	"egg-checkpoint/internal/review"
)

// ReviewRequest is the request of Review.
type ReviewRequest struct {
	// Change is a commit, A..B or a branch. Of the Filter, only PR and Repo are set.
	Change string
	Filter checkpoint.Filter
}

// Params implements Request.
func (r *ReviewRequest) Params() []param.Param {
	change := param.Text(&r.Change, "change", "[COMMIT | A..B | BRANCH]", "A commit, A..B or a branch; the default is the branch at hand")
	change.Positional = true
	params := []param.Param{change}
	for _, p := range param.Filter(&r.Filter) {
		if p.Name == "pr" || p.Name == "repo" {
			// They are this question's own options, and no part of a filter with dates.
			p.Filter = nil
			params = append(params, p)
		}
	}
	return params
}

// Reviewed is the answer of Review.
type Reviewed struct {
	// Change names what was reviewed.
	Change string `json:"change"`
	review.Review
	SessionIDs []string     `json:"session_ids"`
	People     []string     `json:"people"`
	Cost       cost.Dollars `json:"cost_usd"`
	cost.Caveats
	Meta
}

// Review judges what stands behind a change.
var Review = Declaration[*ReviewRequest, *Reviewed]{
	Description: Description{
		Name: "review", Route: "/api/v1/review", Paged: []string{"findings", "commits", "sessions"},
		Summary: "Check whether a change was tested after its last edit",
	},
	Defaults: func() *ReviewRequest { return &ReviewRequest{} },
	Answer: func(ctx context.Context, env *Env, r *ReviewRequest) (*Reviewed, error) {
		if r.Change != "" && r.Filter.PR != 0 {
			return nil, fault.Usagef("give either a change or a pull request's number, not both")
		}
		if r.Filter.PR != 0 {
			return reviewPullRequest(ctx, env, r.Filter)
		}
		return reviewNamed(ctx, env, strings.TrimSpace(r.Change), r.Filter.Repo)
	},
}

// reviewer gathers the sessions of one review, and what the lookups had to say.
type reviewer struct {
	env *Env
	// repo is the one that the asker named, and repos are those of the change's sessions.
	repo  string
	repos []string
	found ActivityList
	// reached is what has been looked up besides the change's own sessions.
	reached review.Reach
	// pushedTo is the branch of the newest commit that a listed pipeline made.
	pushedTo string
}

// namedChange is a change with the words for it.
type namedChange struct {
	review.Change
	name string
	// inGit is nil where only the store tells of its commits.
	inGit *blame.Range
	// isPullRequest says that its cost is that of the pull request, which the caller adds.
	isPullRequest bool
}

// lookUp adds some sessions, and those within a reach.
func (r *reviewer) lookUp(ctx context.Context, sessions []string, reach review.Reach) error {
	isKnown := func(known []string) func(string) bool {
		return func(name string) bool { return slices.Contains(known, name) }
	}
	reach.Branches = slices.DeleteFunc(reach.Branches, isKnown(r.reached.Branches))
	reach.Pipelines = slices.DeleteFunc(reach.Pipelines, isKnown(r.reached.Pipelines))
	if len(sessions)+len(reach.Branches)+len(reach.Pipelines) == 0 {
		return nil
	}
	r.reached.Branches, r.reached.Pipelines = append(r.reached.Branches, reach.Branches...), append(r.reached.Pipelines, reach.Pipelines...)
	found, err := r.env.Store.Activity(ctx, ActivityLookup{Sessions: sessions, Reach: reach, Repos: r.repos})
	if err == nil {
		r.found.add(found)
	}
	return err
}

func (r *reviewer) noteRepo(repo string) {
	if repo != "" && !slices.Contains(r.repos, repo) {
		r.repos = append(r.repos, repo)
	}
}

func (r *reviewer) timeline() *review.Timeline { return review.NewTimeline(r.found.Sessions) }

// reachOf takes in the reach of each change.
func (r *reviewer) reachOf(changes []*namedChange) (all review.Reach) {
	timeline := r.timeline()
	for _, change := range changes {
		all.Add(timeline.ReachOf(change.Change))
	}
	return all
}

// judge takes changes whose own sessions have been looked up, and sets them all on one timeline.
func (r *reviewer) judge(ctx context.Context, changes ...*namedChange) (answers []*Reviewed, err error) {
	if err := r.lookUp(ctx, nil, r.reachOf(changes)); err != nil {
		return nil, err
	}
	timeline := r.timeline()
	for _, change := range changes {
		answer := &Reviewed{Change: change.name, Review: timeline.Judge(change.Change), Meta: r.found.Meta}
		if r.found.Lacking {
			answer.Doubt("Some checkpoints of this work were not read, and may hold other edits or runs.")
		}
		answer.addPeople()
		answers = append(answers, answer)
	}
	return answers, nil
}

// answer adds to a change's verdict its cost, and who met its failures before.
func (r *reviewer) answer(ctx context.Context, change namedChange) (*Reviewed, error) {
	answers, err := r.judge(ctx, &change)
	if err != nil {
		return nil, err
	}
	answer := answers[0]
	if r.env.Machine != nil && r.env.Machine.HasUndelivered() {
		answer.Warn(Note, "some sessions wait in the spool and were not read: run `egg-checkpoint capture flush`")
	}
	if answer.EditedSince && change.DefaultBranch != "" {
		answer.Warn(Note, "a session went on to edit code after the last commit, and those edits are not reviewed")
	}
	if err := r.addMetBefore(ctx, answer); err != nil || len(answer.SessionIDs) == 0 || change.isPullRequest {
		return answer, err
	}
	spentOn := pull.Change{Sessions: answer.SessionIDs, Branch: change.Branch}
	for i := range change.Commits {
		spentOn.Commits = append(spentOn.Commits, change.Commits[i].InGit())
	}
	spent, err := CostOfChange(ctx, r.env, spentOn)
	if err == nil {
		answer.setCost(spent)
	}
	return answer, err
}

func (a *Reviewed) addPeople() {
	a.SessionIDs, a.People = []string{}, []string{}
	listed := map[string]bool{"": true}
	for _, session := range a.Sessions {
		a.SessionIDs = append(a.SessionIDs, session.SessionID)
		if person := checkpoint.PersonID(session.Person); !listed[person] {
			a.People, listed[person] = append(a.People, string(session.Person)), true
		}
	}
}

// setCost leaves out why a total is approximate, which is for `cost` to say.
func (a *Reviewed) setCost(spent *Priced) {
	a.Cost, a.LowerBound, a.Unpriced = spent.Total, spent.LowerBound, spent.Unpriced
	spent.Warnings = slices.DeleteFunc(spent.Warnings, func(w Warning) bool { return w.Kind == Approximate && spent.LowerBound })
	a.Absorb(spent.Meta)
}

// addMetBefore looks for the failures in the month before the change began. An older one has long been mended, or is known to all.
func (r *reviewer) addMetBefore(ctx context.Context, answer *Reviewed) error {
	const month, mostLookedFor = 30 * 24 * time.Hour, 10
	since := answer.Began - checkpoint.Time(month.Microseconds())
	before := checkpoint.Filter{Since: since, Until: answer.Began, Home: strings.Join(r.repos, ",")}
	for i := range answer.Findings {
		finding := &answer.Findings[i]
		if finding.Kind != review.Failed {
			continue
		} else if i == mostLookedFor {
			answer.Warn(Note, "only the first %d failures were looked for in other sessions", mostLookedFor)
			break
		}
		symptoms := identifying(failure.Symptoms(finding.Excerpt))
		if len(symptoms) == 0 {
			continue
		}
		met, err := r.env.Store.Errors(ctx, ErrorsLookup{Filter: before, Search: incident.Search{Like: incident.PatternOf(symptoms)}})
		if err != nil {
			return err
		}
		answer.Absorb(met.Meta)
		for _, group := range met.Groups {
			for _, id := range group.SessionIDs {
				if !slices.Contains(answer.SessionIDs, id) && !slices.Contains(finding.MetBefore, id) {
					finding.MetBefore = append(finding.MetBefore, id)
				}
			}
		}
	}
	return nil
}

// identifying returns the symptoms that make two failures the same: the tests that failed, or else the errors.
func identifying(symptoms []failure.Symptom) []failure.Symptom {
	only := func(sort failure.SymptomSort) []failure.Symptom {
		return slices.DeleteFunc(slices.Clone(symptoms), func(s failure.Symptom) bool { return s.Sort != sort })
	}
	if tests := only(failure.TestName); len(tests) > 0 {
		return tests
	}
	return only(failure.Message)
}
