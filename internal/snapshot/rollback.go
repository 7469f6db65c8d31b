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

func (m *Manager) rollBack(ctx context.Context, record *Record, target *Target, undo string) error {
	j := &journal{Version: formatVersion, Resources: record.resources(), Snapshot: record.ID, Undo: undo}
	if target.container != nil {
		j.Old = target.container.Raw
	}
	if err := m.write(j); err != nil {
		return err
	}
	return m.finishOrUndo(ctx, record, j)
}

// finishOrUndo does not stop for Ctrl-C: halfway is the one state that nobody wants.
func (m *Manager) finishOrUndo(ctx context.Context, record *Record, j *journal) error {
	ctx = context.WithoutCancel(ctx)
	err := m.finish(ctx, record, j)
	if err == nil {
		return m.close(j)
	}
	err = fmt.Errorf("cannot roll %s back to %s: %w", record.Target, record.ID, err)
	if undoErr := m.undo(ctx, record, j); undoErr != nil {
		return fault.WithNext(fmt.Errorf("%w; nor could that be undone: %w", err, undoErr), "Nothing is lost. Fix that, and the next snapshot command goes on from here.")
	}
	return fault.WithNext(cmp.Or(err, m.close(j)), "The rollback was undone. Fix that, and run `egg-checkpoint snapshot restore %s`.", record.ID)
}

// asideMark is in the name of a container that is on its way in or out.
const asideMark = "-egg-checkpoint-"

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
		if like, err = container.Parse(j.Old); err != nil {
			return err
		}
	}
	if err := m.prepareNew(ctx, record, like, j); err != nil {
		return err
	}
	// The workspace is restored while no container runs on it.
	steps := []func() error{
		func() error { return m.engine.Stop(ctx, j.New) },
		func() error { return m.putAside(ctx, j, record.Target) },
		func() error { return m.restoreFolder(ctx, record) },
		func() error { return m.bringIn(ctx, j.New, record.Target, saved.State.Running) },
		func() error { return m.engine.Remove(ctx, record.Target+asideMark+"old") },
	}
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

// prepareNew makes the replacement, and compares it with the original before anything is stopped or started.
func (m *Manager) prepareNew(ctx context.Context, record *Record, like *container.Container, j *journal) error {
	if j.New != "" {
		// One that removes itself when stopped cannot be reused once it has run.
		if made, err := m.engine.Inspect(ctx, j.New); err == nil && (!made.State.Running || !made.HostConfig.AutoRemove) {
			return nil
		}
		if err := m.engine.Remove(ctx, j.New); err != nil {
			return err
		}
	}
	name := record.Target + asideMark + "new"
	if err := m.engine.Remove(ctx, name); err != nil {
		return err
	}
	made, err := m.engine.Recreate(ctx, like, string(record.Image), name)
	if err != nil {
		return err
	}
	if differences := like.Differences(made); len(differences) > 0 {
		return fmt.Errorf("the engine would not confine a new container as it does the old one: it changes %s", strings.Join(differences, ", "))
	}
	j.New = made.ID
	return m.write(j)
}

func (m *Manager) putAside(ctx context.Context, j *journal, name string) error {
	if j.Old == nil {
		return nil
	}
	old, err := container.Parse(j.Old)
	if err == nil {
		err = m.engine.Stop(ctx, old.ID)
	}
	if err != nil {
		return err
	}
	if old.HostConfig.AutoRemove {
		// It is going anyway, and its name is free only when it has gone.
		return m.engine.Remove(ctx, old.ID)
	}
	if err := m.engine.Rename(ctx, old.ID, name+asideMark+"old"); !errors.Is(err, container.ErrNoContainer) {
		return err
	}
	return nil
}

func (m *Manager) bringIn(ctx context.Context, id, name string, start bool) error {
	if err := m.engine.Rename(ctx, id, name); err != nil || !start {
		return err
	}
	return m.engine.Start(ctx, id)
}

// undo brings the old container back. If that has gone, it is made again from the snapshot of the state before.
func (m *Manager) undo(ctx context.Context, record *Record, j *journal) error {
	before := &Record{}
	if j.Undo != "" {
		var err error
		if before, err = m.read(j.Undo); err != nil {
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
		_, err = m.engine.Inspect(ctx, old.ID)
	}
	if err != nil && j.Old != nil && before.Image == "" {
		return err
	}
	if err := cmp.Or(m.engine.Remove(ctx, cmp.Or(j.New, record.Target+asideMark+"new")), m.restoreFolder(ctx, before)); err != nil || j.Old == nil {
		return err
	}
	if errors.Is(err, container.ErrNoContainer) {
		return m.finish(ctx, before, j)
	}
	return m.bringIn(ctx, old.ID, record.Target, old.State.Running)
}
