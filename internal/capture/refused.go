package capture

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync"

	"egg-checkpoint/internal/api"
	"egg-checkpoint/internal/base/disk"
	"egg-checkpoint/internal/base/fault"
	"egg-checkpoint/internal/config"
	"egg-checkpoint/internal/store"
	"egg-checkpoint/internal/store/gitobjects"
	"egg-checkpoint/internal/text"
	"egg-checkpoint/remote"
)

// delivery sends parcels to one store, and sets aside those that it refuses, so that they hold up no others.
type delivery struct {
	recorder *Recorder
	to       config.Destination

	// stored are the parcels that the store now has. added has the ids of those that were new to it.
	stored  []Captured
	added   map[string]bool
	refused []error
	// inARow counts the refusals since anything was taken.
	inARow int
}

// mostInARow ends the search for what is refused, since the store may be refusing everything. The next delivery goes on with it.
const mostInARow = 24

// all sends parcels together. If that is refused it sends each half, the newer first, until it knows which are at fault.
func (d *delivery) all(ctx context.Context, parcels []parcel) error {
	if len(parcels) == 0 {
		return nil
	}
	additions := make([]store.Addition, len(parcels))
	for i, p := range parcels {
		additions[i] = p.addition()
	}
	added, err := d.recorder.append(ctx, d.to, additions)
	for _, id := range added {
		d.added[id] = true
	}
	if err == nil {
		d.taken(parcels)
		return nil
	}
	// A process that took ours for stalled may have delivered some.
	left := slices.DeleteFunc(slices.Clone(parcels), parcel.isGone)
	if len(left) < len(parcels) {
		return d.all(ctx, left)
	}
	if !isRefusal(err) {
		return err
	}
	d.inARow++
	if len(parcels) == 1 {
		d.refused = append(d.refused, fmt.Errorf("%s was not delivered: %w", parcels[0].file, err))
		return disk.Replace(parcels[0].file+refusedSuffix, []byte(reasonOf(err)))
	}
	if d.inARow > mostInARow {
		return err
	}
	half := len(parcels) / 2
	if err := d.all(ctx, parcels[half:]); err != nil {
		return err
	}
	return d.all(ctx, parcels[:half])
}

func (d *delivery) taken(parcels []parcel) {
	d.inARow = 0
	// Freeing a file mostly waits for the disk.
	const atOnce = 16
	var removing sync.WaitGroup
	for some := range slices.Chunk(parcels, len(parcels)/atOnce+1) {
		removing.Go(func() {
			for _, p := range some {
				_ = removeWaiting(p.file)
			}
		})
	}
	for _, p := range parcels {
		d.stored = append(d.stored, p.Captured)
	}
	removing.Wait()
}

// refusal is nil unless something was refused.
func (d *delivery) refusal() error {
	if len(d.refused) == 0 {
		return nil
	}
	err := d.refused[0]
	if more := len(d.refused) - 1; more > 0 {
		err = fmt.Errorf("%w; %s refused too", err, text.Plural(more, "more checkpoint"))
	}
	return fault.WithNext(err, "%s", strings.TrimSpace(fault.Next(err)+" "+RefusedAdvice))
}

// RefusedAdvice is the next step for a checkpoint that was refused.
const RefusedAdvice = "It is set aside, and holds up nothing: see `egg-checkpoint capture spool list`, then retry, relabel or drop it."

func (p parcel) isGone() bool {
	_, err := os.Stat(p.file)
	return errors.Is(err, fs.ErrNotExist)
}

// isRefusal reports whether the store looked at the checkpoints and declined them, so that waiting would not help.
func isRefusal(err error) bool {
	if _, byHost := errors.AsType[*gitobjects.Refusal](err); byHost {
		return true
	}
	reply, byServer := errors.AsType[*remote.Error](err)
	return byServer && slices.Contains([]string{api.CodeInvalid, api.CodeTooLarge, api.CodeForbidden}, reply.Code)
}

// reasonOf keeps the lines of a host's reason.
func reasonOf(err error) string {
	if refusal, byHost := errors.AsType[*gitobjects.Refusal](err); byHost && refusal.Reason != "" {
		return refusal.Reason
	}
	return err.Error()
}

// refusalOf returns why the checkpoint at a path in an outbox was refused, or "" if it was not.
func refusalOf(path string) string {
	reason, _ := os.ReadFile(path + refusedSuffix)
	return string(reason)
}

func removeWaiting(path string) error {
	_ = os.Remove(path + refusedSuffix)
	return os.Remove(path)
}
