package snapshot

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"egg-checkpoint/internal/disk"
	"egg-checkpoint/internal/engine"
	"egg-checkpoint/internal/fault"
	"egg-checkpoint/internal/process"
	"egg-checkpoint/internal/versioned"
)

// journal says that a target must be brought to a snapshot. It is written before the
// first change and removed after the last, so whoever finds one unlocked knows that its writer died.
// Every step can be repeated.
type journal struct {
	Version   int      `json:"version"`
	Resources []string `json:"resources"`
	Snapshot  string   `json:"snapshot"`
	// Running is set while a protected command runs, before any rollback has begun.
	Running bool `json:"running"`
	// Undo is the state to go back to if the snapshot cannot be reached.
	Undo string `json:"undo"`
	// Old is the container that is being replaced, if it exists, and New its replacement, once that is known to be as confined.
	Old json.RawMessage `json:"old,omitempty"`
	New string          `json:"new"`
}

func (m *Manager) journalPath(resources []string) string {
	return m.path("journal", disk.NameFor(resources[0]))
}

func (m *Manager) write(j *journal) error { return versioned.Keep(m.journalPath(j.Resources), j) }

func (m *Manager) close(j *journal) error {
	err := os.Remove(m.journalPath(j.Resources))
	disk.SyncFolder(filepath.Dir(m.journalPath(j.Resources)))
	return err
}

func (m *Manager) journals() (journals []*journal, err error) {
	for _, name := range m.names("journal") {
		var j journal
		switch readErr := versioned.Read(m.path("journal", name), &j, formatVersion); {
		case readErr == nil && len(j.Resources) > 0:
			journals = append(journals, &j)
		case !errors.Is(readErr, fs.ErrNotExist):
			err = cmp.Or(err, readErr)
		}
	}
	return journals, err
}

// Recover ends the work of any command that was killed. What it cannot end waits for the next command.
func (m *Manager) Recover(ctx context.Context) {
	journals, err := m.journals()
	if err != nil {
		m.Warn("%v", err)
	}
	for _, j := range journals {
		unlock, err := m.lock(ctx, j.Resources, false)
		if err == nil {
			err = m.resumeOn(ctx, j.Resources)
			unlock()
		}
		if err != nil && !errors.Is(err, disk.ErrBusy) {
			m.Warn("%s", fault.Sentence(err))
		}
	}
}

func (m *Manager) resumeOn(ctx context.Context, held []string) error {
	// Recover has reported any that cannot be read.
	journals, _ := m.journals()
	for _, j := range journals {
		if !slices.ContainsFunc(j.Resources, func(resource string) bool { return slices.Contains(held, resource) }) {
			continue
		}
		unlock, err := m.lock(ctx, slices.DeleteFunc(slices.Clone(j.Resources), func(resource string) bool { return slices.Contains(held, resource) }), false)
		if err == nil {
			err = m.resume(ctx, j)
			unlock()
		}
		if err != nil {
			return fault.WithNext(fmt.Errorf("an interrupted rollback of the %s is still unfinished: %w", j.Resources[0], err),
				"Mend that and run any snapshot command, or remove %s to leave things as they are.", m.journalPath(j.Resources))
		}
	}
	return nil
}

// resume saves the present first: someone may have gone on working since the kill.
func (m *Manager) resume(ctx context.Context, j *journal) error {
	record, err := m.read(j.Snapshot)
	if err != nil {
		return err
	}
	target, err := m.present(ctx, record)
	if err != nil {
		return err
	}
	process.KillMarked(runMark(record))
	if old, err := engine.Parse(j.Old); err == nil && (target.container == nil || !target.container.State.Running) {
		// The old container is about to go, under whichever name it has by now.
		if current, err := m.engine.Inspect(ctx, old.ID); err == nil {
			target.container = current
		}
	}
	latest, err := m.savePresent(ctx, target, "before finishing a rollback to "+record.ID)
	if err != nil {
		return err
	}
	latest = m.dropRepeat(latest)
	m.Warn("a command was interrupted, so %s is being rolled back to %s; its state until now is %s", record.Target, record.ID, cmp.Or(latest, j.Undo))
	if j.Running {
		return m.rollBack(ctx, record, target, latest)
	}
	return m.finishOrUndo(ctx, record, j)
}

// dropRepeat keeps a rollback that is stuck from leaving one more copy of a folder at every try.
func (m *Manager) dropRepeat(id string) (kept string) {
	records, _ := m.Records()
	if len(records) > 1 && records[0].ID == id && records[0].Image == "" && records[0].Manifest == records[1].Manifest &&
		records[0].Reason == records[1].Reason && os.Remove(m.path("records", id)) == nil {
		return records[1].ID
	}
	return id
}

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
		return fault.WithNext(fmt.Errorf("%w; nor could that be undone: %w", err, undoErr), "Nothing is lost. Mend that, and the next snapshot command goes on from here.")
	}
	return fault.WithNext(cmp.Or(err, m.close(j)), "The rollback was undone. Mend that, and run `egg-checkpoint snapshot restore %s`.", record.ID)
}

// asideMark is in the name of a container that is on its way in or out.
const asideMark = "-egg-checkpoint-"

func (m *Manager) finish(ctx context.Context, record *Record, j *journal) error {
	if record.Image == "" {
		return m.restoreFolder(ctx, record)
	}
	saved, err := engine.Parse(record.Container)
	if err != nil {
		return err
	}
	like := saved
	if j.Old != nil {
		// The present settings, which someone may have tightened since the snapshot.
		if like, err = engine.Parse(j.Old); err != nil {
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
func (m *Manager) prepareNew(ctx context.Context, record *Record, like *engine.Container, j *journal) error {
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
	old, err := engine.Parse(j.Old)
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
	if err := m.engine.Rename(ctx, old.ID, name+asideMark+"old"); !errors.Is(err, engine.ErrNoContainer) {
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
	old, err := engine.Parse(j.Old)
	if err == nil {
		_, err = m.engine.Inspect(ctx, old.ID)
	}
	if err != nil && j.Old != nil && before.Image == "" {
		return err
	}
	if err := cmp.Or(m.engine.Remove(ctx, cmp.Or(j.New, record.Target+asideMark+"new")), m.restoreFolder(ctx, before)); err != nil || j.Old == nil {
		return err
	}
	if errors.Is(err, engine.ErrNoContainer) {
		return m.finish(ctx, before, j)
	}
	return m.bringIn(ctx, old.ID, record.Target, old.State.Running)
}
