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

	"egg-checkpoint/internal/base/disk"
	"egg-checkpoint/internal/base/fault"
	"egg-checkpoint/internal/base/process"
	"egg-checkpoint/internal/base/versioned"
	"egg-checkpoint/internal/snapshot/container"
)

// journal records that a target must be brought to a snapshot. It is written before the first change and removed
// after the last, so a journal whose target is unlocked was left by a command that died. Every step can be repeated.
type journal struct {
	Version   int      `json:"version"`
	Resources []string `json:"resources"`
	Snapshot  string   `json:"snapshot"`
	// Running is set while a protected command runs, before any rollback has begun.
	Running bool `json:"running"`
	// Undo is the state to go back to if the snapshot cannot be reached.
	Undo string `json:"undo"`
	// Old is the container that is being replaced, if it exists. New is the id of its replacement,
	// set once that is known to be confined in the same way.
	Old json.RawMessage `json:"old,omitempty"`
	New string          `json:"new"`
}

func (m *Manager) journalPath(resources []string) string {
	return m.path("journal", disk.NameFor(resources[0]))
}

func (m *Manager) writeJournal(j *journal) error {
	return versioned.Keep(m.journalPath(j.Resources), j)
}

func (m *Manager) removeJournal(j *journal) error {
	err := os.Remove(m.journalPath(j.Resources))
	disk.SyncFolder(filepath.Dir(m.journalPath(j.Resources)))
	return err
}

func (m *Manager) journals() (journals []*journal, err error) {
	for _, name := range m.names("journal") {
		var j journal
		readErr := versioned.Read(m.path("journal", name), &j, formatVersion)
		switch {
		case readErr == nil && len(j.Resources) > 0:
			journals = append(journals, &j)
		case !errors.Is(readErr, fs.ErrNotExist):
			err = cmp.Or(err, readErr)
		}
	}
	return journals, err
}

// Recover finishes the rollbacks that killed commands left. One that fails is reported, and tried again by the next command.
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

// resumeOn finishes each interrupted rollback that concerns a resource whose lock the caller holds.
func (m *Manager) resumeOn(ctx context.Context, held []string) error {
	isHeld := func(resource string) bool { return slices.Contains(held, resource) }
	// Recover has reported any that cannot be read.
	journals, _ := m.journals()
	for _, j := range journals {
		if !slices.ContainsFunc(j.Resources, isHeld) {
			continue
		}
		others := slices.DeleteFunc(slices.Clone(j.Resources), isHeld)
		unlock, err := m.lock(ctx, others, false)
		if err == nil {
			err = m.resume(ctx, j)
			unlock()
		}
		if err != nil {
			return fault.WithNext(fmt.Errorf("an interrupted rollback of the %s is still unfinished: %w", j.Resources[0], err),
				"Fix that and run any snapshot command, or remove %s to leave things as they are.", m.journalPath(j.Resources))
		}
	}
	return nil
}

// resume finishes an interrupted rollback. It saves the present state first, since someone may have gone on working after the kill.
func (m *Manager) resume(ctx context.Context, j *journal) error {
	record, err := m.read(j.Snapshot)
	if err != nil {
		return err
	}
	target, err := m.currentTarget(ctx, record)
	if err != nil {
		return err
	}
	process.KillMarked(runMark(record))
	if old, err := container.Parse(j.Old); err == nil && (target.container == nil || !target.container.State.Running) {
		// The old container is about to go, under whichever name it has by now.
		if current, err := m.containers.Inspect(ctx, old.ID); err == nil {
			target.container = current
		}
	}
	latest, err := m.savePresent(ctx, target, "before finishing a rollback to "+record.ID)
	if err != nil {
		return err
	}
	latest = m.dropRepeat(latest)
	m.Warn("a command was interrupted, so %s is being rolled back to %s; its state until now is %s",
		record.Target, record.ID, cmp.Or(latest, j.Undo))
	if j.Running {
		return m.rollBack(ctx, record, target, latest)
	}
	return m.finishOrUndo(ctx, record, j)
}

// dropRepeat removes the new snapshot id if it equals the one before it, and returns the id of the one that is kept.
// Otherwise a rollback that is stuck would leave one more snapshot at every try.
func (m *Manager) dropRepeat(id string) (kept string) {
	records, _ := m.Records()
	isRepeat := len(records) > 1 && records[0].ID == id && records[0].Image == "" &&
		records[0].Manifest == records[1].Manifest && records[0].Reason == records[1].Reason
	if !isRepeat {
		return id
	}
	err := os.Remove(m.path("records", id))
	if err == nil {
		return records[1].ID
	}
	return id
}
