package snapshot

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"egg-checkpoint/internal/base/fault"
	"egg-checkpoint/internal/snapshot/container"
)

// rollBack brings a target to a snapshot, under a journal. If that fails, it goes back to the snapshot undo.
func (m *Manager) rollBack(ctx context.Context, record *Record, target *Target, undo string) error {
	if err := m.clearLeftovers(ctx, record, target); err != nil {
		return err
	}
	j := &journal{Version: formatVersion, Resources: record.resources(), Snapshot: record.ID, Undo: undo}
	if target.container != nil {
		j.Old = target.container.Raw
	}
	if err := m.writeJournal(j); err != nil {
		return err
	}
	return m.applyOrUndo(ctx, record, j)
}

// applyOrUndo carries out a journal's rollback, or undoes it if it fails. It ignores Ctrl-C, which would leave the target halfway.
func (m *Manager) applyOrUndo(ctx context.Context, record *Record, j *journal) error {
	ctx = context.WithoutCancel(ctx)
	err := m.apply(ctx, record, j)
	if err == nil {
		return m.removeJournal(j.Resources)
	}
	err = fmt.Errorf("cannot roll %s back to %s: %w", record.Target, record.ID, err)
	undoErr := m.undo(ctx, record, j)
	if undoErr != nil {
		return fault.WithNext(fmt.Errorf("%w; nor could that be undone: %w", err, undoErr),
			"Fix that. Then %s", fault.Next(j.interruption()))
	}
	// If the journal stays, later commands only warn of it.
	_ = m.removeJournal(j.Resources)
	return fault.WithNext(err, "The rollback was undone. Fix that, and run `egg-checkpoint snapshot restore %s`.", record.ID)
}

// apply restores a snapshot's folder, and replaces its container with one made from its image.
func (m *Manager) apply(ctx context.Context, record *Record, j *journal) error {
	if record.Image == "" {
		return m.restoreFolder(ctx, record)
	}
	saved, err := container.Parse(record.Container)
	if err != nil {
		return err
	}
	original := saved
	if j.Old != nil {
		// The present settings, which someone may have tightened since the snapshot.
		original, err = container.Parse(j.Old)
		if err != nil {
			return err
		}
	}
	if err := m.createReplacement(ctx, record, original, j); err != nil {
		return err
	}
	// The workspace is restored while no container runs on it.
	steps := []func() error{
		func() error { return m.stopAndRenameOld(ctx, j, record.Target) },
		func() error { return m.restoreFolder(ctx, record) },
		func() error { return m.renameAndStart(ctx, j.New, record.Target, saved.State.Running) },
		func() error { return m.containers.Remove(ctx, record.Target+oldSuffix) },
	}
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

// undo takes back a rollback that failed, from the snapshot of the state before. It reuses the old container if that still exists.
func (m *Manager) undo(ctx context.Context, record *Record, j *journal) error {
	before := &Record{}
	if j.Undo != "" {
		var err error
		before, err = m.read(j.Undo)
		if err != nil {
			return err
		}
	} else if record.Manifest != "" {
		return errors.New("the state before could not be saved")
	}
	if record.Image == "" {
		return m.restoreFolder(ctx, before)
	}
	old, err := container.Parse(j.Old)
	if err == nil {
		_, err = m.containers.Inspect(ctx, old.ID)
	}
	if err != nil && j.Old != nil && before.Image == "" {
		return err
	}
	oldIsGone := errors.Is(err, container.ErrNotFound)
	removeErr := m.containers.Remove(ctx, cmp.Or(j.New, record.Target+newSuffix))
	restoreErr := m.restoreFolder(ctx, before)
	if err := cmp.Or(removeErr, restoreErr); err != nil || j.Old == nil {
		return err
	}
	if oldIsGone {
		return m.apply(ctx, before, j)
	}
	return m.renameAndStart(ctx, old.ID, record.Target, old.State.Running)
}
