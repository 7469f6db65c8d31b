package database

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/analysis/spend"
	"egg-checkpoint/internal/base/fault"
	"egg-checkpoint/internal/base/human"
	"egg-checkpoint/internal/store/layout"
	"egg-checkpoint/internal/store/publish"
	"egg-checkpoint/internal/store/source"
)

const repairAdvice = "Run `egg-checkpoint fsck --repair` on that store."

func unreadable(id string, cause error) error {
	return fault.WithNext(fmt.Errorf("cannot read %s: %w", id, cause), repairAdvice)
}

// audit is one run of Check.
type audit struct {
	*Store
	health   *publish.Health
	repair   bool
	outdated int
}

// Check reads every checkpoint. With repair, it derives again what is at fault or out of date. Writers go on meanwhile,
// except while the sums are made again.
func (s *Store) Check(ctx context.Context, repair bool, progress func(done, total int)) (*publish.Health, error) {
	a := &audit{Store: s, health: &publish.Health{Store: s.name}, repair: repair}
	total, err := s.Size(ctx)
	if err != nil {
		return nil, err
	}
	err = s.eachPage(ctx, "true", func(page []stored) error {
		a.health.Checkpoints += len(page)
		progress(a.health.Checkpoints, max(total, a.health.Checkpoints))
		return a.checkPage(ctx, page)
	})
	if err != nil {
		return nil, err
	}
	if a.outdated > 0 {
		a.note("the index", true, "another release indexed %s", human.Plural(a.outdated, "checkpoint"))
	}
	err = a.checkTotals(ctx)
	a.health.OK = !slices.ContainsFunc(a.health.Problems, func(p publish.Problem) bool { return !p.InIndex || !a.health.Repaired })
	return a.health, err
}

func (a *audit) note(where string, repairable bool, format string, args ...any) {
	a.health.Problems = append(a.health.Problems, publish.Problem{Where: where, Message: fmt.Sprintf(format, args...), InIndex: repairable})
}

func (a *audit) checkPage(ctx context.Context, page []stored) error {
	var seqs []int64
	var sessions []string
	for i := range page {
		row := &page[i]
		c, problem := row.parse()
		if problem != nil {
			a.note(row.ID, false, "its file is unreadable: %v", problem)
			continue
		}
		if broken := layout.Check(c, row.content); len(broken) > 0 {
			a.note(row.ID, false, "its file breaks the format: %s", strings.Join(broken, "; "))
		}
		switch {
		case !row.summarizes(c):
			a.note(row.ID, true, "its summary differs from its file")
		case row.Version != derivation:
			a.outdated++
		default:
			continue
		}
		seqs, sessions = append(seqs, row.Seq), append(sessions, label(c.SessionID))
	}
	if !a.repair || len(seqs) == 0 {
		return nil
	}
	return a.write(ctx, sessions, func(w *writer) error { return w.deriveAgain(ctx, seqs) })
}

func (s *stored) parse() (*checkpoint.Checkpoint, error) {
	return s.item().Parse()
}

func (s *stored) item() source.Item {
	return source.Item{Ref: source.Ref{ID: s.ID}, Data: s.content, Err: s.problem}
}

func summaryOf(c *checkpoint.Checkpoint) checkpoint.Summary {
	summary := c.Summarize()
	summary.Header, _ = layout.Tidy(summary.Header)
	return summary
}

func (s *stored) summarizes(c *checkpoint.Checkpoint) bool {
	summary, err := checkpoint.ParseSummary(s.Summary)
	return err == nil && (summary == summaryOf(c) || summary == c.Summarize())
}

