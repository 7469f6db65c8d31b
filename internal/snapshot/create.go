package snapshot

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"fmt"
	"os"
	"time"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/base/disk"
)

// record returns a record that has only the target filled in.
func (t *Target) record() *Record {
	return &Record{Version: formatVersion, Snapshot: Snapshot{Type: t.Type, Target: t.Name, Folder: checkpoint.Label(t.Folder)}}
}

// Create takes a snapshot, with the target's declared strategy unless another is asked for.
// It accepts the target as it is, so an interrupted command is no longer reported.
func (m *Manager) Create(ctx context.Context, target *Target, asked string) (*Record, error) {
	unlock, err := m.lockTarget(ctx, target)
	if err != nil {
		return nil, err
	}
	defer unlock()
	record, err := m.takeAndWarn(ctx, target, asked, "created")
	if err != nil || record.Strategy == None {
		return record, err
	}
	return record, m.removeJournal(record.resources())
}

func (m *Manager) takeAndWarn(ctx context.Context, target *Target, asked, reason string) (*Record, error) {
	record, err := m.take(ctx, target, asked, reason)
	if err != nil {
		return nil, err
	}
	if record.Strategy == None {
		m.Warn("the strategy is none: nothing of %s was saved, and no change to it can be rolled back", target.Name)
	}
	m.warnNotCovered(record.NotCovered)
	return record, nil
}

// take saves a target, whose locks the caller holds. The record is written last, so a snapshot that is listed is whole.
func (m *Manager) take(ctx context.Context, target *Target, asked, reason string) (_ *Record, err error) {
	record := target.record()
	record.Strategy, err = chooseStrategy(target.Type, asked)
	if err != nil {
		return nil, err
	}
	unlock, err := disk.Share(ctx, m.lockPath(contentLock))
	if err != nil {
		return nil, err
	}
	defer unlock()
	record.ID = newID()
	record.CreatedAt = checkpoint.At(time.Now())
	record.Reason = reason
	record.Labels = m.Labels
	switch record.Strategy {
	case Commit:
		err = m.saveContainer(ctx, target, record)
	case Copy:
		err = m.saveFolder(ctx, target, record)
	}
	if err == nil {
		err = disk.KeepVersioned(m.path("records", record.ID), record)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot take a snapshot of %s: %w", target.Name, err)
	}
	// If the mark stays, a later prune finds the record and only drops the mark.
	_ = os.Remove(m.path("images", record.ID))
	return record, nil
}

// saveContainer commits a container to an image. It also copies a dev container's workspace, which a commit leaves out.
func (m *Manager) saveContainer(ctx context.Context, target *Target, record *Record) error {
	// The image's registry is localhost, so that no push can send it anywhere.
	record.Image = checkpoint.Label("localhost/egg-checkpoint-snapshot:" + record.ID)
	record.Host = m.containers.Host()
	record.Container = target.container.Raw
	siblings, err := m.unsavedSiblings(ctx, target)
	record.NotCovered = append(target.notCovered(), siblings...)
	if err == nil {
		err = m.markImage(record)
	}
	if err == nil {
		err = m.containers.Commit(ctx, target.container.ID, string(record.Image))
	}
	if err != nil || target.Folder == "" {
		return err
	}
	return m.saveFolder(ctx, target, record)
}

func newID() string {
	var random [6]byte
	// It never returns an error.
	_, _ = rand.Read(random[:])
	return idPrefix + hex.EncodeToString(random[:])
}
