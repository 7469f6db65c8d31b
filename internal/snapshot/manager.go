package snapshot

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/base/disk"
	"egg-checkpoint/internal/base/fault"
	"egg-checkpoint/internal/base/versioned"
	"egg-checkpoint/internal/snapshot/container"
	"egg-checkpoint/internal/snapshot/filetree"
)

// Manager takes, restores and removes snapshots, for one command.
type Manager struct {
	Shelf
	Labels Labels
	// Note prints progress for the user, and Warn prints a warning.
	Note, Warn func(format string, args ...any)

	dataDir    string
	objects    filetree.Objects
	containers *container.Client
	// checkContent makes a snapshot check that content saved earlier is still there. It is slower, so it is set only before a change.
	checkContent bool
	warned       []string
}

// Open returns a manager of the snapshots in dir, which is Folder inside the data folder.
func Open(dir string) (*Manager, error) {
	dir, err := filepath.EvalSymlinks(dir)
	objects := filetree.Objects{Dir: filepath.Join(dir, "objects")}
	return &Manager{Shelf: Shelf{dir}, dataDir: filepath.Dir(dir), objects: objects}, err
}

func (m *Manager) connect(ctx context.Context) (_ *container.Client, err error) {
	if m.containers == nil {
		m.containers, err = container.Connect(ctx)
	}
	return m.containers, err
}

func (m *Manager) lockPath(name string) string { return filepath.Join(m.Dir, "locks", name) }

// heldVariable tells a command under `snapshot run` which locks its parent holds, since waiting for those would never end.
const heldVariable = "EGG_CHECKPOINT_SNAPSHOT_HELD"

// lock takes the exclusive lock of each resource. If another command has one, it waits, or without wait returns disk.ErrBusy.
func (m *Manager) lock(ctx context.Context, resources []string, wait bool) (unlock func(), err error) {
	var unlocks []func()
	unlock = func() {
		for _, one := range unlocks {
			one()
		}
	}
	for _, resource := range resources {
		one, err := disk.TryLock(m.lockPath(disk.NameFor(resource)))
		if errors.Is(err, disk.ErrBusy) && wait {
			if strings.Contains(os.Getenv(heldVariable), disk.NameFor(resource)) {
				err = fault.WithNext(fmt.Errorf("this runs under a `snapshot run` of the same %s", resource),
					"Run it before or after that.")
			} else {
				m.Note("Waiting for another command on the %s.", resource)
				one, err = disk.Lock(ctx, m.lockPath(disk.NameFor(resource)))
			}
		}
		if err != nil {
			unlock()
			return nil, err
		}
		unlocks = append(unlocks, one)
	}
	return unlock, nil
}

func (t *Target) record() *Record {
	return &Record{Version: formatVersion, Snapshot: Snapshot{Type: t.Type, Target: t.Name, Folder: checkpoint.Label(t.Folder)}}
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

func (m *Manager) warnNotCovered(what []string) {
	for _, one := range what {
		m.warnOnce("not covered, so not rolled back: " + one)
	}
}

// warnOnce gives a warning unless this command has given it, since a restore meets the same things when it asks and when it acts.
func (m *Manager) warnOnce(warning string) {
	if !slices.Contains(m.warned, warning) {
		m.warned = append(m.warned, warning)
		m.Warn("%s", warning)
	}
}

// take saves a target, whose locks the caller holds. The record is written last, so a snapshot that is listed is whole.
func (m *Manager) take(ctx context.Context, target *Target, asked, reason string) (_ *Record, err error) {
	record := target.record()
	record.Strategy, err = chooseStrategy(target.Type, asked)
	if err != nil {
		return nil, err
	}
	// This lock keeps Remove from sweeping, which would take our new content for unused.
	unlock, err := disk.Share(ctx, m.lockPath("shelf"))
	if err != nil {
		return nil, err
	}
	defer unlock()
	random := sha256.Sum256([]byte(rand.Text()))
	record.ID = fmt.Sprintf("%s%x", idPrefix, random[:6])
	record.CreatedAt, record.Reason, record.Labels = checkpoint.At(time.Now()), reason, m.Labels
	save := strategies[record.Strategy]
	err = save(m, ctx, target, record)
	if err == nil {
		err = versioned.Keep(m.path("records", record.ID), record)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot take a snapshot of %s: %w", target.Name, err)
	}
	_ = os.Remove(m.path("images", record.ID))
	return record, nil
}

// looseImage is an image to remove once nothing needs it.
type looseImage struct {
	Version int    `json:"version"`
	Host    string `json:"host"`
	Image   string `json:"image"`
}

// markLoose notes a record's image for sweepImages, which removes it if the record does not exist by then.
func (m *Manager) markLoose(record *Record) error {
	return versioned.Keep(m.path("images", record.ID), looseImage{formatVersion, record.Host, string(record.Image)})
}

// saveContainer commits a container to an image. It also copies a dev container's workspace, which a commit leaves out.
func (m *Manager) saveContainer(ctx context.Context, target *Target, record *Record) error {
	// The host in the name is this machine, so that no push could send it anywhere.
	record.Image = checkpoint.Label("localhost/egg-checkpoint-snapshot:" + record.ID)
	record.Host, record.Container, record.NotCovered = m.containers.Host(), target.container.Raw, target.notCovered()
	siblings, err := m.unsavedSiblings(ctx, target)
	record.NotCovered = append(record.NotCovered, siblings...)
	if err == nil {
		err = m.markLoose(record)
	}
	if err == nil {
		err = m.containers.Commit(ctx, target.container.ID, string(record.Image))
	}
	if err != nil || target.Folder == "" {
		return err
	}
	return m.saveFolder(ctx, target, record)
}
