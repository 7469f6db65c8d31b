package capture

import (
	"context"
	"path/filepath"
	"slices"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/base/disk"

	"egg-checkpoint/internal/agent"
	"egg-checkpoint/internal/config"
)

// The data folder remembers which repository a transcript was of, and which ones a checkout's hooks were installed for.
// A path alone cannot tell, since checkouts are moved, deleted and replaced.
const (
	ownersFolder  = "owners"
	ownersVersion = 1
)

// transcriptOwner is the record of one transcript. Started tells it from an earlier one at the same path.
type transcriptOwner struct {
	Version    int              `json:"version"`
	Started    checkpoint.Time  `json:"started"`
	Repository agent.Repository `json:"repository"`
}

func (r *Recorder) ownersFile(kind, path string) string {
	whole, _ := filepath.Abs(path)
	return filepath.Join(r.Settings.DataDir, ownersFolder, kind, disk.NameFor(whole)+".json")
}

func keepRecord[T transcriptOwner | hooked](r *Recorder, file string, record T) error {
	if _, err := r.Settings.DataFolder(ownersFolder); err != nil {
		return err
	}
	return disk.KeepVersioned(file, record)
}

// ownerOf is empty for a transcript that has no record.
func (r *Recorder) ownerOf(transcript string) (record transcriptOwner) {
	_ = disk.ReadVersioned(r.ownersFile("transcripts", transcript), &record, ownersVersion)
	return record
}

// keepOwner records whose a session is, if it started in that checkout.
func (r *Recorder) keepOwner(transcript string, s *agent.Session, own *agent.Checkout) error {
	if !own.Exists() || !own.Holds(s.Folder) {
		return nil
	}
	record := transcriptOwner{ownersVersion, s.Started(), own.Repository()}
	if err := keepRecord(r, r.ownersFile("transcripts", transcript), record); err != nil {
		return spoolError(err)
	}
	return nil
}

// hooked lists the repositories that the hooks for one path are for. Containers that share a home may each have their own there.
type hooked struct {
	Version      int                `json:"version"`
	Repositories []agent.Repository `json:"repositories"`
}

func (r *Recorder) hookedFile(top string) string {
	return r.ownersFile("hooks", config.MainCheckout(top))
}

// HookedRepository returns the repository of the checkout at top, if the hooks for that path were installed for it.
// isRecorded is false where they were installed by a release that kept no record. For the same clone, it runs no git.
func (r *Recorder) HookedRepository(ctx context.Context, top string) (found agent.Repository, isRecorded bool) {
	var record hooked
	_ = disk.ReadVersioned(r.hookedFile(top), &record, ownersVersion)
	own := r.checkoutAt(ctx, top)
	for _, repository := range record.Repositories {
		if repository.Made != 0 && repository.Made == own.Made() {
			return repository, true
		}
	}
	if slices.ContainsFunc(record.Repositories, own.Is) {
		return own.Repository(), true
	}
	return agent.Repository{}, len(record.Repositories) > 0
}

// HasHooks reports whether the hooks that name the path top are for the checkout that is there now.
// Without a record, they are unless they were written before that checkout was made.
func (r *Recorder) HasHooks(ctx context.Context, top string, written checkpoint.Time) bool {
	found, isRecorded := r.HookedRepository(ctx, top)
	if isRecorded {
		return found != agent.Repository{}
	}
	return written == 0 || written >= r.checkoutAt(ctx, top).Made()
}

// KeepHooked records that the hooks for the path top are for the checkout that is there now, and with alone, for no other.
func (r *Recorder) KeepHooked(ctx context.Context, top string, alone bool) error {
	var before hooked
	_ = disk.ReadVersioned(r.hookedFile(top), &before, ownersVersion)
	own := r.checkoutAt(ctx, top)
	if own.Repository() == (agent.Repository{}) {
		return nil
	}
	after := hooked{ownersVersion, []agent.Repository{own.Repository()}}
	for _, other := range before.Repositories {
		if !alone && !own.Is(other) {
			after.Repositories = append(after.Repositories, other)
		}
	}
	return keepRecord(r, r.hookedFile(top), after)
}
