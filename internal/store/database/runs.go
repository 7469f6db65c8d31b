package database

import (
	"context"
	"maps"
	"math"
	"slices"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/analysis/spend"
	"egg-checkpoint/internal/cache"
)

// run names a run as the tables do.
type run struct {
	Session   string
	StartedAt int64
}

func runOf(s *spend.Step) run { return run{label(s.SessionID), int64(s.StartedAt)} }

// Steps is some runs, settled.
type Steps struct {
	// All has their checkpoints, newest first, among a few others that settling needed.
	All    []*spend.Step
	Ledger spend.Ledger
	// Unreadable is why a checkpoint is missing from All, if one is.
	Unreadable error
}

// RunsOf returns the runs of some rows.
func (s *Snapshot) RunsOf(ctx context.Context, rows []Row) (*Steps, error) {
	seqs := make([]int64, len(rows))
	for i := range rows {
		seqs[i] = rows[i].Written
	}
	runs, err := s.runs(ctx, s.All().Numbered(seqs))
	if err != nil {
		return nil, err
	}
	return s.steps(ctx, runs)
}

func (s *Snapshot) runs(ctx context.Context, selection Selection) ([]run, error) {
	return records[run](ctx, s.tx, "SELECT DISTINCT session_id, started_at "+selection.sql(), selection.args)
}

// withRuns names the runs for a statement that reads `unnest(@sessions::text[], @starts::bigint[])`.
func (s Selection) withRuns(runs []run) Selection {
	sessions, starts := make([]string, len(runs)), make([]int64, len(runs))
	for i, r := range runs {
		sessions[i], starts[i] = r.Session, r.StartedAt
	}
	return s.and("true", "sessions", sessions).and("true", "starts", starts)
}

const namedRuns = "unnest(@sessions::text[], @starts::bigint[]) r (session, start)"

// steps reads runs, but not the rest of their sessions, which may be long. Of that, settling needs only an earlier run that
// had not ended at a run's start, and the checkpoint that tells who delivered for each repository.
func (s *Snapshot) steps(ctx context.Context, runs []run) (*Steps, error) {
	all := s.All().withRuns(runs)
	seqs, err := column[int64](ctx, s.tx, `WITH needed AS (
			SELECT n.* FROM `+namedRuns+`, LATERAL (
				SELECT seq, session_id, repo `+all.sql()+` AND session_id = r.session AND started_at = r.start
				UNION ALL
				SELECT seq, session_id, repo FROM (SELECT * FROM egg_checkpoints
					WHERE session_id = r.session AND spent_until > r.start AND spent_until > 0 OFFSET 0) c
				WHERE `+all.where+` AND started_at < r.start) n)
		SELECT seq FROM needed
		UNION
		SELECT sender.seq FROM (SELECT DISTINCT session_id, repo FROM needed) n, LATERAL (SELECT seq FROM egg_checkpoints c
			WHERE c.session_id = n.session_id AND c.repo = n.repo AND delivered_by <> '' ORDER BY delivered_by DESC LIMIT 1) sender`, all.args)
	if err != nil || len(seqs) == 0 {
		return &Steps{}, err
	}
	rows, err := s.rows(ctx, s.All().Numbered(seqs), cache.FactsBundle, "")
	if err != nil {
		return nil, err
	}
	view, err := s.Excerpt(rows)
	if err != nil {
		return nil, err
	}
	return settle(ctx, view)
}

func settle(ctx context.Context, view *cache.View) (*Steps, error) {
	rows, err := view.All()
	if err != nil {
		return nil, err
	}
	details, err := view.Load(ctx, rows)
	if err != nil {
		return nil, err
	}
	steps := &Steps{Ledger: func(of *spend.Step, within spend.Period, visit func(*spend.Charge)) error {
		return details.Charges(of.Number, within, visit)
	}}
	for i := range rows {
		if problem := details.Problem(i); problem != nil {
			steps.Unreadable = unreadable(rows[i].ID, problem)
			continue
		}
		facts, err := details.Facts(i)
		if err != nil {
			return nil, err
		}
		steps.All = append(steps.All, &spend.Step{
			Header: &rows[i].Header, Totals: &facts.Totals, Written: rows[i].Written, Number: i,
			Role: facts.Role, Person: facts.Person, Program: facts.Program,
		})
	}
	spend.Settle(steps.All)
	return steps, nil
}

