package snapshot

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"egg-checkpoint/internal/snapshot/container"
	"egg-checkpoint/internal/snapshot/filetree"
)

// Manager takes, restores and removes snapshots, for one command.
type Manager struct {
	Catalog
	Labels Labels
	// Note prints progress for the user, and Warn prints a warning.
	Note, Warn func(format string, args ...any)

	dataDir    string
	objects    filetree.Objects
	containers *container.Client
	// checkContent makes a snapshot check that content saved earlier is still there.
	// It is slower, so it is set only before a change.
	checkContent bool
	// warned has the warnings that warnOnce has given.
	warned []string
}

// Open returns a manager of the snapshots in dir, which is FolderName inside the data folder.
func Open(dir string) (*Manager, error) {
	dir, err := filepath.EvalSymlinks(dir)
	objects := filetree.Objects{Dir: filepath.Join(dir, "objects")}
	return &Manager{Catalog: Catalog{dir}, dataDir: filepath.Dir(dir), objects: objects}, err
}

func (m *Manager) connect(ctx context.Context) (_ *container.Client, err error) {
	if m.containers == nil {
		m.containers, err = container.Connect(ctx)
	}
	return m.containers, err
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

func (m *Manager) warnLeftAlone(names []string) {
	const shown = 10
	for _, name := range names[:min(len(names), shown)] {
		m.warnOnce("not rolled back, since it may be another worktree's work: " + name)
	}
	if len(names) > shown {
		m.warnOnce(fmt.Sprintf("%d more refs or worktrees are not rolled back, for the same reason", len(names)-shown))
	}
}
