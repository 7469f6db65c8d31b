package cmd

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"egg-checkpoint/internal/reader"
	"egg-checkpoint/internal/view"
	"egg-checkpoint/output"
)

func newDoctor(a *app) *cobra.Command {
	return &cobra.Command{
		Use:               "doctor",
		Short:             "Show how the store is found, and what to mend",
		Long:              "It exits 1 if no store can be read.",
		Example:           "egg-checkpoint --demo doctor",
		Args:              takes(),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: a.action(func(ctx context.Context, _ []string) error {
			diagnosis, err := read(a, func(r *reader.Reader) (*reader.Diagnosis, error) { return r.Diagnose(ctx), ctx.Err() })
			if err == nil {
				err = output.Print(ctx, a.printer, view.Doctor(diagnosis))
			}
			if err == nil && !diagnosis.OK {
				return errors.New("no store can be read")
			}
			return err
		}),
	}
}
