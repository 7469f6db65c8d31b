package capture

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/base/disk"
	"egg-checkpoint/internal/config"
	"egg-checkpoint/internal/store"
)

// Waiting returns a view of the checkpoints that wait for a store.
func (s Spool) Waiting(d config.Destination) store.View {
	fresh, refused, _ := readOutbox(s.outboxAt(d), nil)
	parcels := slices.Concat(fresh, refused)
	view := &store.Loose{Content: func(number int) ([]byte, error) { return os.ReadFile(parcels[number].file) }}
	for _, p := range parcels {
		view.Summaries = append(view.Summaries, p.Summary)
	}
	return store.Private(view)
}

// Forget turns the runs' waiting checkpoints into markers, whichever store they wait for.
func (s Spool) Forget(ctx context.Context, runs *store.Forgotten, at checkpoint.Time) error {
	for _, box := range s.outboxes() {
		if err := box.forget(ctx, runs, at); err != nil {
			return spoolError(err)
		}
	}
	return nil
}

func (o outbox) forget(ctx context.Context, runs *store.Forgotten, at checkpoint.Time) error {
	unlock, err := o.lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	return o.forgetWhileLocked(runs, at)
}

func (o outbox) forgetWhileLocked(runs *store.Forgotten, at checkpoint.Time) error {
	entries, _ := os.ReadDir(string(o))
	for _, entry := range entries {
		path := o.path(entry.Name())
		isPartial, _ := filepath.Match(disk.PartialPattern, entry.Name())
		if !isPartial && (!strings.HasSuffix(path, ".json") || entry.Name() == destinationFile) {
			continue
		}
		changed, err := forgetFile(path, isPartial, runs, at)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		if changed {
			// A host's reason may quote the text.
			_ = os.Remove(path + refusedSuffix)
			recordError(string(o), nil)
		}
	}
	return nil
}

// forgetFile removes a damaged or half-written file that may be of the runs. Its transcript can be captured again.
func forgetFile(path string, isPartial bool, runs *store.Forgotten, at checkpoint.Time) (changed bool, err error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return false, err
	}
	c, unreadable := checkpoint.Parse(content)
	if unreadable != nil || isPartial {
		if runs.MayBeIn(content) {
			err = removeWaiting(path)
		}
		return false, err
	}
	if c.IsMarker() {
		return false, nil
	}
	replacement, err := runs.Apply(c, content, at)
	if replacement == nil || err != nil {
		return false, err
	}
	content, err = replacement.Content()
	if err != nil {
		return false, err
	}
	return true, disk.Keep(path, content)
}
