package capture

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/base/fault"
	"egg-checkpoint/internal/config"
	"egg-checkpoint/internal/store"
	"egg-checkpoint/internal/store/files"
	"egg-checkpoint/internal/text"
)

func (r *Recorder) pretend(ctx context.Context, d config.Destination, report *Report) error {
	var listed map[string]bool
	if entries, _ := os.ReadDir(d.Store); !d.IsLocal() || len(entries) > 0 {
		among := make([]checkpoint.Summary, len(report.built))
		for i := range among {
			among[i] = report.built[i].Summary
		}
		err := r.send(ctx, d, func(to sink) (err error) {
			listed, err = listedIn(ctx, to.answer, among)
			return err
		})
		if err != nil {
			return fmt.Errorf("cannot tell what %s holds: %w", d, err)
		}
	}
	report.settle(nil, func(id string) bool { return !listed[id] })
	return nil
}

// deliver empties an outbox. Its files go only after the store has them; if we die between the two,
// the next delivery finds them there and adds nothing. Of those that were refused before, it tries the ones that retry picks.
func (r *Recorder) deliver(ctx context.Context, box outbox, report *Report, retry func(id string) bool) (err error) {
	unlock, err := box.lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	defer func() {
		recordError(string(box), err)
		report.Undelivered += len(box.checkpoints())
	}()
	d, err := box.destination()
	if err != nil {
		return err
	}
	known := report.built
	forgotten, err := r.ForgottenPrivately(ctx, d)
	if err == nil && forgotten != nil {
		known, err = nil, box.forgetWhileLocked(forgotten, 0)
	}
	if err != nil {
		return err
	}
	fresh, refused, damage := readOutbox(box, known)
	sent := &delivery{recorder: r, to: d, added: map[string]bool{}}
	again := slices.DeleteFunc(refused, func(p parcel) bool { return !retry(p.ID) })
	warning := ""
	r.Warn = func(message string) { warning = message }
	err = r.KeepOutOfCommits(ctx, d.GitPlace(r.Settings))
	if err == nil {
		err = sent.all(ctx, fresh)
	}
	if err == nil {
		err = sent.all(ctx, again)
	}
	if len(sent.added) > 0 {
		box.recordWarning(warning)
	}
	if warning != "" {
		report.Warnings = append(report.Warnings, warning)
	}
	// What still waits is neither added nor already stored.
	waiting := box.ids()
	report.built = slices.DeleteFunc(report.built, func(c Captured) bool { return waiting[c.ID] })
	report.settle(sent.stored, func(id string) bool { return sent.added[id] })
	if err != nil {
		const next = "Nothing is lost: `egg-checkpoint capture flush` tries again."
		return fault.WithNext(fmt.Errorf("%s for %s must wait in the spool: %w", text.Plural(len(box.checkpoints()), "checkpoint"), d, err),
			"%s", strings.TrimSpace(fault.Next(err)+" "+next))
	}
	return cmp.Or(sent.refusal(), damage)
}

func (r *Recorder) append(ctx context.Context, d config.Destination, additions []store.Addition) (added []string, err error) {
	if r.Settings.Offline && !d.IsLocal() {
		return nil, errors.New("--offline is set")
	}
	if d.IsLocal() {
		if err := files.Create(ctx, r.Git, d.Store); err != nil {
			return nil, err
		}
	}
	err = r.send(ctx, d, func(to sink) (err error) {
		added, err = to.add(ctx, additions)
		return err
	})
	return added, err
}

// parcel is a checkpoint in an outbox.
type parcel struct{ Captured }

func (p parcel) addition() store.Addition {
	return store.Addition{Summary: p.Summary, Basics: p.basics, Content: func() ([]byte, error) { return os.ReadFile(p.file) }}
}

// readOutbox leaves a damaged file where it is, and lets the others go ahead.
func readOutbox(box outbox, built []Captured) (fresh, refused []parcel, damage error) {
	// What this process has just written need not be parsed again.
	known := map[string]Captured{}
	for _, c := range built {
		known[c.file] = c
	}
	for _, path := range box.checkpoints() {
		captured, isKnown := known[path]
		if !isKnown {
			c, err := readCheckpoint(path)
			if errors.Is(err, fs.ErrNotExist) {
				continue
			} else if err != nil {
				damage = fault.WithNext(fmt.Errorf("cannot use %s: %w", path, err), "Remove that file, and capture its session again.")
				continue
			}
			captured = Captured{Summary: c.Summarize(), Redactions: c.Redactions, file: path}
		}
		if refusalOf(path) == "" {
			fresh = append(fresh, parcel{captured})
		} else {
			refused = append(refused, parcel{captured})
		}
	}
	return fresh, refused, damage
}

func readCheckpoint(path string) (*checkpoint.Checkpoint, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return checkpoint.Parse(content)
}
