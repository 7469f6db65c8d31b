package cmd

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/completions"
	"egg-checkpoint/internal/snapshot"
	"egg-checkpoint/internal/view"
	"egg-checkpoint/output"
)

func newSnapshotRemove(a *app) *cobra.Command {
	return &cobra.Command{
		Use:               "rm ID...",
		Short:             "Remove snapshots",
		Example:           "egg-checkpoint snapshot rm snap-3f9a",
		Args:              cobra.MinimumNArgs(1),
		ValidArgsFunction: completeSnapshots,
		RunE: a.snapshotAction(func(ctx context.Context, m *snapshot.Manager, ids []string) (err error) {
			records := make([]*snapshot.Record, len(ids))
			for i, id := range ids {
				records[i], err = m.Find(id)
				if err != nil {
					return err
				}
			}
			return removeSnapshots(ctx, a, m, records)
		}),
	}
}

func removeSnapshots(ctx context.Context, a *app, m *snapshot.Manager, records []*snapshot.Record) error {
	removed, err := m.Remove(ctx, records)
	if err != nil {
		return err
	}
	return output.Print(ctx, a.printer, view.SnapshotsRemoved(removed))
}

func newSnapshotPrune(a *app) *cobra.Command {
	const defaultKeep = 10
	keep, olderThan, dryRun := defaultKeep, "", false
	command := &cobra.Command{
		Use:               "prune",
		Short:             "Remove old snapshots, and whatever none of them needs",
		Example:           "egg-checkpoint snapshot prune --older-than 2w --keep 1",
		Args:              takes(),
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	flags := command.Flags()
	command.RunE = a.snapshotAction(func(ctx context.Context, m *snapshot.Manager, _ []string) (err error) {
		var age time.Duration
		if flags.Changed("older-than") {
			age, err = checkpoint.ParseAge(olderThan)
			if err != nil {
				return invalidFlag("older-than", olderThan, err)
			} else if !flags.Changed("keep") {
				keep = 0
			}
		}
		expired := m.Expired(keep, time.Now().Add(-age))
		if !dryRun {
			return removeSnapshots(ctx, a, m, expired)
		}
		planned := snapshot.Removed{DryRun: true}
		for _, record := range expired {
			planned.IDs = append(planned.IDs, record.ID)
		}
		return output.Print(ctx, a.printer, view.SnapshotsRemoved(planned))
	})
	addCount(command, &keep, "keep", fmt.Sprintf("Keep each target's newest N (default %d; 0 with --older-than)", defaultKeep))
	flags.StringVar(&olderThan, "older-than", "", "Remove only those older than this `AGE`, such as 2w")
	completions.Values(command, "older-than", nil)
	flags.BoolVar(&dryRun, "dry-run", false, "Show what would be removed, and remove nothing")
	return command
}
