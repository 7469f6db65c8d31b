package postgres

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/base/fault"
	"egg-checkpoint/internal/cost"
	"egg-checkpoint/internal/store"
	"egg-checkpoint/internal/store/layout"
	"egg-checkpoint/internal/text"
)

const repairAdvice = "Run `egg-checkpoint fsck --repair` on that store."

func unreadable(id string, cause error) error {
	return fault.WithNext(fmt.Errorf("cannot read %s: %w", id, cause), repairAdvice)
}

// audit is one run of Check.
type audit struct {
	*Store
	health   *store.Health
	repair   bool
	outdated int
}

// Check reads every checkpoint. With repair, it derives again what is at fault or out of date. Writers go on meanwhile,
// except while the sums are made again.
func (s *Store) Check(ctx context.Context, repair bool, progress func(done, total int)) (*store.Health, error) {
	a := &audit{Store: s, health: &store.Health{Store: s.name}, repair: repair}
	total, err := store.Size(ctx, s)
	if err != nil {
		return nil, err
	}
	err = s.eachPage(ctx, func(page []*stored) error {
		a.health.Checkpoints += len(page)
		progress(a.health.Checkpoints, max(total, a.health.Checkpoints))
		return a.checkPage(ctx, page)
	})
	if err != nil {
		return nil, err
	}
	if a.outdated > 0 {
		a.note("the index", true, "another release indexed %s", text.Plural(a.outdated, "checkpoint"))
	}
	err = a.checkTotals(ctx)
	a.health.OK = !slices.ContainsFunc(a.health.Problems, func(p store.Problem) bool { return !p.InIndex || !a.health.Repaired })
	return a.health, err
}

func (a *audit) note(where string, repairable bool, format string, args ...any) {
	a.health.Problems = append(a.health.Problems, store.Problem{Where: where, Message: fmt.Sprintf(format, args...), InIndex: repairable})
}

func (a *audit) checkPage(ctx context.Context, page []*stored) error {
	var seqs []int64
	var sessions []string
	for i := range page {
		row := page[i]
		c, problem := row.parse()
		if problem != nil {
			a.note(row.ID, false, "its file is unreadable: %v", problem)
			continue
		}
		if broken := layout.Check(c, row.Content); len(broken) > 0 {
			a.note(row.ID, false, "its file breaks the format: %s", strings.Join(broken, "; "))
		}
		switch {
		case !row.summarizes(c):
			a.note(row.ID, true, "its summary differs from its file")
		case row.version != derivation:
			a.outdated++
		default:
			continue
		}
		seqs, sessions = append(seqs, row.seq), append(sessions, c.SessionID)
	}
	if !a.repair || len(seqs) == 0 {
		return nil
	}
	return a.write(ctx, sessions, func(w *writer) error { return w.deriveAgain(ctx, seqs) })
}

func (s *stored) parse() (*checkpoint.Checkpoint, error) {
	if s.Problem != nil {
		return nil, s.Problem
	}
	return checkpoint.ParseAs(s.ID, s.Content)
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
	for after := int64(0); ; {
		page, err := w.storedAfter(ctx, within(nil).among("again", seqs), after)
		if err != nil || len(page) == 0 {
			return err
		}
		for _, row := range page {
			if err := w.putAgain(ctx, row); err != nil {
				return err
			}
			after = row.seq
		}
	}
}

func (w *writer) putAgain(ctx context.Context, row *stored) error {
	c, err := row.parse()
	if err != nil {
		return unreadable(row.ID, err)
	}
	again := &store.Addition{Summary: summaryOf(c), Content: func() ([]byte, error) { return row.Content, nil }}
	if row.summarizes(c) {
		again.Summary, _ = checkpoint.ParseSummary(row.Summary)
		again.StoredSummary = row.Summary
	}
	return w.put(ctx, row.seq, again)
}

const countsQuery = `SELECT repo, count(*), count(*) FILTER (WHERE forgotten) AS forgotten FROM egg_checkpoints GROUP BY repo`

func (a *audit) checkTotals(ctx context.Context) error {
	atFault := slices.ContainsFunc(a.health.Problems, func(p store.Problem) bool { return p.InIndex })
	if !atFault {
		err := a.read(ctx, func(v *view) error {
			agree, err := v.totalsAgree(ctx)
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
		sums, err := newView(a.Store, tx).sumAll(ctx)
		if err != nil {
			return err
		}
		return addSums(ctx, tx, sums)
	})
}

func (v *view) totalsAgree(ctx context.Context) (agree bool, err error) {
	err = v.tx.QueryRow(ctx, unhurried+`SELECT NOT EXISTS (SELECT FROM egg_repairs) AND NOT EXISTS (
		SELECT FROM (`+countsQuery+`) counted FULL JOIN egg_counts USING (repo)
		WHERE coalesce(count, 0) <> coalesce(checkpoints, 0) OR coalesce(forgotten, 0) <> coalesce(markers, 0))`).Scan(&agree)
	if err != nil || !agree {
		return false, err
	}
	sums, err := v.sumAll(ctx)
	if err != nil {
		return false, err
	}
	kinds := []cost.Kind{cost.Timed, cost.Continued, cost.Counted, cost.Lacking, cost.Checked, cost.Labelled}
	err = v.eachCell(ctx, nil, kinds, true, func(cell *cost.Cell, slots []cost.Slot) {
		if sums[*cell] == nil {
			sums[*cell] = cost.Slots{}
		}
		for _, slot := range slots {
			sums[*cell].Add(slot.Number, slot.Numbers, -1)
		}
	})
	maps.DeleteFunc(sums, func(_ cost.Cell, difference cost.Slots) bool { return len(difference) == 0 })
	if errors.Is(err, errDamagedSums) {
		return false, nil
	}
	return len(sums) == 0, err
}

// sumAll adds up every run.
func (v *view) sumAll(ctx context.Context) (cost.Sums, error) {
	sums := cost.Sums{}
	for last := (run{}); ; {
		page, err := structs[run](ctx, v.tx, `SELECT DISTINCT session_id, started_at FROM egg_checkpoints
			WHERE (session_id, started_at) > ($1, $2) ORDER BY session_id, started_at LIMIT 500`, last.Session, last.StartedAt)
		if err != nil || len(page) == 0 {
			return sums, err
		}
		err = v.addUp(ctx, sums, page, 1)
		if err != nil {
			return nil, err
		}
		last = page[len(page)-1]
	}
}
