package ask

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/cost"
	"egg-checkpoint/internal/pull"
	"egg-checkpoint/internal/summary"
	"egg-checkpoint/internal/text"
)

// Pulls says which pull request each part of each session was for.
type Pulls struct {
	*pull.Attribution
	Meta
	// gap says what git did not tell, or is "".
	gap string
	// hasCheckout says that a number means the pull request of the asker's repository.
	hasCheckout bool
	// homeRepos are the names of that repository.
	homeRepos []string
}

// PullRequests lists those that the transcripts and the default branch know of.
func PullRequests(ctx context.Context, env *Env) (*Pulls, error) {
	found, err := lookUp[*TrailList](ctx, env.Store, outsidePipelines())
	if err != nil {
		return nil, err
	}
	pulls := attribute(ctx, env, found)
	pulls.warnOfGap(&pulls.Meta)
	return pulls, ctx.Err()
}

func outsidePipelines() *TrailsLookup {
	return &TrailsLookup{Selection{Filter: checkpoint.Filter{Agent: checkpoint.UnknownAgent}}}
}

// workOf returns the work for a filter's pull request, for a command that reads a view by itself.
func workOf(ctx context.Context, r *reading, env *Env, filter *checkpoint.Filter, doubts *Meta) (*checkpoint.Work, error) {
	found, err := lookUp[*TrailList](ctx, r.answer, outsidePipelines())
	if err != nil || len(found.Trails) == 0 {
		return nil, err
	}
	pulls := attribute(ctx, env, found)
	pulls.warnOfGap(doubts)
	requests := pulls.meantBy(filter)
	filter.Repo = capturedAs(filter.Repo, requests)
	return pull.WorkOf(requests), nil
}

// attribute sets trails against the asker's checkout, as far as there is one and git reads it.
func attribute(ctx context.Context, env *Env, found *TrailList) *Pulls {
	pulls, home := &Pulls{Meta: found.Meta}, pull.Home{}
	if _, pulls.hasCheckout = checkoutOf(env); pulls.hasCheckout {
		home.Repos = env.Machine.Repos(ctx)
		pulls.homeRepos = home.Repos
	}
	branch, err := openDefaultBranch(ctx, env)
	if err == nil {
		home.History, err = branch.history(ctx, 0)
	}
	switch {
	case err != nil:
		pulls.gap = fmt.Sprintf("the default branch was not read: %v", err)
	case home.History.Shallow:
		pulls.gap = "this clone is shallow (`git fetch --unshallow` gets the rest)"
	case home.History.Cut:
		pulls.gap = fmt.Sprintf("only the newest %s commits of %s were read", text.Count(pull.MostCommits), home.History.Branch)
	}
	if err == nil {
		if home.Diffs, err = branch.diffs(ctx, home.History, found.Trails); err != nil {
			pulls.gap = cmp.Or(pulls.gap, fmt.Sprintf("the lines of some commits were not read: %v", err))
		}
	}
	pulls.Attribution = pull.Attribute(found.Trails, home)
	return pulls
}

func (p *Pulls) warnOfGap(meta *Meta) {
	if p.gap != "" {
		meta.Warn(Approximate, "the answer may lack merges, pull requests that no agent opened, and work that a person committed, since %s", p.gap)
	}
}

// WithPulls returns an answerer for which a pull request's number means all of its work, in every lookup.
func WithPulls(store Answerer, env *Env) Answerer {
	return func(ctx context.Context, lookup Lookup) (Answer, error) {
		inner, hasFilter := lookup.(filteredLookup)
		if !hasFilter || inner.Filtering().Work != nil {
			return store(ctx, lookup)
		}
		spend, _ := lookup.(*SpendLookup)
		isGrouped := spend != nil && spend.Spans == nil && (slices.Contains(spend.By, byPR) || slices.Contains(spend.By, byMerge))
		if inner.Filtering().PR == 0 && !isGrouped {
			return store(ctx, lookup)
		}
		resolving := &pullLookup{inner: inner, spend: spend, isGrouped: isGrouped, env: env}
		resolving.compound = resolving.answer
		return store(ctx, resolving)
	}
}

const byPR, byMerge = "pr", "merge"

type filteredLookup interface {
	Lookup
	Filtered
}

// pullLookup looks up the trails, and then a lookup that needs them.
type pullLookup struct {
	compound
	inner filteredLookup
	// spend is the same lookup, if it is one of those. isGrouped says that it groups by pull request or by merge.
	spend     *SpendLookup
	isGrouped bool
	env       *Env
}

// Filtering implements Filtered.
func (l *pullLookup) Filtering() *checkpoint.Filter { return l.inner.Filtering() }

