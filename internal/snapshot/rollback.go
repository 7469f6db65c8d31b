package snapshot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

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
	return m.finishOrUndo(ctx, record, j)
}

// clearLeftovers gives the target's container its own name back, and removes any other that an interrupted rollback left.
// It saves each one first, since someone may have worked in it.
func (m *Manager) clearLeftovers(ctx context.Context, record *Record, target *Target) error {
	if record.Image == "" {
		return nil
	}
	if target.container != nil {
		if err := m.containers.Rename(ctx, target.container.ID, record.Target); err != nil {
			return err
		}
	}
	for _, name := range []string{record.Target + asideMark + "old", record.Target + asideMark + "new"} {
		leftover, err := m.containerNamed(ctx, name)
		if err != nil {
			return err
		} else if leftover == nil {
			continue
		}
		id, err := m.savePresent(ctx, &Target{Type: Container, Name: record.Target, container: leftover}, "before removing "+name)
		if err != nil {
			return err
		}
		m.Note("Removing %s, which an interrupted rollback left. It is saved as %s.", name, id)
		if err := m.containers.Remove(ctx, leftover.ID); err != nil {
			return err
		}
	}
	return nil
}

// finishOrUndo carries out a journal's rollback, or undoes it if it fails. It ignores Ctrl-C, which would leave the target halfway.
func (m *Manager) finishOrUndo(ctx context.Context, record *Record, j *journal) error {
	ctx = context.WithoutCancel(ctx)
	err := m.finish(ctx, record, j)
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

// asideMark is in the name of a container that is on its way in or out.
const asideMark = "-egg-checkpoint-"

// finish restores a snapshot's folder, and replaces its container with one made from its image.
func (m *Manager) finish(ctx context.Context, record *Record, j *journal) error {
	if record.Image == "" {
		return m.restoreFolder(ctx, record)
	}
	saved, err := container.Parse(record.Container)
	if err != nil {
		return err
	}
	like := saved
	if j.Old != nil {
		// The present settings, which someone may have tightened since the snapshot.
		like, err = container.Parse(j.Old)
		if err != nil {
			return err
		}
	}
	if err := m.prepareNew(ctx, record, like, j); err != nil {
		return err
	}
	// The workspace is restored while no container runs on it.
	steps := []func() error{
		func() error { return m.putAside(ctx, j, record.Target) },
		func() error { return m.restoreFolder(ctx, record) },
		func() error { return m.bringIn(ctx, j.New, record.Target, saved.State.Running) },
		func() error { return m.containers.Remove(ctx, record.Target+asideMark+"old") },
	}
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

// prepareNew creates the replacement container, and checks that it is confined as the original is, before anything is stopped.
func (m *Manager) prepareNew(ctx context.Context, record *Record, like *container.Info, j *journal) error {
	made, err := m.containers.Recreate(ctx, like, string(record.Image), record.Target+asideMark+"new")
	if err != nil {
		return err
	}
	if differences := like.Differences(made); len(differences) > 0 {
		return fmt.Errorf("the engine would not confine a new container as it does the old one: it changes %s",
			strings.Join(differences, ", "))
	}
	j.New = made.ID
	return m.writeJournal(j)
}

// putAside stops the old container, and frees its name.
func (m *Manager) putAside(ctx context.Context, j *journal, name string) error {
	if j.Old == nil {
		return nil
	}
	old, err := container.Parse(j.Old)
	if err == nil {
		err = m.containers.Stop(ctx, old.ID)
	}
	if err != nil {
		return err
	}
	if old.HostConfig.AutoRemove {
		// It is going anyway, and its name is free only when it has gone.
		return m.containers.Remove(ctx, old.ID)
	}
	err = m.containers.Rename(ctx, old.ID, name+asideMark+"old")
	if !errors.Is(err, container.ErrNotFound) {
		return err
	}
	return nil
}

func (m *Manager) bringIn(ctx context.Context, id, name string, start bool) error {
	err := m.containers.Rename(ctx, id, name)
	if err != nil || !start {
		return err
	}
	return m.containers.Start(ctx, id)
}

// undo brings the old container back. If that has gone, it is made again from the snapshot of the state before.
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
	removeErr := m.containers.Remove(ctx, cmp.Or(j.New, record.Target+asideMark+"new"))
	restoreErr := m.restoreFolder(ctx, before)
	if err := cmp.Or(removeErr, restoreErr); err != nil || j.Old == nil {
		return err
	}
	if oldIsGone {
		return m.finish(ctx, before, j)
	}
	return m.bringIn(ctx, old.ID, record.Target, old.State.Running)
}
