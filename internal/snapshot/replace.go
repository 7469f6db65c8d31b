package snapshot

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"egg-checkpoint/internal/snapshot/container"
)

// While a container is replaced, the old and the new one have its name with these endings.
const (
	temporaryMark = "-egg-checkpoint-"
	oldSuffix     = temporaryMark + "old"
	newSuffix     = temporaryMark + "new"
)

// currentContainer returns the container with a snapshot's name, or nil. If an interrupted rollback has left
// the name free, it returns the container that was being replaced, or else its replacement.
func (m *Manager) currentContainer(ctx context.Context, record *Record) (*container.Info, error) {
	for _, name := range []string{record.Target, record.Target + oldSuffix} {
		if found, err := m.containerNamed(ctx, name); found != nil || err != nil {
			return found, err
		}
	}
	replacement, err := m.containerNamed(ctx, record.Target+newSuffix)
	// A journal names the replacement only once its settings have been checked.
	isChecked := func(j *journal) bool { return j.New == replacement.ID }
	if replacement == nil || !slices.ContainsFunc(m.journalsOf(record.resources()), isChecked) {
		return nil, err
	}
	return replacement, nil
}

// containerNamed returns the container with exactly this name, or nil. The engine would also take the name for the start of an id.
func (m *Manager) containerNamed(ctx context.Context, name string) (*container.Info, error) {
	found, err := m.containers.Inspect(ctx, name)
	if errors.Is(err, container.ErrNotFound) || err == nil && found.Name != name {
		return nil, nil
	}
	return found, err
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
	for _, name := range []string{record.Target + oldSuffix, record.Target + newSuffix} {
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

// createReplacement creates the replacement container, and checks that it is confined as the original is, before anything is stopped.
func (m *Manager) createReplacement(ctx context.Context, record *Record, original *container.Info, j *journal) error {
	made, err := m.containers.Recreate(ctx, original, string(record.Image), record.Target+newSuffix)
	if err != nil {
		return err
	}
	if differences := original.Differences(made); len(differences) > 0 {
		return fmt.Errorf("the engine would not confine a new container as it does the old one: it changes %s",
			strings.Join(differences, ", "))
	}
	j.New = made.ID
	return m.writeJournal(j)
}

// stopAndRenameOld stops the old container, and frees its name.
func (m *Manager) stopAndRenameOld(ctx context.Context, j *journal, name string) error {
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
	err = m.containers.Rename(ctx, old.ID, name+oldSuffix)
	if !errors.Is(err, container.ErrNotFound) {
		return err
	}
	return nil
}

// renameAndStart gives a container a name, and starts it if start is set.
func (m *Manager) renameAndStart(ctx context.Context, id, name string, start bool) error {
	err := m.containers.Rename(ctx, id, name)
	if err != nil || !start {
		return err
	}
	return m.containers.Start(ctx, id)
}
