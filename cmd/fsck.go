package cmd

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"egg-checkpoint/internal/access"
	"egg-checkpoint/internal/base/fault"
	"egg-checkpoint/internal/store"
	"egg-checkpoint/internal/view"
	"egg-checkpoint/output"
)

func newFsck(a *app) *cobra.Command {
	var repair bool
	command := &cobra.Command{
		Use:               "fsck",
		Short:             "Check a store's index and files, and repair the index",
		Long:              "It reads every checkpoint, and exits 1 if a problem is left. A repair is a new\ncommit, and changes no checkpoint.",
		Example:           "egg-checkpoint fsck\negg-checkpoint fsck --repair --checkpoint-repo acme/checkpoints",
		Args:              takes(),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: a.action(func(ctx context.Context, _ []string) error {
			health, err := withProgress(a, "Checking the store", func(opener *access.Opener) (*store.Health, error) {
				return opener.Check(ctx, repair)
			})
			if err != nil {
				return err
			}
			if health.NoStore {
				return fault.WithNext(fmt.Errorf("there is no store to check in %s", health.Store), "Name it with --checkpoint-repo or --store.")
			}
			if err := output.Print(ctx, a.printer, view.Health(health)); err != nil || health.OK {
				return err
			}
			next := "Restore those files from the branch's history."
			if !health.Repaired && slices.ContainsFunc(health.Problems, func(p store.Problem) bool { return p.InIndex }) {
				next = "Run it again with --repair to rebuild the index."
			}
			return fault.WithNext(errors.New("the store has problems"), "%s", next)
		}),
	}
	command.Flags().BoolVar(&repair, "repair", false, "Rebuild the index from the files, if it is at fault")
	return command
}