// runsChangedBy returns the runs whose spend may change when records are stored: their own, and the later ones that they overlap.
// A record that replaces another, or has a new sender, may change all of its session.
func (w *writer) runsChangedBy(ctx context.Context, changes []*record) ([]run, error) {
	changed := map[run]bool{}
	var sessions, repos, senders []string
	var starts, ends []int64
	for _, r := range changes {
		own := run{label(r.summary.SessionID), int64(r.facts.StartedAt)}
		first, last := own.StartedAt, int64(r.facts.SpentUntil(r.summary.CreatedAt))
		if r.seq != 0 {
			first, last = math.MinInt64, math.MaxInt64
		}
		changed[own] = true
		sessions, starts, ends = append(sessions, own.Session), append(starts, first), append(ends, last)
		repos, senders = append(repos, repoLabel(r.summary.Repo)), append(senders, label(r.facts.DeliveredBy))
	}
	others, err := records[run](ctx, w.tx, `SELECT DISTINCT other.*
		FROM (SELECT *, sender <> '' AND NOT EXISTS (SELECT FROM egg_checkpoints c WHERE c.session_id = n.session AND c.repo = n.repo
				AND delivered_by >= n.sender AND delivered_by <> '' OFFSET 0) AS whole
			FROM unnest($1::text[], $2::bigint[], $3::bigint[], $4::text[], $5::text[]) n (session, first, last, repo, sender) OFFSET 0) n,
		LATERAL (SELECT session_id, started_at FROM egg_checkpoints WHERE session_id = n.session
			AND started_at BETWEEN CASE WHEN whole THEN $6 ELSE first END AND CASE WHEN whole THEN $7 ELSE last END OFFSET 0) other`,
		sessions, starts, ends, repos, senders, int64(math.MinInt64), int64(math.MaxInt64))
	for _, other := range others {
		changed[other] = true
	}
	return slices.Collect(maps.Keys(changed)), err
}

// MayHaveSpent keeps at least the checkpoints with spend on a filter's branch, up to its end, and by its person.
// A response has a time and a branch of its own, and a checkpoint may take its responses and its person from a later one of its run.
func (s *Snapshot) MayHaveSpent(ctx context.Context, selection Selection, filter *checkpoint.Filter) (_ Selection, err error) {
	if filter.Person != "" {
		selection, err = s.indexed(ctx, selection, "keys && @people", "people", []Key{personKey(filter.Person), personKey("")})
	}
	if filter.Until != 0 && err == nil {
		goingOn := s.All().and("spent_from < created_at AND int8range(spent_from, created_at) @> @until::bigint", "until", int64(filter.Until))
		selection, err = s.orInRuns(ctx, selection, "created_at <= @until", "until", int64(filter.Until), goingOn)
	}
	if filter.Branch == "" || err != nil {
		return selection, err
	}
	visited, err := s.WithAnyKey(ctx, s.All(), branchKey(filter.Branch))
	if err != nil {
		return selection, err
	}
	return s.orInRuns(ctx, selection, "branch = @branch", "branch", label(filter.Branch), visited)
}

// orInRuns keeps the checkpoints that meet a condition or share a run with some others. If those are many, it keeps all.
func (s *Snapshot) orInRuns(
	ctx context.Context, selection Selection, condition, name string, value any, others Selection,
) (Selection, error) {
	count, err := s.Count(ctx, others, few+1)
	if err != nil || count > few {
		return selection, err
	}
	if count == 0 {
		return selection.and(condition, name, value), nil
	}
	runs, err := s.runs(ctx, others)
	if err != nil {
		return selection, err
	}
	all := s.All().withRuns(runs)
	seqs, err := column[int64](ctx, s.tx, "SELECT c.seq FROM "+namedRuns+
		", LATERAL (SELECT seq "+all.sql()+" AND session_id = r.session AND started_at = r.start OFFSET 0) c", all.args)
	return selection.and("("+condition+" OR seq = ANY(@"+name+"_runs))", name, value).and("true", name+"_runs", seqs), err
}
