package cmd

import (
	"cmp"
	"context"
	"errors"

	"github.com/spf13/cobra"

	"egg-checkpoint/internal/access"
	"egg-checkpoint/internal/base/fault"
	"egg-checkpoint/internal/text"
	"egg-checkpoint/internal/view"
	"egg-checkpoint/output"
)

func newDoctor(a *app) *cobra.Command {
	return &cobra.Command{
		Use:               "doctor",
		Short:             "Show how the store is found, and what to mend",
		Long:              "It also lists each agent's sessions and hooks.\nIt exits 1 if no store can be read.",
		Example:           "egg-checkpoint --demo doctor",
		Args:              takes(),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: a.action(func(ctx context.Context, _ []string) error {
			diagnosis, err := read(a, func(r *access.Reader) (*access.Diagnosis, error) { return r.Diagnose(ctx), ctx.Err() })
			if err == nil {
				diagnoseSpool(a, diagnosis)
				diagnosePrograms(ctx, a, diagnosis)
				diagnoseGitHook(ctx, a, diagnosis)
				err = output.Print(ctx, a.printer, view.Doctor(diagnosis))
			}
			if err == nil && !diagnosis.OK {
				return errors.New("no store can be read")
			}
			return err
		}),
	}
}

func diagnoseSpool(a *app, d *access.Diagnosis) {
	spool, exists := spoolOf(a.settings)
	if !exists {
		return
	}
	for _, waiting := range spool.Undelivered() {
		d.Undelivered += waiting.Count
		found := text.Plural(waiting.Count, "checkpoint") + " undelivered"
		if waiting.LastError != "" {
			found += ": " + waiting.LastError
		} else if waiting.Store != "" {
			found += " to " + waiting.Store
		}
		next := cmp.Or(waiting.Next, "Run `egg-checkpoint capture flush`.")
		if waiting.Refused > 0 {
			next = "Run `egg-checkpoint capture spool list`, then retry, relabel or drop what was refused."
		}
		d.AddProblem("spool", access.StepWarning, fault.WithNext(errors.New(found), "%s", next))
	}
	for _, warning := range spool.Warnings() {
		d.Add("index", access.StepWarning, "%s", warning)
	}
	if d.Undelivered == 0 {
		d.Add("spool", access.StepOK, "nothing is waiting")
	}
}
