package capture

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/agent"
	"egg-checkpoint/internal/base/disk"
	"egg-checkpoint/internal/base/fault"
)

// Flush builds what the hooks have noted, and delivers all that waits. One store's failure does not stop another's delivery.
// What was refused before is tried again only with retryRefused.
func (r *Recorder) Flush(ctx context.Context, retryRefused bool) (*Report, error) {
	report := &Report{}
	err := r.buildNotes(ctx, report)
	// Which of them are new shows when they are delivered.
	report.built = nil
	for _, box := range r.Spool.outboxes() {
		if len(box.checkpoints()) > 0 {
			err = cmp.Or(err, r.deliver(ctx, box, report, func(string) bool { return retryRefused }))
		}
	}
	r.Spool.sweepEndMarks()
	return report, err
}

func (r *Recorder) buildNotes(ctx context.Context, report *Report) (firstErr error) {
	unlock, err := disk.Lock(ctx, filepath.Join(r.Spool.Dir, "notes.lock"))
	if err != nil {
		return spoolError(err)
	}
	defer unlock()
	if err := r.noteUnended(); err != nil {
		firstErr = fault.WithNext(err, "Fix that and flush again, or remove its file from %s.", r.Spool.unendedFolder())
	}
	for _, path := range r.Spool.notes() {
		err := r.buildNote(ctx, path, report)
		if err == nil {
			err = os.Remove(path)
		}
		if err != nil {
			firstErr = cmp.Or(firstErr, fault.WithNext(err, "Fix that and flush again, or remove %s to give up on it.", path))
			report.Undelivered++
		}
	}
	recordError(filepath.Join(r.Spool.Dir, "notes"), firstErr)
	return firstErr
}

func (r *Recorder) buildNote(ctx context.Context, path string, report *Report) error {
	var note Note
	if err := disk.ReadVersioned(path, &note, spoolVersion); err != nil {
		return err
	}
	r.awaitLateWrites(ctx, path, &note)
	if note.Candidates != nil {
		found, err := r.settleCommitter(ctx, &note, report)
		if !found {
			return err
		}
	}
	reader, err := r.Agents.Named(note.Format)
	if err != nil {
		return err
	}
	d, err := note.Choice.Destination(ctx, r.Git, r.Settings.DataDir)
	if err != nil {
		return err
	}
	box, err := r.Spool.outboxFor(d)
	if err != nil {
		return spoolError(err)
	}
	d.Checkout = cmp.Or(d.Checkout, note.Choice.Folder)
	j := r.newJob(ctx, note.Labels, d, box)
	if note.Repository != (agent.Repository{}) && note.Choice.Store+note.Choice.CheckpointRepo != "" && !j.checkout.Is(note.Repository) {
		// The checkout has been removed or replaced since, and the store that was named for it still stands.
		j.repo, j.takesAll = cmp.Or(j.repo, note.Repository.Label()), true
	}
	err = r.build(ctx, reader, note.extentIn(reader), j, report)
	if isLost(err) {
		report.Skipped = append(report.Skipped, Skipped{Transcript: checkpoint.Label(note.Path), Reason: err.Error(), Failed: true})
		return nil
	}
	return err
}

// isLost reports whether a transcript is gone or is no transcript, so that no later flush could do better.
func isLost(err error) bool {
	_, inFile := errors.AsType[*fs.PathError](err)
	_, unreadable := errors.AsType[agent.UnreadableError](err)
	return unreadable && (!inFile || errors.Is(err, fs.ErrNotExist))
}
