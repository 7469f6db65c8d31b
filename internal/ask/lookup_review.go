package ask

import (
	"context"
	"slices"
	"strings"
	"time"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/ask/param"
	"egg-checkpoint/internal/blame"
	"egg-checkpoint/internal/index"
	"egg-checkpoint/internal/review"
	"egg-checkpoint/internal/store"
)

// ActivityLookup asks what some sessions edited, tested and committed: those that it names, and those within its Reach.
type ActivityLookup struct {
	Sessions []string
	review.Reach
	// Repos, if there are any, leaves out the checkpoints that name another repository.
	Repos []string
}

const activityRoute = "/api/v1/activity"

// Params declares the lookup.
func (l *ActivityLookup) Params() []param.Param {
	return []param.Param{
		linesParam(&l.Sessions, "sessions", "Whole ids of sessions"),
		linesParam(&l.Branches, "branches", "Also the sessions that worked on these branches"),
		linesParam(&l.Pipelines, "pipelines", "Also the sessions of these pipelines"),
		instantParam(&l.Since, "since", "The start of the period in which a branch's or a pipeline's checkpoints count"),
		instantParam(&l.Until, "until", "The end of that period"),
		linesParam(&l.Repos, "repos", "Leave out the checkpoints that name a repository other than these"),
	}
}

// linesParam declares a list of names, which may hold commas.
func linesParam(field *[]string, name, usage string) param.Param {
	return param.Param{
		Name: name, Type: param.String, Usage: usage + ", one on each line",
		Get: func() string { return strings.Join(*field, "\n") },
		Set: func(value string, _ time.Time) error {
			*field = strings.Split(value, "\n")
			return nil
		},
	}
}

func instantParam(field *checkpoint.Time, name, usage string) param.Param {
	return param.Param{
		Name: name, Type: param.String, Usage: usage + ", in RFC 3339",
		Get: func() string { return field.String() },
		Set: func(value string, _ time.Time) error {
			at, err := time.Parse(time.RFC3339, value)
			*field = checkpoint.At(at)
			return err
		},
	}
}

// ActivityList has each run of the sessions once.
type ActivityList struct {
	Sessions []review.Session `json:"sessions"`
	// Lacking says that a checkpoint of these sessions, or one that is within reach, was left out. A warning says why.
	Lacking bool `json:"lacking"`
	Meta
}

// Activity is the lookup behind Review, for a client that has the checkout.
var Activity = Declaration[*ActivityLookup, *ActivityList]{
	Description: Description{
		Name: "activity", Route: activityRoute, RouteOnly: true,
		Summary: "Look up the edits, test runs and commits of sessions, in order",
		Detail:  "The command review sets them against the commits of a checkout.",
	},
	Defaults: func() *ActivityLookup { return &ActivityLookup{} },
	Answer: func(ctx context.Context, env *Env, r *ActivityLookup) (*ActivityList, error) {
		return env.Store.Activity(ctx, *r)
	},
}

// Activity puts an ActivityLookup.
func (a Answerer) Activity(ctx context.Context, lookup ActivityLookup) (*ActivityList, error) {
	return lookUp[*ActivityList](ctx, a, &lookup)
}

// add takes the runs that the list lacks.
func (l *ActivityList) add(other *ActivityList) {
	has := map[string]bool{}
	for _, session := range l.Sessions {
		has[session.SessionID] = true
	}
	for _, session := range other.Sessions {
		if !has[session.SessionID] {
			l.Sessions = append(l.Sessions, session)
		}
	}
	l.Lacking = l.Lacking || other.Lacking
	l.Absorb(other.Meta)
}

// Fetch implements Lookup. Many sessions take several requests.
func (l *ActivityLookup) Fetch(ctx context.Context, server Server) (Answer, error) {
	// This keeps a URL under 8 KB, which is what proxies commonly allow.
	const sessionsPerRequest = 100
	all, next := &ActivityList{Sessions: []review.Session{}}, *l
	for rest, isFirst := l.Sessions, true; isFirst || len(rest) > 0; isFirst = false {
		count := min(len(rest), sessionsPerRequest)
		next.Sessions, rest = rest[:count], rest[count:]
		part, err := fetch(ctx, server, activityRoute, next.Params(), nil, func(list *ActivityList) bool { return list.Sessions != nil })
		if err != nil {
			return nil, err
		}
		all.add(part)
		next.Reach = review.Reach{}
	}
	return all, nil
}

// mostInReach bounds the checkpoints that are taken for being on a change's branches.
const mostInReach = 2000

