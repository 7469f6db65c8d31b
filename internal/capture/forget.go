package capture

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/base/disk"
	"egg-checkpoint/internal/cache"
	"egg-checkpoint/internal/query"
	"egg-checkpoint/internal/query/local"
	"egg-checkpoint/internal/store/forget"
	"egg-checkpoint/internal/store/locate"
	"egg-checkpoint/internal/store/source"
)

// Answerer answers from the checkpoints that wait for a store, as if they were one.
func (s Spool) Answerer(ctx context.Context, d locate.Destination) (query.Answerer, error) {
	view, err := cache.New(outboxSource{s.outboxAt(d)}, "").Refresh(ctx)
	return local.Answerer{View: view}, err
}

// outboxSource reads an outbox as a store. A checkpoint's path is its version.
type outboxSource struct{ box outbox }

func (outboxSource) Info() source.Info { return source.Info{Store: "the spool", Local: true} }

func (outboxSource) Head(context.Context) (string, error) { return "now", nil }

func (o outboxSource) List(_ context.Context, head string) (*source.Listing, error) {
	listing := &source.Listing{Head: head}
	fresh, refused, _ := readOutbox(o.box, nil)
	for _, p := range append(fresh, refused...) {
		listing.Entries = append(listing.Entries, source.Entry{Summary: p.Summary, Ref: source.Ref{ID: p.ID, Version: p.file}})
	}
	return listing, nil
}

func (outboxSource) Read(_ context.Context, refs []source.Ref, _ bool, receive func(source.Item) error) error {
	for _, ref := range refs {
		item := source.Item{Ref: ref}
		item.Data, item.Err = os.ReadFile(ref.Version)
		if err := receive(item); err != nil {
			return err
		}
	}
	return nil
}

// Forget turns the runs' waiting checkpoints into markers, whichever store they wait for.
func (s Spool) Forget(ctx context.Context, runs forget.Runs, at checkpoint.Time) error {
	for _, box := range s.outboxes() {
		if err := box.forget(ctx, runs, at); err != nil {
			return spoolError(err)
		}
	}
	return nil
}

func (o outbox) forget(ctx context.Context, runs forget.Runs, at checkpoint.Time) error {
	unlock, err := o.lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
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
func forgetFile(path string, isPartial bool, runs forget.Runs, at checkpoint.Time) (changed bool, err error) {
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
	marker, err := runs.Marker(c.Summarize(), content, at)
	if marker == nil || err != nil {
		return false, err
	}
	return true, disk.Keep(path, marker.Content)
}
