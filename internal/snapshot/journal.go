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
)

// journal records that a target is being changed. It is written before the first change and removed after the last,
// so a journal whose target is unlocked was left by a command that died. Nothing acts on such a journal by itself,
// since someone may have gone on working there.
type journal struct {
	Version   int      `json:"version"`
	Resources []string `json:"resources"`
	Snapshot  string   `json:"snapshot"`
	// Running is set while the command of `snapshot run` runs, before any rollback has begun.
	Running bool `json:"running"`
	// Undo is the state to go back to if the snapshot cannot be reached.
	Undo string `json:"undo"`
	// Old is the container that is being replaced, if it exists. New is the id of its replacement,
	// set once that is known to have the same limits and isolation.
	Old json.RawMessage `json:"old,omitempty"`
	New string          `json:"new"`
}

func (m *Manager) journalPath(resources []string) string {
	return m.path("journal", disk.NameFor(resources[0]))
}

func (m *Manager) writeJournal(j *journal) error {
	return disk.KeepVersioned(m.journalPath(j.Resources), j)
}

// removeJournal removes the journal of a target whose locks the caller holds, if it has one.
func (m *Manager) removeJournal(resources []string) error {
	path := m.journalPath(resources)
	err := os.Remove(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	disk.SyncFolder(filepath.Dir(path))
	return err
}

// journals lists the journals, and the first reason why any cannot be read.
func (m *Manager) journals() (journals []*journal, unreadable error) {
	names, unreadable := m.names("journal")
	for _, name := range names {
		var j journal
		err := disk.ReadVersioned(m.path("journal", name), &j, formatVersion)
		switch {
		case err == nil && len(j.Resources) > 0:
			journals = append(journals, &j)
		case !errors.Is(err, fs.ErrNotExist):
			unreadable = cmp.Or(unreadable, err)
		}
	}
	return journals, unreadable
}

func (j *journal) needs(id string) bool { return j.Snapshot == id || j.Undo == id }

// interruption says in what state a command that died has left its target, and what the user can do.
func (j *journal) interruption() error {
	const keep = "`snapshot create` on it accepts it as it is."
	if j.Running {
		return fault.WithNext(fmt.Errorf("a command in the %s was interrupted, and its changes were not rolled back", j.Resources[0]),
			"`egg-checkpoint snapshot restore %s` rolls back all that has changed since it began, and %s", j.Snapshot, keep)
	}
	undo := ""
	if j.Undo != "" {
		undo = fmt.Sprintf("`snapshot restore %s` undoes it, ", j.Undo)
	}
	return fault.WithNext(fmt.Errorf("a rollback of the %s was interrupted, and may be half done", j.Resources[0]),
		"`egg-checkpoint snapshot restore %s` finishes it, %sand %s", j.Snapshot, undo, keep)
}

// Interruptions describes each command that died while it was changing a target. It changes nothing.
func (m *Manager) Interruptions(ctx context.Context) (interruptions []error) {
	journals, unreadable := m.journals()
	if unreadable != nil {
		interruptions = append(interruptions, unreadable)
	}
	for _, j := range journals {
		unlock, err := m.lock(ctx, j.Resources[:1], false)
		if err != nil {
			continue
		}
		// The command may have ended well since its journal was read.
		if _, err := os.Stat(m.journalPath(j.Resources)); err == nil {
			interruptions = append(interruptions, j.interruption())
		}
		unlock()
	}
	return interruptions
}

// journalsOf lists the journals that concern any of some resources. If the caller holds their locks, dead commands left them.
func (m *Manager) journalsOf(resources []string) []*journal {
	// Interruptions reports any that cannot be read.
	journals, _ := m.journals()
	isAsked := func(resource string) bool { return slices.Contains(resources, resource) }
	return slices.DeleteFunc(journals, func(j *journal) bool { return !slices.ContainsFunc(j.Resources, isAsked) })
}
