// Package transfer copies checkpoints from one store to another, of any kinds, and checks what arrived.
// It keeps no record of its own: the target shows how far an earlier copy came.
package transfer

import (
	"bytes"
	"context"
	"fmt"

	"github.com/go-json-experiment/json/jsontext"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/store/forget"
	"egg-checkpoint/internal/store/layout"
	"egg-checkpoint/internal/store/publish"
	"egg-checkpoint/internal/store/source"
	"egg-checkpoint/internal/store/tenant"
)

// Stored is a checkpoint's file, and its summary's JSON if the index has one.
type Stored struct {
	source.Item
	Summary jsontext.Value
}

// Origin is a store to copy from.
type Origin interface {
	Name() string
	Size(ctx context.Context) (int, error)
	// Export passes on every checkpoint in the order written, but the markers last:
	// a store takes what follows a marker for part of the forgotten run.
	Export(ctx context.Context, receive func(Stored) error) error
	// IndexKeys returns the keys of the index that are not ours.
	IndexKeys(ctx context.Context) (map[string]jsontext.Value, error)
}

// Target is a store to copy to.
type Target interface {
	forget.Store
	Name() string
	Append(ctx context.Context, additions []publish.Addition) (added []string, err error)
	// Fetch passes on those of some checkpoints that the store has.
	Fetch(ctx context.Context, ids []string, receive func(source.Item) error) error
	// KeepIndexKeys adds the keys that the index lacks.
	KeepIndexKeys(ctx context.Context, keys map[string]jsontext.Value) error
}

// Report is what a copy did. Each checkpoint of the origin is in one of its counts, or among its problems.
type Report struct {
	From   string `json:"from"`
	To     string `json:"to"`
	Copied int    `json:"copied_count"`
	// Present counts those that the target had already, byte for byte.
	Present int `json:"already_stored_count"`
	// Forgotten counts those that one store had forgotten and the other had not. The target has a marker for each.
	Forgotten int       `json:"forgotten_count"`
	Problems  []Problem `json:"problems"`
	// Remains says where copies may still be of what the target had to forget.
	Remains string `json:"remains,omitzero"`
}

// Problem is a checkpoint that the target does not have as the origin does.
type Problem struct {
	ID      string `json:"id"`
	Message string `json:"problem"`
}

// A batch is written at once. It is large, since each push to git writes the whole index.
const (
	batchCount = 5000
	batchBytes = 48 << 20
)

type copier struct {
	to     Target
	report *Report
	batch  []*entry
	size   int
	// toForget has the runs that the origin has forgotten and the target has not.
	toForget    forget.Runs
	forgottenAt checkpoint.Time
}

type entry struct {
	publish.Addition
	content   []byte
	startedAt checkpoint.Time
}

// Copy adds to one store what another has. After an error, the report says what was done until then.
func Copy(ctx context.Context, from Origin, to Target, progress func(done, total int)) (*Report, error) {
	c := &copier{to: to, report: &Report{From: from.Name(), To: to.Name(), Problems: []Problem{}}, toForget: forget.Runs{}}
	total, err := from.Size(ctx)
	if err != nil {
		return c.report, fmt.Errorf("cannot read %s: %w", from.Name(), err)
	}
	done := 0
	var writeErr error
	err = from.Export(ctx, func(stored Stored) error {
		done++
		progress(done, max(done, total))
		writeErr = c.take(ctx, stored)
		return writeErr
	})
	var keys map[string]jsontext.Value
	if err == nil {
		keys, err = from.IndexKeys(ctx)
	}
	if err != nil && writeErr == nil {
		return c.report, fmt.Errorf("cannot read %s: %w", from.Name(), err)
	}
	if writeErr == nil {
		writeErr = c.finish(ctx, keys)
	}
	if writeErr != nil {
		return c.report, fmt.Errorf("cannot write to %s: %w", to.Name(), writeErr)
	}
	return c.report, nil
}

func (c *copier) problem(id, format string, args ...any) {
	c.report.Problems = append(c.report.Problems, Problem{id, fmt.Sprintf(format, args...)})
}

func (c *copier) take(ctx context.Context, stored Stored) error {
	parsed, problem := stored.Parse()
	if problem != nil {
		// One damaged file must not hold up the rest.
		c.problem(stored.ID, "it cannot be read: %v", problem)
		return nil
	}
	e := &entry{content: stored.Data, startedAt: parsed.Session.StartedAt}
	e.Content, e.StoredSummary = func() ([]byte, error) { return e.content, nil }, stored.Summary
	e.Summary, problem = checkpoint.ParseSummary(stored.Summary)
	if problem != nil || e.Summary.ID != parsed.ID || e.Summary.SessionID != parsed.SessionID {
		e.Summary, e.StoredSummary = parsed.Summarize(), nil
		e.Summary.Header, _ = layout.Tidy(e.Summary.Header)
	}
	c.batch, c.size = append(c.batch, e), c.size+len(e.content)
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
	additions := make([]publish.Addition, len(missing))
	for i, e := range missing {
		additions[i] = e.Addition
	}
	_, err = c.to.Append(ctx, additions)
	if err != nil {
		return err
	}
	missing, err = c.compare(ctx, missing, &c.report.Copied)
	for _, e := range missing {
		c.problem(e.Summary.ID, "it was written, but is not there")
	}
	return err
}

// compare reads the target's files. It counts those that are the same, accounts for those that differ, and returns the rest.
func (c *copier) compare(ctx context.Context, entries []*entry, same *int) (missing []*entry, err error) {
	if len(entries) == 0 {
		return nil, nil
	}
	ids, unseen := make([]string, len(entries)), make(map[string]*entry, len(entries))
	for i, e := range entries {
		ids[i], unseen[e.Summary.ID] = e.Summary.ID, e
	}
	err = c.to.Fetch(ctx, ids, func(item source.Item) error {
		e := unseen[item.ID]
		delete(unseen, item.ID)
		switch {
		case e == nil:
		case item.Err == nil && bytes.Equal(item.Data, e.content):
			*same++
		default:
			c.differs(e, item)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	for _, e := range entries {
		if unseen[e.Summary.ID] != nil {
			missing = append(missing, e)
		}
	}
	return missing, nil
}

func (c *copier) differs(e *entry, inTarget source.Item) {
	theirs, problem := inTarget.Parse()
	ours := &e.Summary
	switch {
	case problem != nil:
		c.problem(ours.ID, "the target's copy cannot be read: %v", problem)
	case theirs.SessionID != ours.SessionID || theirs.CreatedAt != ours.CreatedAt || !theirs.IsMarker() && !ours.IsMarker():
		c.problem(ours.ID, "the target has another checkpoint with this id, and keeps it")
	case !theirs.IsMarker():
		start := forget.Start{At: e.startedAt, Within: tenant.Scope{string(ours.Repo)}}
		c.toForget[ours.SessionID] = append(c.toForget[ours.SessionID], start)
		c.forgottenAt = max(c.forgottenAt, ours.ForgottenAt)
		c.report.Forgotten++
	case ours.IsMarker():
		c.report.Present++
	default:
		c.report.Forgotten++
	}
}

func (c *copier) finish(ctx context.Context, keys map[string]jsontext.Value) error {
	err := c.flush(ctx)
	if err == nil && len(keys) > 0 {
		err = c.to.KeepIndexKeys(ctx, keys)
	}
	if err != nil || len(c.toForget) == 0 {
		return err
	}
	outcome, err := c.to.Forget(ctx, c.toForget, c.forgottenAt)
	c.report.Remains = outcome.Remains
	return err
}
