package ask

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/blame"
	"egg-checkpoint/internal/cost"
	"egg-checkpoint/internal/pull"
)

// PullRow is a pull request in a report. Its cost is that within the report's filter, and its review is of all of it.
type PullRow struct {
	pull.Request
	Cost cost.Line
	// MergeIsKnown says that it is not merged unless Merged is set.
	MergeIsKnown bool
	// Review is nil where there is no verdict. Caveat then says why, and otherwise why git had no part in the verdict, or is "".
	Review *Reviewed
	Caveat string

	// repos are the names that its checkpoints may have.
	repos []string
	work  *checkpoint.Work
}

// mostPulls bounds the pull requests of a report, and pullsAtOnce those whose diffs and sessions are in memory together.
const mostPulls, pullsAtOnce = 200, 40

func (o *Overview) addPulls(ctx context.Context, env *Env, filter checkpoint.Filter) error {
	spent, err := spendBy(ctx, env, filter, byPR, "repo")
	if err != nil {
		return err
	}
	o.Absorb(spent.Meta)
	if !slices.ContainsFunc(spent.Breakdown, func(line cost.Line) bool { return *line.PR != 0 }) {
		return nil
	}
	found, err := lookUp[*TrailList](ctx, env.Store, outsidePipelines())
	if err != nil {
		return err
	}
	pulls := attribute(ctx, env, found)
	rows := pulls.rowsOf(spent.Breakdown)
	o.Pulls, o.MorePulls = rows[:min(len(rows), mostPulls)], max(len(rows)-mostPulls, 0)
	byRepo := map[string][]*PullRow{}
	for i := range o.Pulls {
		row := &o.Pulls[i]
		byRepo[row.Repo] = append(byRepo[row.Repo], row)
	}
	for _, rows := range byRepo {
		for some := range slices.Chunk(rows, pullsAtOnce) {
			if err := o.addVerdicts(ctx, env, filter.Repo, some); err != nil {
				return err
			}
		}
	}
	return nil
}

// addVerdicts puts all of its lookups to one state of the store.
func (o *Overview) addVerdicts(ctx context.Context, env *Env, repo string, rows []*PullRow) error {
	found, err := lookUp[*ActivityList](ctx, env.Store, compound(func(ctx context.Context, store Answerer) (Answer, error) {
		r := &reviewer{env: new(*env), repo: repo}
		r.env.Store = store
		return &r.found, r.judgePulls(ctx, rows)
	}))
	if err != nil {
		return err
	} else if found.Lacking && len(rows) > 1 {
		// What was not read must cast doubt only on the pull requests that it bears on.
		half := len(rows) / 2
		return errors.Join(o.addVerdicts(ctx, env, repo, rows[:half]), o.addVerdicts(ctx, env, repo, rows[half:]))
	}
	// What git lacks of single commits is for `review` to say.
	found.Warnings = slices.DeleteFunc(found.Warnings, func(w Warning) bool { return w.Kind == Approximate })
	o.Absorb(found.Meta)
	return nil
}

// rowsOf takes spend by pull request and repository. The names of one repository, such as a fork's, share a row.
func (p *Pulls) rowsOf(lines []cost.Line) (rows []PullRow) {
	type identity struct {
		number checkpoint.Number
		repo   string
	}
	places := map[identity]int{}
	for _, line := range slices.Backward(lines) {
		if *line.PR == 0 {
			continue
		}
		name := strings.TrimSuffix(line.Repo, cost.None)
		key := identity{*line.PR, p.RepoOf(name)}
		if _, known := places[key]; !known {
			places[key], rows = len(rows), append(rows, p.rowOf(key.number, key.repo))
		}
		row := &rows[places[key]]
		row.Cost.Add(line)
		if name != "" {
			row.repos = append(row.repos, name)
		}
	}
	return rows
}

func (p *Pulls) rowOf(number checkpoint.Number, repo string) PullRow {
	requests := slices.DeleteFunc(slices.Clone(p.WithNumber(number)), func(r *pull.Request) bool { return r.Repo != repo })
	row := PullRow{Request: pull.Request{Number: number, Repo: repo}, work: pull.WorkOf(requests)}
	if len(requests) > 0 {
		row.Request = *requests[0]
	}
	if repo == "" {
		row.repos = slices.Clone(p.homeRepos)
	}
	row.MergeIsKnown = row.Merged || repo == "" && p.gap == ""
	return row
}

// pullWork is what the store lists for a row, and what git has of it.
type pullWork struct {
	*reviewer
	row     *PullRow
	filter  checkpoint.Filter
	commits *blame.Range
	gitErr  error
}

// gather reads the rows' commits from git on all cores, since that takes most of a report's time.
func (r *reviewer) gather(ctx context.Context, rows []*PullRow) (all []*pullWork, err error) {
	var reading errgroup.Group
	reading.SetLimit(runtime.GOMAXPROCS(0))
	for _, row := range rows {
		w := &pullWork{reviewer: &reviewer{env: r.env, repo: r.repo}, row: row}
		w.filter = checkpoint.Filter{PR: row.Number, Work: row.work, Home: strings.Join(row.repos, ",")}
		if row.Sessions, err = w.listWork(ctx, w.filter); err != nil {
			break
		}
		all, row.Branch, row.Review = append(all, w), cmp.Or(row.Branch, w.pushedTo), nil
		reading.Go(func() error {
			w.commits, row.Caveat, w.gitErr = w.commitsOfPull(ctx, &row.Request)
			return ctx.Err()
		})
	}
	return all, cmp.Or(reading.Wait(), err)
}

// judgePulls gives some pull requests of one repository the verdicts that `review --pr` gives.
func (r *reviewer) judgePulls(ctx context.Context, rows []*PullRow) error {
	all, err := r.gather(ctx, rows)
	if err != nil {
		return err
	}
	var changes, inGit []*namedChange
	var judged []*PullRow
	for _, w := range all {
		change, err := w.changeOfPull(ctx, w.filter, &w.row.Request, w.row.Sessions, w.commits, w.row.Caveat)
		r.found.add(&w.found)
		for _, repo := range w.repos {
			r.noteRepo(repo)
		}
		switch {
		case w.gitErr != nil:
			w.row.Caveat = "git did not give its commits: " + w.gitErr.Error()
		case errors.Is(err, ErrNotFound):
			w.row.Caveat += ", and no session edited or committed for it"
		case err != nil:
			return err
		case change.inGit != nil:
			inGit = append(inGit, &change)
			fallthrough
		default:
			changes, judged = append(changes, &change), append(judged, w.row)
		}
	}
	if len(inGit) > 0 {
		if err := r.trace(ctx, inGit...); err != nil {
			return err
		}
	}
	answers, err := r.judge(ctx, changes...)
	for i, answer := range answers {
		judged[i].Review = answer
	}
	return err
}