func (l *pullLookup) answer(ctx context.Context, store Answerer) (Answer, error) {
	filter := l.Filtering()
	found, err := lookUp[*TrailList](ctx, store, l.trailsLookup())
	if err != nil {
		return nil, err
	}
	if l.spend != nil {
		found.Trails = l.spend.Waiting.addTrails(found.Trails)
		// Another way to the store may be tried with the same lookup.
		defer func() { l.spend.Spans = nil }()
	}
	if !l.byMerge() {
		found.Trails = slices.DeleteFunc(found.Trails, func(trail pull.Trail) bool { return trail.InPipeline })
	}
	if len(found.Trails) == 0 && !l.isGrouped {
		return store(ctx, l.inner)
	}
	pulls := attribute(ctx, l.env, found)
	requests := pulls.meantBy(filter)
	hasOwnSessions := slices.ContainsFunc(found.Trails, func(trail pull.Trail) bool { return !trail.InPipeline })
	if filter.PR != 0 && hasOwnSessions {
		filter.Work = pull.WorkOf(requests)
		defer func(repo string) { filter.Work, filter.Repo = nil, repo }(filter.Repo)
		filter.Repo = capturedAs(filter.Repo, requests)
	}
	if l.spend != nil && filter.Work != nil {
		l.spend.Spans = pulls.SpansOf(requests)
	} else if l.spend != nil {
		l.spend.Spans = pulls.Spans()
	}
	answer, err := store(ctx, l.inner)
	if err != nil {
		return nil, err
	}
	answer.About().Absorb(found.Meta)
	if len(found.Trails) > 0 {
		l.explain(answer, pulls, requests)
	}
	l.label(answer, pulls)
	return answer, nil
}

func (l *pullLookup) byMerge() bool { return l.spend != nil && slices.Contains(l.spend.By, byMerge) }

// trailsLookup leaves pipelines out where it can, since their checkpoints keep their numbers.
// The filter's other options do not apply: the session that opened a pull request may be outside them.
func (l *pullLookup) trailsLookup() *TrailsLookup {
	if l.byMerge() {
		return &TrailsLookup{}
	}
	return outsidePipelines()
}

// meantBy returns the pull requests with a filter's number. In a checkout, that is its own, since every repository has a number 1.
func (p *Pulls) meantBy(filter *checkpoint.Filter) []*pull.Request {
	requests := p.WithNumber(filter.PR)
	if filter.Repo == "" && (!p.hasCheckout || !p.AnyAtHome || filter.Session != "") {
		return requests
	}
	return slices.DeleteFunc(slices.Clone(requests), func(r *pull.Request) bool {
		return r.Repo != p.RepoOf(filter.Repo) && !isOpenedIn(r, filter.Repo)
	})
}

func isOpenedIn(r *pull.Request, repo string) bool {
	return repo != "" && strings.EqualFold(r.OpenedIn, repo)
}

// capturedAs turns the repository in a pull request's address into the one that its checkpoints name, as a fork's do.
func capturedAs(repo string, requests []*pull.Request) string {
	if len(requests) == 1 && isOpenedIn(requests[0], repo) {
		return cmp.Or(requests[0].OpenedFrom, repo)
	}
	return repo
}

// explain says what the answer may lack.
func (l *pullLookup) explain(answer Answer, pulls *Pulls, requests []*pull.Request) {
	meta, filter := answer.About(), l.Filtering()
	warnings := len(meta.Warnings)
	pulls.warnOfGap(meta)
	isElsewhere := func(r *pull.Request) bool { return r.Repo != "" }
	goesElsewhere := slices.ContainsFunc(requests, isElsewhere) ||
		pulls.RepoOf(filter.Repo) != "" || filter.PR == 0 && filter.Repo == "" && pulls.AnyElsewhere
	if pulls.gap == "" && goesElsewhere {
		meta.Warn(Approximate, "for other repositories than this checkout's, only the pull requests that agents opened are known, and no merges")
	}
	for _, r := range requests {
		if r.Branch == "" && r.MergeSHA != "" && filter.Work != nil && pulls.gap == "" {
			meta.Warn(Approximate, "nothing names the branch of #%d, so the answer may lack sessions that wrote none of its lines", r.Number)
		}
		if shared := r.Shared(); shared > 0 && l.spend != nil {
			meta.Warn(Approximate, "the total leaves out work of %s that is in the commits of #%d, but counts for the branch that it was done on",
				text.Plural(shared, "session"), r.Number)
		}
	}
	hasSessions := func(r *pull.Request) bool { return len(r.Sessions) > 0 }
	switch {
	case filter.PR == 0 || pulls.gap != "" || !isEmpty(answer):
	case len(requests) == 0:
		meta.Warn(Approximate, "no session opened #%d, and no commit of the default branch names it; fetch, or use --branch", filter.PR)
	case !slices.ContainsFunc(requests, hasSessions):
		meta.Warn(Approximate, "no session was found behind #%d; capture its sessions, or use --branch", filter.PR)
	}
	// One pull request's total may then be too low. Grouped, only the rows may be.
	if spending, isSpend := answer.(*Spending); isSpend && filter.PR != 0 && len(meta.Warnings) > warnings {
		spending.MayLack = true
	}
	switch others := len(pulls.WithNumber(filter.PR)) - len(requests); {
	case others > 0 && filter.Repo == "":
		meta.Warn(Note, "another repository has a #%d too, which --repo OWNER/NAME selects", filter.PR)
	case len(requests) > 1:
		meta.Warn(Note, "%d repositories have a #%d; --repo OWNER/NAME selects one", len(requests), filter.PR)
	}
	for _, r := range requests {
		for _, other := range r.Namesakes {
			meta.Warn(Note, "%s has a #%d too, which is left out; --branch %s has its work", other.Repo, r.Number, cmp.Or(other.Branch, "NAME"))
		}
	}
}

