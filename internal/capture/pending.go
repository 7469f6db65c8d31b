package capture

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/base/disk"
	"egg-checkpoint/internal/config"
	"egg-checkpoint/internal/githost"
)

// Pending passes on each checkpoint that waits in the spool for the store of these settings, and writes nothing.
// Those that a hook has only noted are built for the purpose. It goes on after one that cannot be read, and returns the first error.
func (r *Recorder) Pending(ctx context.Context, use func(*checkpoint.Checkpoint) error) (firstErr error) {
	visit := func(c *checkpoint.Checkpoint) { firstErr = cmp.Or(firstErr, use(c)) }
	ours, err := r.Destination(ctx)
	if err != nil {
		// Nothing can have been addressed from here either.
		return context.Cause(ctx)
	}
	keep := func(path string, err error) {
		// A file that is gone has moved on: a note to an outbox, and a checkpoint to its store. So they are read in that order.
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			firstErr = cmp.Or(firstErr, withPath(path, err))
		}
	}
	for _, path := range r.Spool.notes() {
		keep(path, r.previewNote(ctx, path, ours, visit))
	}
	for _, box := range r.Spool.outboxes() {
		theirs, _ := box.destination()
		if box != r.Spool.outboxAt(ours) && !isSameStore(theirs, ours) {
			continue
		}
		for _, path := range box.checkpoints() {
			c, err := readCheckpoint(path)
			keep(path, err)
			if err == nil {
				visit(c)
			}
		}
	}
	return firstErr
}

// withPath names the file, unless the error does.
func withPath(path string, err error) error {
	if strings.Contains(err.Error(), path) {
		return err
	}
	return fmt.Errorf("%s: %w", path, err)
}

// isSameStore also knows a repository that is reached in two ways, such as with a gateway and without.
func isSameStore(a, b config.Destination) bool {
	address := func(d config.Destination) string {
		if d.Store == "" && d.CheckpointRepo != "" {
			return githost.URL(d.CheckpointRepo)
		}
		return d.Identity()
	}
	return address(a) == address(b)
}

func (r *Recorder) previewNote(ctx context.Context, path string, ours config.Destination, visit func(*checkpoint.Checkpoint)) error {
	var note Note
	err := disk.ReadVersioned(path, &note, spoolVersion)
	if err != nil {
		return err
	}
	theirs, err := note.Choice.Destination(ctx, r.Git, r.Settings.DataDir)
	if err != nil || !isSameStore(theirs, ours) {
		// One whose store cannot be told is of a checkout that is gone or unreadable, which this one is not.
		return context.Cause(ctx)
	}
	if note.Candidates != nil {
		found, err := r.settleCommitter(ctx, &note, &Report{})
		if !found {
			return err
		}
	}
	reader, err := r.Agents.Named(note.Format)
	if err != nil {
		return err
	}
	j := r.newJob(ctx, note.Labels, theirs, "")
	j.preview = visit
	err = r.build(ctx, reader, note.extentIn(reader), j, &Report{})
	if isLost(err) {
		return nil
	}
	return err
}
