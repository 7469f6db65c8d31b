package capture

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/base/fault"
	"egg-checkpoint/internal/base/human"
	"egg-checkpoint/internal/serve/api"
	"egg-checkpoint/internal/store/locate"
	"egg-checkpoint/internal/store/publish"
	"egg-checkpoint/remote"
)

func (r *Recorder) pretend(ctx context.Context, d locate.Destination, report *Report) error {
	var listed map[string]bool
	if entries, _ := os.ReadDir(d.Store); !d.IsLocal() || len(entries) > 0 {
		err := r.send(ctx, d, func(to sink) (err error) {
			listed, err = to.Listed(ctx)
			return err
		})
		if err != nil {
			return fmt.Errorf("cannot tell what %s holds: %w", d, err)
		}
	}
	report.settle(nil, func(id string) bool { return !listed[id] })
	return nil
}

// deliver empties an outbox. Its files go only after the store has them; if we die
// between the two, the next delivery finds them there and adds nothing.
func (r *Recorder) deliver(ctx context.Context, box outbox, report *Report) (err error) {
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
	paths, waiting, additions, damage := readOutbox(box, report.built)
	var added []string
	if len(additions) > 0 {
		added, err = r.append(ctx, d, additions)
	}
	if isRefusal(err) {
		// One checkpoint that the server will never take must not hold up the rest.
		var taken []string
		for i, addition := range additions {
			if one, err := r.append(ctx, d, []publish.Addition{addition}); err != nil {
				damage = fault.WithNext(fmt.Errorf("%s was not delivered: %w", paths[i], err), "Flush again, or remove that file to give up on it.")
			} else {
				added, taken = append(added, one...), append(taken, paths[i])
			}
		}
		paths, report.built = taken, nil
	} else if err != nil {
		const next = "Nothing is lost: `egg-checkpoint capture flush` tries again."
		return fault.WithNext(fmt.Errorf("%s for %s must wait in the spool: %w", human.Plural(len(paths), "checkpoint"), d, err),
			"%s", strings.TrimSpace(fault.Next(err)+" "+next))
	}
	for _, path := range paths {
		_ = os.Remove(path)
	}
	report.settle(waiting, func(id string) bool { return slices.Contains(added, id) })
	return damage
}

func isRefusal(err error) bool {
	refusal, ok := errors.AsType[*remote.Error](err)
	return ok && (refusal.Code == api.CodeInvalid || refusal.Code == api.CodeTooLarge)
}

func (r *Recorder) append(ctx context.Context, d locate.Destination, additions []publish.Addition) (added []string, err error) {
	if r.Settings.Offline && !d.IsLocal() {
		return nil, errors.New("--offline is set")
	}
	if d.IsLocal() {
		if err := publish.Create(ctx, r.Git, d.Store); err != nil {
			return nil, err
		}
	}
	err = r.send(ctx, d, func(to sink) (err error) {
		added, err = to.Append(ctx, additions)
		return err
	})
	return added, err
}

// readOutbox leaves a damaged file where it is, and lets the others go ahead.
func readOutbox(box outbox, built []Captured) (paths []string, waiting []Captured, additions []publish.Addition, damage error) {
	for _, path := range box.checkpoints() {
		read := func() ([]byte, error) { return os.ReadFile(path) }
		var captured Captured
		// What this process has just written need not be parsed again.
		if i := slices.IndexFunc(built, func(c Captured) bool { return c.file == path }); i >= 0 {
			captured = built[i]
		} else if c, err := readCheckpoint(path); err == nil {
			captured = Captured{Summary: c.Summarize(), Redactions: c.Redactions}
		} else {
			damage = fault.WithNext(fmt.Errorf("cannot use %s: %w", path, err), "Remove that file, and capture its session again.")
			continue
		}
		paths, waiting, additions = append(paths, path), append(waiting, captured), append(additions, publish.Addition{Summary: captured.Summary, Content: read})
	}
	return paths, waiting, additions, damage
}

func readCheckpoint(path string) (*checkpoint.Checkpoint, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return checkpoint.Parse(content)
}
