package snapshot

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/base/fault"
	"egg-checkpoint/internal/base/process"
	"egg-checkpoint/internal/snapshot/container"
	"egg-checkpoint/internal/snapshot/filetree"
)

// Places of a Change.
const (
	InFolder    = "folder"
	InContainer = "container"
)

// Change is a path that differs from a snapshot. Its Kind says what happened since.
type Change struct {
	filetree.Change
	In string `json:"in"`
}

func (r *Record) checkSaved() error {
	if r.Strategy == None {
		return fmt.Errorf("%s was taken with the strategy none, so it holds nothing", r.ID)
	}
	return nil
}

// currentTarget returns a snapshot's target as it is now. Its container is nil if that is gone.
func (m *Manager) currentTarget(ctx context.Context, record *Record) (*Target, error) {
	target := &Target{Type: record.Type, Name: record.Target, Folder: string(record.Folder)}
	if record.Git != nil {
		target.git = *record.Git
	}
	if record.Image == "" {
		return target, record.checkSaved()
	}
	containers, err := m.connect(ctx)
	if err != nil {
		return nil, err
	}
	if err := containers.CheckImage(ctx, string(record.Image)); err != nil {
		return nil, fault.WithNext(fmt.Errorf("the image of %s is not at %s: %w", record.ID, containers.Host(), err),
			"It was taken with DOCKER_HOST=%s.", record.Host)
	}
	target.container, err = m.currentContainer(ctx, record)
	return target, err
}

// Diff lists what has changed since a snapshot.
func (m *Manager) Diff(ctx context.Context, record *Record) ([]Change, error) {
	unlock, err := m.lock(ctx, record.resources(), true)
	if err != nil {
		return nil, err
	}
	defer unlock()
	target, err := m.currentTarget(ctx, record)
	if err != nil {
		return nil, err
	}
	m.warnOfLimits(record, target)
	return m.changes(ctx, record, target)
}

func (m *Manager) changes(ctx context.Context, record *Record, target *Target) ([]Change, error) {
	changes, err := m.folderChanges(ctx, record)
	if err != nil {
		return nil, err
	}
	if record.Image == "" {
		return changes, nil
	} else if target.container == nil {
		return append(changes, Change{filetree.Change{Kind: filetree.Deleted, Path: "/"}, InContainer}), nil
	}
	inContainer, err := m.containers.ChangesSince(ctx, target.container, string(record.Image), diffContainerName(record.ID))
	for _, change := range inContainer {
		changes = append(changes, Change{change, InContainer})
	}
	return changes, err
}

func diffContainerName(id string) string { return "egg-checkpoint-diff-" + id }

func (m *Manager) warnOfLimits(record *Record, target *Target) {
	notCovered := record.NotCovered
	if saved, err := container.Parse(record.Container); err == nil && target.container != nil {
		notCovered = slices.Compact(slices.Sorted(slices.Values(slices.Concat(notCovered, target.notCovered()))))
		if changed := saved.Differences(target.container); len(changed) > 0 {
			m.Warn("the container's settings have changed since %s, and a restore keeps the present ones: %s",
				record.ID, strings.Join(changed, ", "))
		}
	}
	m.warnNotCovered(notCovered)
}

// Restored says what a restore did.
type Restored struct {
	ID     string `json:"id"`
	Target string `json:"target"`
	// Undo is the snapshot of the state before. It is null if there was nothing to save.
	Undo    checkpoint.Label `json:"undo_id"`
	Changes []Change         `json:"changes"`
}

// Restore rolls a target back to a snapshot. It first passes the changes to confirm, and stops if that returns an error.
func (m *Manager) Restore(ctx context.Context, record *Record, confirm func([]Change) error) (*Restored, error) {
	unlock, err := m.lock(ctx, record.resources(), true)
	if err != nil {
		return nil, err
	}
	defer unlock()
	target, err := m.currentTarget(ctx, record)
	if err != nil {
		return nil, err
	}
	m.warnOfLimits(record, target)
	changes, err := m.changes(ctx, record, target)
	if err == nil {
		err = confirm(changes)
	}
	if err != nil {
		return nil, err
	}
	for _, j := range m.journalsOf(record.resources()) {
		// What an interrupted command left running would write over the rollback.
		process.KillMarked(runMark(j.Snapshot))
	}
	m.checkContent = true
	undo, err := m.savePresent(ctx, target, "before restoring "+record.ID)
	if err != nil {
		return nil, fault.WithNext(err, "Nothing was changed. If the disk is full, `egg-checkpoint snapshot prune` may help.")
	}
	err = m.rollBack(ctx, record, target, undo)
	return &Restored{record.ID, record.Target, checkpoint.Label(undo), changes}, err
}

// savePresent takes a snapshot of a target as it is now. Of a container that is gone, it saves only the workspace, if there is one.
func (m *Manager) savePresent(ctx context.Context, target *Target, reason string) (id string, err error) {
	if target.Type != Directory && target.container == nil {
		if target.Folder == "" {
			return "", nil
		}
		target = &Target{Type: Directory, Name: target.Folder, Folder: target.Folder, git: target.git}
	}
	record, err := m.take(ctx, target, "", reason)
	if err != nil {
		return "", err
	}
	return record.ID, nil
}
