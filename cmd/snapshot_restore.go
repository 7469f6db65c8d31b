package cmd

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"egg-checkpoint/internal/base/fault"
	"egg-checkpoint/internal/snapshot"
	"egg-checkpoint/internal/view"
	"egg-checkpoint/output"
)

func newSnapshotRestore(a *app) *cobra.Command {
	var yes bool
	command := &cobra.Command{
		Use:               "restore ID",
		Short:             "Roll back to a snapshot",
		Long:              "It says what will change, and asks. The present state is saved first, so a\nrestore can be undone.",
		Example:           "egg-checkpoint snapshot restore snap-3f9a --yes",
		Args:              takes("a snapshot's id"),
		ValidArgsFunction: completeSnapshots,
		RunE: a.snapshotAction(func(ctx context.Context, m *snapshot.Manager, args []string) error {
			record, err := m.Find(args[0])
			if err != nil {
				return err
			}
			restored, err := m.Restore(ctx, record, func(changes []snapshot.Change) error {
				for _, line := range view.RestorePlan(record.Snapshot, changes) {
					a.streams.Notef("%s", line)
				}
				if yes || a.streams.Confirm(ctx, "Go on?") {
					return nil
				}
				return fault.WithNext(errors.New("nothing was restored"), "Answer y, or give --yes.")
			})
			if err != nil {
				return err
			}
			return output.Print(ctx, a.printer, view.SnapshotRestored(restored))
		}),
	}
	command.Flags().BoolVarP(&yes, "yes", "y", false, "Do not ask")
	return command
}
