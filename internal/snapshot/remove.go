package snapshot

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/base/disk"
	"egg-checkpoint/internal/base/fault"
)

// Removed says what was removed.
type Removed struct {
	IDs    []string `json:"removed"`
	Freed  int64    `json:"freed_bytes"`
	DryRun bool     `json:"dry_run"`
}

// Expired returns the snapshots to prune: those taken before a time, apart from the newest keep of each target
// and those that a running or interrupted command needs.
func (m *Manager) Expired(keep int, before time.Time) (expired []*Record) {
	// Remove reports a record that cannot be read, and Interruptions a journal.
	records, _ := m.Records()
	journals, _ := m.journals()
	seen := map[string]int{}
	for _, record := range records {
		target := strings.Join(record.resources(), "\x00")
		seen[target]++
		needed := slices.ContainsFunc(journals, func(j *journal) bool { return j.needs(record.ID) })
		if seen[target] > keep && record.CreatedAt < checkpoint.At(before) && !needed {
			expired = append(expired, record)
		}
	}
	return expired
}

// Remove deletes snapshots, and then all content and images that no snapshot needs.
func (m *Manager) Remove(ctx context.Context, records []*Record) (removed Removed, err error) {
	for _, record := range records {
		if err := m.removeRecord(ctx, record); err != nil {
			return removed, err
		}
		removed.IDs = append(removed.IDs, record.ID)
	}
	unlock, err := disk.Lock(ctx, m.lockPath(contentLock))
	if err != nil {
		return removed, err
	}
	defer unlock()
	m.removeUnusedImages(ctx)
	kept, err := m.Records()
	var manifests []string
	for _, record := range kept {
		for _, saved := range record.savedFolders(record.Git) {
			manifests = append(manifests, saved.manifest)
		}
	}
	if err == nil {
		removed.Freed, err = m.objects.RemoveUnused(manifests)
	}
	if err != nil {
		m.Warn("no space was freed, since what the other snapshots need is not known: %v", err)
	}
	return removed, nil
}

// removeRecord deletes a snapshot's record. It takes the target's locks, so that no snapshot goes while a rollback needs it.
func (m *Manager) removeRecord(ctx context.Context, record *Record) error {
	unlock, err := m.lock(ctx, record.resources(), true)
	if err != nil {
		return err
	}
	defer unlock()
	for _, j := range m.journalsOf(record.resources()) {
		if !j.needs(record.ID) {
			continue
		}
		if !j.Running {
			return fault.WithNext(fmt.Errorf("an interrupted rollback still needs %s", record.ID),
				"%s If it is gone for good, remove %s.", fault.Next(j.interruption()), m.journalPath(j.Resources))
		}
		if err := m.removeJournal(j.Resources); err != nil {
			return err
		}
	}
	if record.Image != "" {
		// On a full disk there is no room for the mark, and freeing some matters more than one image.
		if err := m.markImage(record); err != nil {
			m.Warn("remove the image %s yourself", record.Image)
		}
	}
	err = os.Remove(m.path("records", record.ID))
	if !os.IsNotExist(err) {
		return err
	}
	return nil
}
