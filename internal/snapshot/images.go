package snapshot

import (
	"context"
	"fmt"
	"os"

	"egg-checkpoint/internal/base/disk"
)

// imageMark names an image that is to be removed unless its snapshot has a record. It is written before the image is made,
// and again before the record is removed, so that a kill at any point leaves no image behind for good.
type imageMark struct {
	Version int    `json:"version"`
	Host    string `json:"host"`
	Image   string `json:"image"`
}

func (m *Manager) markImage(record *Record) error {
	return disk.KeepVersioned(m.path("images", record.ID), imageMark{formatVersion, record.Host, string(record.Image)})
}

// removeUnusedImages removes each marked image that has no record. One that cannot be removed keeps its mark.
func (m *Manager) removeUnusedImages(ctx context.Context) {
	// A mark that cannot be listed now waits for a later prune.
	ids, _ := m.names("images")
	for _, id := range ids {
		var mark imageMark
		err := disk.ReadVersioned(m.path("images", id), &mark, formatVersion)
		if _, statErr := os.Stat(m.path("records", id)); err == nil && os.IsNotExist(statErr) {
			err = m.removeImage(ctx, id, mark)
		}
		if err == nil {
			_ = os.Remove(m.path("images", id))
		} else {
			m.Note("The image %s stays until a later prune: %v", mark.Image, err)
		}
	}
}

func (m *Manager) removeImage(ctx context.Context, id string, mark imageMark) error {
	containers, err := m.connect(ctx)
	if err != nil {
		return err
	} else if containers.Host() != mark.Host {
		return fmt.Errorf("it is at %s", mark.Host)
	}
	// A diff that was killed leaves its scratch container.
	if err := containers.Remove(ctx, diffContainerName(id)); err != nil {
		return err
	}
	return containers.RemoveImage(ctx, mark.Image)
}
