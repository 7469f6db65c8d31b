package snapshot

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"egg-checkpoint/internal/base/disk"
	"egg-checkpoint/internal/base/fault"
)

// contentLock is shared by the commands that save, and taken alone to remove unused content. Without it, content that
// has no record yet would be removed. Every release must use the same name.
const contentLock = "shelf"

func (m *Manager) lockPath(name string) string { return filepath.Join(m.Dir, "locks", name) }

// heldVariable tells a command under `snapshot run` which locks its parent holds, since waiting for those would never end.
const heldVariable = "EGG_CHECKPOINT_SNAPSHOT_HELD"

// lock takes the exclusive lock of each resource. If another command has one, it waits, or without wait returns disk.ErrBusy.
func (m *Manager) lock(ctx context.Context, resources []string, wait bool) (unlock func(), err error) {
	var unlocks []func()
	unlock = func() {
		for _, release := range unlocks {
			release()
		}
	}
	for _, resource := range resources {
		release, err := m.lockOne(ctx, resource, wait)
		if err != nil {
			unlock()
			return nil, err
		}
		unlocks = append(unlocks, release)
	}
	return unlock, nil
}

func (m *Manager) lockOne(ctx context.Context, resource string, wait bool) (unlock func(), err error) {
	name := disk.NameFor(resource)
	unlock, err = disk.TryLock(m.lockPath(name))
	if !errors.Is(err, disk.ErrBusy) || !wait {
		return unlock, err
	}
	if strings.Contains(os.Getenv(heldVariable), name) {
		return nil, fault.WithNext(fmt.Errorf("this runs under a `snapshot run` of the same %s", resource), "Run it before or after that.")
	}
	m.Note("Waiting for another command on the %s.", resource)
	return disk.Lock(ctx, m.lockPath(name))
}

// lockTarget locks a target. It inspects a container again, since a command that we waited for may have replaced it.
func (m *Manager) lockTarget(ctx context.Context, target *Target) (unlock func(), err error) {
	unlock, err = m.lock(ctx, target.record().resources(), true)
	if err != nil || target.container == nil {
		return unlock, err
	}
	target.container, err = m.containers.Inspect(ctx, target.Name)
	if err != nil {
		unlock()
		return nil, err
	}
	return unlock, nil
}