func isEmpty(answer Answer) bool {
	switch answer := answer.(type) {
	case *Spending:
		return answer.Matched == 0
	case *CheckpointList:
		return len(answer.Rows) == 0
	}
	return false
}

// label gives the answer's rows their number, and its groups their titles.
func (l *pullLookup) label(answer Answer, pulls *Pulls) {
	switch answer := answer.(type) {
	case *CheckpointList:
		for i := range answer.Rows {
			setPull(&answer.Rows[i], l.Filtering().PR, pulls.Attribution)
		}
	case *Spending:
		anyMixed := false
		for i := 0; i < len(answer.Groups) && slices.Contains(answer.By, byPR); i++ {
			title, isMixed := pulls.titleOf(&answer.Groups[i], answer.By)
			answer.Groups[i].Title, anyMixed = cmp.Or(answer.Groups[i].Title, title), anyMixed || isMixed
		}
		if anyMixed {
			answer.Warn(Note, "some rows add up pull requests of several repositories; --by repo,pr tells them apart")
		}
	}
}

// titleOf is "" where a group's number is that of pull requests in several repositories, which isMixed then says.
func (p *Pulls) titleOf(group *cost.Group, by []string) (title string, isMixed bool) {
	number, _ := strconv.ParseInt(group.Keys[slices.Index(by, byPR)], 10, 64)
	repos := map[string]bool{}
	for _, repo := range group.Repos {
		repos[p.RepoOf(repo)] = true
	}
	for _, request := range p.WithNumber(checkpoint.Number(number)) {
		if len(repos) == 1 && repos[request.Repo] {
			title = request.Title
		}
	}
	return title, number != 0 && len(repos) > 1
}

// CostOfChange adds up what a change's sessions spent on it.
func CostOfChange(ctx context.Context, env *Env, change pull.Change) (*Priced, error) {
	prices, err := env.Prices()
	if err != nil {
		return nil, err
	}
	work := &checkpoint.Work{}
	for _, session := range change.Sessions {
		work.Add(session, cost.Always.First, cost.Always.Last)
	}
	selection := Selection{Filter: checkpoint.Filter{Work: work}}
	spending, err := lookUp[*Spending](ctx, env.Store, compound(func(ctx context.Context, store Answerer) (Answer, error) {
		found, err := lookUp[*TrailList](ctx, store, &TrailsLookup{selection})
		if err != nil {
			return nil, err
		}
		return store(ctx, &SpendLookup{Selection: selection, Spans: change.Spans(found.Trails)})
	}))
	if err != nil {
		return nil, err
	}
	report := spending.Price(&selection.Filter, prices)
	return &Priced{*report, spending.Meta}, nil
}

// numberRows gives a list's rows their pull requests, as far as their own trails and the messages of recent commits tell.
// That is all that a list has time for.
func numberRows(ctx context.Context, env *Env, list *CheckpointList) {
	trails := list.Trails
	list.Trails = nil
	if len(trails) == 0 {
		return
	}
	oldest := slices.MinFunc(trails, func(a, b pull.Trail) int { return cmp.Compare(a.StartedAt, b.StartedAt) })
	attribution := pull.Attribute(trails, recentHome(ctx, env, oldest.StartedAt))
	for i := range list.Rows {
		if row := &list.Rows[i]; !row.InPipeline() {
			setPull(row, cmp.Or(attribution.NumberAt(row.SessionID, row.CreatedAt), row.PR), attribution)
		}
	}
}

func setPull(row *summary.Row, number checkpoint.Number, known *pull.Attribution) {
	row.PR = number
	for _, request := range known.WithNumber(number) {
		if request.Repo == known.RepoOf(string(row.Repo)) {
			row.PRTitle = request.Title
		}
	}
}
