package store

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/store/layout"
)

// CopyReport is what a copy did. Each checkpoint of the origin is in one of its counts, or among its problems.
type CopyReport struct {
	From   string `json:"from"`
	To     string `json:"to"`
	Copied int    `json:"copied_count"`
	// Present counts those that the target had already, byte for byte.
	Present int `json:"already_stored_count"`
	// Forgotten counts those of which one store had forgotten what the other had not. The target has forgotten it now.
	Forgotten int           `json:"forgotten_count"`
	Problems  []CopyProblem `json:"problems"`
	// Remains says where copies may still be of what the target had to forget.
	Remains string `json:"remains,omitzero"`
}

// CopyProblem is a checkpoint that the target does not have as the origin does.
type CopyProblem struct {
	ID      string `json:"id"`
	Message string `json:"problem"`
}

// A batch is written at once. It is large, since each push to git writes the whole index.
const (
	batchCount = 5000
	batchBytes = 48 << 20
)

type copier struct {
	to     Store
	report *CopyReport
	batch  []*copied
	size   int
	// forgotten has the runs that the origin has forgotten.
	forgotten *Forgotten
}

// copied is one checkpoint on its way.
type copied struct {
	Addition
	content        []byte
	removedEntries int
}

// Copy adds to one store what another has, checks what arrived, and forgets there what the origin has forgotten.
// It keeps no record of its own: the target shows how far an earlier copy came. total is only for progress.
// After an error, the report says what was done until then.
func Copy(ctx context.Context, from, to Store, total int, progress func(done, total int)) (*CopyReport, error) {
	c := &copier{to: to, report: &CopyReport{From: from.Name(), To: to.Name(), Problems: []CopyProblem{}}}
	c.forgotten, _ = NewForgotten(nil)
	done := 0
	var writeErr error
	keys, err := from.IndexKeys(ctx)
	if err == nil {
		err = from.Export(ctx, func(stored Stored) error {
			done++
			progress(done, max(done, total))
			writeErr = c.take(ctx, stored)
			return writeErr
		})
	}
	if err != nil && writeErr == nil {
		return c.report, fmt.Errorf("cannot read %s: %w", from.Name(), err)
	}
	if writeErr == nil {
		writeErr = c.flush(ctx)
	}
	if writeErr == nil && len(keys) > 0 {
		writeErr = to.KeepIndexKeys(ctx, keys)
	}
	if writeErr == nil {
		writeErr = c.forget(ctx)
	}
	if writeErr != nil {
		return c.report, fmt.Errorf("cannot write to %s: %w", to.Name(), writeErr)
	}
	return c.report, nil
}

// Size counts a store's checkpoints, with the files that its index lacks.
func Size(ctx context.Context, s Store) (size int, err error) {
	err = s.Read(ctx, func(view View) error {
		about, err := view.About(ctx, nil)
		if err != nil {
			return err
		}
		cursor, err := Select(ctx, view, Query{})
		if err == nil {
			size, _, err = cursor.Count(ctx)
		}
		size += len(about.Unlisted)
		return err
	})
	if errors.Is(err, ErrNoStore) {
		return 0, nil
	}
	return size, err
}

func (c *copier) problem(id, format string, args ...any) {
	c.report.Problems = append(c.report.Problems, CopyProblem{id, fmt.Sprintf(format, args...)})
}

func (c *copier) take(ctx context.Context, stored Stored) error {
	var parsed *checkpoint.Checkpoint
	problem := stored.Problem
	if problem == nil {
		parsed, problem = checkpoint.ParseAs(stored.ID, stored.Content)
	}
	if problem != nil {
		// One damaged file must not hold up the rest.
		c.problem(stored.ID, "it cannot be read: %v", problem)
		return nil
	}
	if parsed.IsMarker() {
		c.forgotten.add(evidenceIn(parsed))
	}
	one := &copied{Addition: *additionOf(parsed, stored.Content), content: stored.Content, removedEntries: parsed.RemovedEntries}
	one.Copied = true
	summary, problem := checkpoint.ParseSummary(stored.Summary)
	if problem == nil && summary.ID == parsed.ID && summary.SessionID == parsed.SessionID && summary.ForgottenAt == parsed.ForgottenAt {
		one.Summary, one.StoredSummary = summary, stored.Summary
	} else {
		one.Summary.Header, _ = layout.Tidy(one.Summary.Header)
	}
	c.batch, c.size = append(c.batch, one), c.size+len(one.content)
	if len(c.batch) < batchCount && c.size < batchBytes {
		return nil
	}
	return c.flush(ctx)
}

func (c *copier) flush(ctx context.Context) error {
	batch := c.batch
	c.batch, c.size = nil, 0
	missing, err := c.compare(ctx, batch, &c.report.Present)
	if err != nil || len(missing) == 0 {
		return err
	}
	additions := make([]Addition, len(missing))
	for i, one := range missing {
		additions[i] = one.Addition
	}
	if _, err := Add(ctx, c.to, additions); err != nil {
		return err
	}
	missing, err = c.compare(ctx, missing, &c.report.Copied)
	for _, one := range missing {
		c.problem(one.Summary.ID, "it was written, but is not there")
	}
	return err
}

// compare reads the target's files as any reader would. It counts those that are the same, accounts for those that differ,
// and returns the rest.
func (c *copier) compare(ctx context.Context, batch []*copied, same *int) (missing []*copied, err error) {
	if len(batch) == 0 {
		return nil, nil
	}
	ids, unseen := make([]string, len(batch)), make(map[string]*copied, len(batch))
	for i, one := range batch {
		ids[i], unseen[one.Summary.ID] = one.Summary.ID, one
	}
	err = c.to.Read(ctx, func(view View) error {
		about, err := view.About(ctx, nil)
		if err != nil || about.Rebuilt {
			// Adding to it says what is wrong with the index, or mends one that a killed copy left empty.
			return err
		}
		records, err := All(ctx, view, Query{IDs: ids})
		if err != nil {
			return err
		}
		return EachContent(ctx, records, func(r *Record) error {
			one := unseen[r.ID]
			content, problem := r.Content()
			switch {
			case one == nil || errors.Is(problem, ErrNoFile):
				return nil
			case problem == nil && bytes.Equal(content, one.content):
				*same++
			default:
				c.differs(one, r)
			}
			delete(unseen, r.ID)
			return nil
		})
	})
	if err != nil && !errors.Is(err, ErrNoStore) {
		return nil, err
	}
	for _, one := range batch {
		if unseen[one.Summary.ID] != nil {
			missing = append(missing, one)
		}
	}
	return missing, nil
}

func (c *copier) differs(one *copied, inTarget *Record) {
	theirs, problem := inTarget.Checkpoint()
	ours := &one.Summary
	if problem != nil {
		c.problem(ours.ID, "the target's copy cannot be read: %v", problem)
		return
	}
	eitherForgot := theirs.IsMarker() || ours.IsMarker() || theirs.RemovedEntries != one.removedEntries
	switch {
	case theirs.SessionID != ours.SessionID || theirs.CreatedAt != ours.CreatedAt || !eitherForgot:
		c.problem(ours.ID, "the target has another checkpoint with this id, and keeps it")
	case theirs.IsMarker() && ours.IsMarker():
		c.report.Present++
	default:
		c.report.Forgotten++
	}
}

func (c *copier) forget(ctx context.Context) error {
	if len(c.forgotten.bySession) == 0 {
		return nil
	}
	replaced, err := Forget(ctx, c.to, c.forgotten, 0)
	if err == nil && replaced > 0 {
		c.report.Remains, err = c.to.Erase(ctx)
	}
	return err
}