// deriveAgain reads the checkpoints anew, since one may have been forgotten before the lock was had.
// It leaves the sums, and says so in egg_repairs, so that nobody trusts them until they are made again.
func (w *writer) deriveAgain(ctx context.Context, seqs []int64) error {
	w.sums = nil
	_, err := w.tx.Exec(ctx, `INSERT INTO egg_repairs DEFAULT VALUES`)
	if err != nil {
		return err
	}
	return w.eachStored(ctx, w.All().Numbered(seqs), func(row *stored) error {
		c, err := row.parse()
		if err != nil {
			return unreadable(row.ID, err)
		}
		r := &record{seq: row.Seq, summary: summaryOf(c), content: row.content}
		if row.summarizes(c) {
			r.summary, err = checkpoint.ParseSummary(row.Summary)
			r.storedSummary = row.Summary
		}
		if err != nil {
			return err
		}
		return w.add(ctx, r)
	})
}

const countsQuery = `SELECT repo, count(*) FROM egg_checkpoints GROUP BY repo`

func (a *audit) checkTotals(ctx context.Context) error {
	atFault := slices.ContainsFunc(a.health.Problems, func(p publish.Problem) bool { return p.InIndex })
	if !atFault {
		err := a.Read(ctx, nil, func(s *Snapshot) error {
			agree, err := s.totalsAgree(ctx)
			atFault = !agree
			return err
		})
		if err != nil {
			return err
		}
		if atFault {
			a.note("the index", true, "its counts or its sums of spend differ from the checkpoints")
		}
	}
	if !atFault || !a.repair {
		return nil
	}
	a.health.Repaired = true
	return a.transact(ctx, writing, func(tx pgx.Tx) error {
		// Every writer changes egg_counts before it commits, so none can until this is done.
		_, err := tx.Exec(ctx, unhurried+`LOCK egg_counts IN EXCLUSIVE MODE; DELETE FROM egg_sums; DELETE FROM egg_repairs;
			DELETE FROM egg_counts; INSERT INTO egg_counts `+countsQuery)
		if err != nil {
			return err
		}
		sums, err := (&Snapshot{name: a.name, tx: tx}).sumAll(ctx)
		if err != nil {
			return err
		}
		return addSums(ctx, tx, sums)
	})
}

func (s *Snapshot) totalsAgree(ctx context.Context) (agree bool, err error) {
	err = s.tx.QueryRow(ctx, unhurried+`SELECT NOT EXISTS (SELECT FROM egg_repairs) AND NOT EXISTS (
		SELECT FROM (`+countsQuery+`) counted FULL JOIN egg_counts USING (repo)
		WHERE coalesce(count, 0) <> coalesce(checkpoints, 0))`).Scan(&agree)
	if err != nil || !agree {
		return false, err
	}
	sums, err := s.sumAll(ctx)
	if err != nil {
		return false, err
	}
	kinds := []spend.Kind{spend.Timed, spend.Continued, spend.Counted, spend.Lacking, spend.Checked, spend.Labelled}
	err = s.EachCell(ctx, kinds, "", true, func(cell *spend.Cell, slots []spend.Slot) {
		if sums[*cell] == nil {
			sums[*cell] = spend.Slots{}
		}
		for _, slot := range slots {
			sums[*cell].Add(slot.Number, slot.Numbers, -1)
		}
	})
	maps.DeleteFunc(sums, func(_ spend.Cell, difference spend.Slots) bool { return len(difference) == 0 })
	if errors.Is(err, errDamagedSums) {
		return false, nil
	}
	return len(sums) == 0, err
}

// sumAll adds up every run.
func (s *Snapshot) sumAll(ctx context.Context) (spend.Sums, error) {
	sums := spend.Sums{}
	for last := (run{}); ; {
		page, err := records[run](ctx, s.tx, `SELECT DISTINCT session_id, started_at FROM egg_checkpoints
			WHERE (session_id, started_at) > ($1, $2) ORDER BY session_id, started_at LIMIT 500`, last.Session, last.StartedAt)
		if err != nil || len(page) == 0 {
			return sums, err
		}
		err = s.count(ctx, sums, page, 1)
		if err != nil {
			return nil, err
		}
		last = page[len(page)-1]
	}
}