func (l *ActivityLookup) from(ctx context.Context, r *reading) (Answer, error) {
	home := checkpoint.Filter{Home: strings.Join(l.Repos, ",")}
	inReach, err := l.inReach(ctx, r, home)
	if err != nil {
		return nil, err
	}
	list := &ActivityList{Sessions: []review.Session{}, Lacking: r.about.Outdated}
	if ids := slices.Concat(l.Sessions, store.Sessions(inReach)); len(ids) > 0 {
		err = list.read(ctx, r, store.Query{Filter: home, Sessions: ids, Want: store.Want{Parts: index.WithFacts}})
	}
	list.Meta = r.meta()
	if len(inReach) == mostInReach {
		list.Lacking = true
		list.Warn(Skipped, "the answer is incomplete: of the other sessions on this work, it has only the newest %d checkpoints", mostInReach)
	}
	return list, err
}

func (l *ActivityLookup) inReach(ctx context.Context, r *reading, filter checkpoint.Filter) ([]*store.Record, error) {
	filter.Since, filter.Until = l.Since, l.Until
	query := store.Query{Filter: filter, Want: store.Want{Parts: index.WithActivity}}
	for _, branch := range l.Branches {
		query.AnyKey = append(query.AnyKey, index.BranchKey(branch))
	}
	for _, pipeline := range l.Pipelines {
		query.AnyKey = append(query.AnyKey, index.PipelineKey(pipeline))
	}
	if len(query.AnyKey) == 0 {
		return nil, nil
	}
	cursor, err := store.Select(ctx, r.view, query)
	if err != nil {
		return nil, err
	}
	var records []*store.Record
	err = store.EachPage(ctx, cursor, func(page []*store.Record) (bool, error) {
		for _, record := range page[:min(len(page), mostInReach-len(records))] {
			isInReach, err := l.reaches(record)
			if err != nil {
				return false, err
			} else if isInReach {
				records = append(records, record.Bare())
			}
		}
		return len(records) < mostInReach, nil
	})
	return records, err
}

// reaches goes by the summary of a checkpoint that cannot be read.
func (l *ActivityLookup) reaches(record *store.Record) (bool, error) {
	isOnBranch := func(e review.Event) bool { return slices.Contains(l.Branches, e.Branch) }
	if slices.Contains(l.Pipelines, string(record.Pipeline)) {
		return true, nil
	} else if record.Problem != nil {
		return slices.Contains(l.Branches, string(record.Branch)), nil //nolint:nilerr // The problem is reported with the session.
	}
	activity, err := record.Activity()
	return slices.ContainsFunc(activity.Events, isOnBranch), err
}

// recordedRun is the checkpoints of one run, newest first. Any of them may be a stub, without a transcript.
type recordedRun []*store.Record

// read adds each run that a query has checkpoints of.
func (l *ActivityList) read(ctx context.Context, r *reading, query store.Query) error {
	records, err := store.All(ctx, r.view, query)
	if err != nil {
		return err
	}
	isUnread := func(record *store.Record) bool {
		l.Lacking = l.Lacking || record.Problem != nil
		return !r.canRead(record)
	}
	records = slices.DeleteFunc(records, isUnread)
	var runs []recordedRun
	places := map[checkpoint.RunID]int{}
	for i, id := range store.RunsOf(records) {
		if _, known := places[id]; !known {
			places[id], runs = len(runs), append(runs, nil)
		}
		runs[places[id]] = append(runs[places[id]], records[i])
	}
	told := make([]*store.Record, len(runs))
	for i, run := range runs {
		hasTranscript := func(record *store.Record) bool { return record.MessageCount+record.ToolCallCount > 0 }
		told[i] = run[max(slices.IndexFunc(run, hasTranscript), 0)]
	}
	if err := store.Load(ctx, told, store.Want{Parts: index.WithActivity}); err != nil {
		return err
	}
	for i, run := range runs {
		if isUnread(told[i]) {
			continue
		}
		session, err := run.session(told[i])
		if err != nil {
			return err
		}
		l.Sessions = append(l.Sessions, session)
	}
	return nil
}

// session takes the activity from the newest checkpoint with a transcript, and adds the commits that hooks recorded.
func (run recordedRun) session(told *store.Record) (s review.Session, err error) {
	facts := told.Facts
	s = review.Session{Session: blame.SessionOf(&told.Header), Role: facts.Role, Pipeline: told.Pipeline, Checkout: facts.Checkout}
	s.Title, s.Person = facts.Title, facts.Person
	if s.Activity, err = told.Activity(); err != nil {
		return s, err
	}
	for _, record := range slices.Backward(run) {
		if record.CommitSHA != "" && !record.IsMarker() {
			sha := strings.ToLower(string(record.CommitSHA))
			s.Events = append(s.Events, review.Event{Kind: review.Committed, At: record.CreatedAt, Branch: string(record.Branch), SHA: sha})
		}
	}
	return s, nil
}
