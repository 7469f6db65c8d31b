package cmd

import (
	"context"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/ask"
	"egg-checkpoint/internal/base/fault"
	"egg-checkpoint/internal/config"
	"egg-checkpoint/internal/snapshot"
	"egg-checkpoint/internal/view"
	"egg-checkpoint/output"
)

func newSnapshot(a *app) *cobra.Command {
	command := &cobra.Command{
		Use:   "snapshot",
		Short: "Save a container or a folder, and roll it back",
		Long:  "Snapshots stay in your data folder and in the container engine. They are never\npushed.",
		Example: `egg-checkpoint snapshot run --devcontainer . -- make migrate
egg-checkpoint snapshot create --dir .`,
	}
	command.AddCommand(
		newSnapshotRun(a), newSnapshotCreate(a), newSnapshotList(a), newSnapshotDiff(a), newSnapshotRestore(a),
		newSnapshotRemove(a), newSnapshotPrune(a), newSnapshotTypes(a),
	)
	return needsSubcommand(command)
}

// snapshotAction wraps a command that needs the snapshots. It first warns of each target that a killed command has left.
func (a *app) snapshotAction(run func(ctx context.Context, m *snapshot.Manager, args []string) error) func(*cobra.Command, []string) error {
	return a.action(func(ctx context.Context, args []string) error {
		m, err := a.openSnapshots()
		if err != nil {
			return err
		}
		for _, interruption := range m.Interruptions(ctx) {
			a.streams.Warnf("%s", fault.Sentence(interruption))
		}
		return run(ctx, m, args)
	})
}

func (a *app) openSnapshots() (*snapshot.Manager, error) {
	if a.settings.Demo {
		return nil, fault.Usagef("the demo has no snapshots: leave --demo out")
	}
	dir, err := a.settings.DataFolder(snapshot.FolderName)
	if err != nil {
		return nil, err
	}
	m, err := snapshot.Open(dir)
	work := a.environmentLabels()
	m.Labels = snapshot.Labels{
		Pipeline: checkpoint.Label(work.Pipeline), Issue: work.Issue,
		Phase: checkpoint.Label(work.Phase), Role: checkpoint.Label(work.Agent),
	}
	m.Note, m.Warn = a.streams.Notef, a.streams.Warnf
	return m, err
}

// snapshotCatalog gives read access to the snapshots, without making their folder.
func snapshotCatalog(s *config.Settings) (catalog snapshot.Catalog, exists bool) {
	return snapshot.Catalog{Dir: filepath.Join(s.DataDir, snapshot.FolderName)}, s.DataDir != ""
}

func completeSnapshots(command *cobra.Command, _ []string, typed string) (ids []cobra.Completion, _ cobra.ShellCompDirective) {
	if s, err := config.Load(command.Root().PersistentFlags()); err == nil {
		if catalog, exists := snapshotCatalog(s); exists {
			records, _ := catalog.Records()
			for _, record := range records {
				if strings.HasPrefix(record.ID, typed) {
					ids = append(ids, record.ID)
				}
			}
		}
	}
	return ids, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
}

func newSnapshotTypes(a *app) *cobra.Command {
	return &cobra.Command{
		Use:               "types",
		Short:             "List the types of resource, and how each is saved",
		Example:           "egg-checkpoint snapshot types",
		Args:              takes(),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: a.action(func(ctx context.Context, _ []string) error {
			return output.Print(ctx, a.printer, view.SnapshotTypes(snapshot.Types()))
		}),
	}
}

func newSnapshotList(a *app) *cobra.Command {
	return &cobra.Command{
		Use:               "list",
		Short:             "List snapshots, newest first",
		Example:           "egg-checkpoint snapshot list",
		Args:              takes(),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: a.snapshotAction(func(ctx context.Context, m *snapshot.Manager, _ []string) error {
			records, unreadable := m.Records()
			var meta ask.Meta
			if unreadable != nil {
				meta.Warn(ask.Skipped, "the list is incomplete: %v", unreadable)
			} else if len(records) == 0 {
				defer a.streams.Notef("No snapshots in %s.", m.Dir)
			}
			snapshots := make([]snapshot.Snapshot, len(records))
			for i, record := range records {
				snapshots[i] = record.Snapshot
			}
			return respond(ctx, a, &meta, view.Snapshots(snapshots, a.settings.Zone))
		}),
	}
}

func newSnapshotDiff(a *app) *cobra.Command {
	return &cobra.Command{
		Use:               "diff ID",
		Short:             "List what has changed since a snapshot",
		Example:           "egg-checkpoint snapshot diff snap-3f9a",
		Args:              takes("a snapshot's id"),
		ValidArgsFunction: completeSnapshots,
		RunE: a.snapshotAction(func(ctx context.Context, m *snapshot.Manager, args []string) error {
			record, err := m.Find(args[0])
			if err != nil {
				return err
			}
			changes, err := m.Diff(ctx, record)
			if err != nil {
				return err
			}
			if len(changes) == 0 {
				defer a.streams.Notef("Nothing that %s covers has changed.", record.ID)
			}
			return output.Print(ctx, a.printer, view.SnapshotChanges(changes))
		}),
	}
}
