package postgres

import (
	"context"
	"maps"
	"math"
	"slices"

	"egg-checkpoint/internal/cost"
	"egg-checkpoint/internal/index"
	"egg-checkpoint/internal/store"
)

// run names a run as the tables do.
type run struct {
	Session   string
	StartedAt int64
}

// withRuns names the runs for a statement that reads namedRuns.
func (s selection) withRuns(runs []run) selection {
	sessions, starts := make([]string, len(runs)), make([]int64, len(runs))
	for i, r := range runs {
		sessions[i], starts[i] = r.Session, r.StartedAt
	}
	return s.with("run_sessions", sessions).with("run_starts", starts)
}

const namedRuns = "unnest(@run_sessions::text[], @run_starts::bigint[]) r (session, start)"

// neededFor returns the seqs of some runs, but not the rest of their sessions, which may be long. Of that, settling needs only
// an earlier run that had not ended at a run's start, and the checkpoint that tells who delivered for each repository.
func (v *view) neededFor(ctx context.Context, runs []run) ([]int64, error) {
	return column[int64](ctx, v.tx, `WITH needed AS (
			SELECT n.* FROM `+namedRuns+`, LATERAL (
				SELECT seq, session_id, repo FROM egg_checkpoints WHERE session_id = r.session AND started_at = r.start
				UNION ALL
				SELECT seq, session_id, repo FROM (SELECT * FROM egg_checkpoints
					WHERE session_id = r.session AND spent_until > r.start AND spent_until > 0 OFFSET 0) c
				WHERE started_at < r.start) n)
		SELECT seq FROM needed
		UNION
		SELECT sender.seq FROM (SELECT DISTINCT session_id, repo FROM needed) n, LATERAL (SELECT seq FROM egg_checkpoints c
			WHERE c.session_id = n.session_id AND c.repo = n.repo AND delivered_by <> '' ORDER BY delivered_by DESC LIMIT 1) sender`,
		within(nil).withRuns(runs).args)
}

// restOfRuns keeps the other rows that settling some records needs.
func (v *view) restOfRuns(ctx context.Context, s selection, records []*store.Record) (selection, error) {
	runs, given := map[run]bool{}, map[int64]bool{}
	for _, r := range records {
		if r.Facts != nil {
			runs[run{label(r.SessionID), int64(r.Facts.StartedAt)}] = true
		}
		if r.From == store.Loader(v) {
			given[r.Number] = true
		}
	}
	seqs, err := v.neededFor(ctx, slices.Collect(maps.Keys(runs)))
	return s.among("related", slices.DeleteFunc(seqs, func(seq int64) bool { return given[seq] })), err
}

// addUp adds the spend of some runs to sums, or with a sign of -1 takes it away.
func (v *view) addUp(ctx context.Context, sums cost.Sums, runs []run, sign int64) error {
	for some := range slices.Chunk(runs, 500) {
		seqs, err := v.neededFor(ctx, some)
		if err != nil {
			return err
		}
		if len(seqs) == 0 {
			continue
		}
		records, err := v.records(ctx, within(nil).among("needed", seqs), "", store.Want{Parts: store.SpendParts})
		if err != nil {
			return err
		}
		wanted := map[run]bool{}
		for _, r := range some {
			wanted[r] = true
		}
		settled := store.Settle(records)
		isWanted := func(step *cost.Step) bool { return wanted[run{label(step.SessionID), int64(step.StartedAt)}] }
		if err := sums.Count(settled.Steps, isWanted, settled.Charges, sign); err != nil {
			return err
		}
	}
	return nil
}

// runsChangedBy returns the runs whose spend may change when rows are stored: their own, and the later ones that they overlap.
// A row that replaces another, or has a new sender, may change all of its session.
func (w *writer) runsChangedBy(ctx context.Context, changes []*row) ([]run, error) {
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
	others, err := structs[run](ctx, w.tx, `SELECT DISTINCT other.*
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

// mayHaveSpent keeps at least the rows with spend on a query's branch, up to its end, and by its person.
// A checkpoint may take its responses and its person from a later one of its run.
func (v *view) mayHaveSpent(ctx context.Context, s selection, q *store.Query) (_ selection, err error) {
	filter, all := &q.Filter, within(q.Scope)
	if filter.Person != "" {
		s, err = v.indexed(ctx, s, "keys && @people", "people", []index.Key{personKey(filter.Person), personKey("")})
	}
	if filter.Until != 0 && err == nil {
		goingOn := all.and("spent_from < created_at AND int8range(spent_from, created_at) @> @until::bigint", "until", int64(filter.Until))
		s, err = v.orInRuns(ctx, s, "created_at <= @until", "until", int64(filter.Until), goingOn)
	}
	if filter.Branch == "" || err != nil {
		return s, err
	}
	visited, err := v.indexed(ctx, all, "keys && @visited", "visited", []index.Key{branchKey(filter.Branch)})
	if err != nil {
		return s, err
	}
	return v.orInRuns(ctx, s, "branch = @branch", "branch", label(filter.Branch), visited)
}

// orInRuns keeps the rows that meet a condition or share a run with some others. If those are many, it keeps all.
func (v *view) orInRuns(ctx context.Context, s selection, condition, name string, value any, others selection) (selection, error) {
	count, err := v.count(ctx, others, few+1)
	if err != nil || count > few {
		return s, err
	}
	if count == 0 {
		return s.and(condition, name, value), nil
	}
	seqs, err := column[int64](ctx, v.tx, `SELECT c.seq FROM (SELECT DISTINCT session_id, started_at `+others.sql()+`) r,
		LATERAL (SELECT seq FROM egg_checkpoints WHERE session_id = r.session_id AND started_at = r.started_at OFFSET 0) c`, others.args)
	return s.and("("+condition+" OR seq = ANY(@"+name+"_runs))", name, value).with(name+"_runs", seqs), err
}
