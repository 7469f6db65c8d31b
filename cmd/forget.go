package cmd

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/access"
	"egg-checkpoint/internal/ask"
	"egg-checkpoint/internal/ask/param"
	"egg-checkpoint/internal/base/fault"
	"egg-checkpoint/internal/capture"
	"egg-checkpoint/internal/store"
	"egg-checkpoint/internal/view"
	"egg-checkpoint/output"
)

type forgetOptions struct {
	ask.ForgetRequest
	dryRun, yes, allRepos bool
}

func newForget(a *app) *cobra.Command {
	var options forgetOptions
	command := &cobra.Command{
		Use:   "forget",
		Short: "Take runs out of a store for good, and keep their spend",
		Long: `It needs --session, --person or --before; other filters narrow the choice. Whole
runs lose their words, titles and paths: in the store and its history, in their
forks, and in this machine's own store, cache and spool. In a checkout, it
spares other repositories' runs. It says what will go, and asks.`,
		Example: `egg-checkpoint forget --session 3f9a2c1e --dry-run
egg-checkpoint forget --before 90d --repo acme/shop --yes`,
	}
	before := param.Param{
		Name: "before", Placeholder: "WHEN", Usage: "Runs that had ended before this time, date or age", Type: param.String,
		Get: func() string { return options.Before.String() },
		Set: func(value string, now time.Time) (err error) {
			options.Before, err = checkpoint.ParseStart(value, now)
			return err
		},
	}
	bound := bindParams(a, command, append([]param.Param{before}, param.Filter(&options.Filter)...))
	command.Flags().BoolVar(&options.allRepos, "all-repos", false, "In a shared store, also take the runs of other repositories")
	command.Flags().BoolVar(&options.dryRun, "dry-run", false, "Show what would be forgotten, and change nothing")
	command.Flags().BoolVarP(&options.yes, "yes", "y", false, "Do not ask")
	command.RunE = a.action(func(ctx context.Context, args []string) error {
		if err := bound.read(args); err != nil {
			return err
		}
		if err := options.Check(); err != nil {
			return err
		}
		return options.run(ctx, a)
	})
	return command
}

func (o *forgetOptions) run(ctx context.Context, a *app) error {
	opener := a.newOpener()
	defer opener.Close()
	progress := a.streams.StartProgress("Reading the store")
	opener.Progress = progress.Set
	var spool access.Spool
	waiting := store.None("")
	if own, exists := spoolOf(a.settings); exists {
		// Where no capture could tell its destination, none is waiting for it.
		destination, _ := (&capture.Recorder{Opener: opener}).Destination(ctx)
		spool, waiting = own, own.Waiting(destination)
	}
	reader := access.NewReader(opener)
	o.Machine = machine{a, reader}
	plan, err := reader.PlanForget(ctx, o.ForgetRequest, waiting, !o.allRepos)
	progress.Stop()
	if err != nil {
		return err
	}
	report := plan.ForgetReport
	report.DryRun = o.dryRun
	switch {
	case len(report.Runs)+report.Already == 0 && o.Before == 0:
		err = fmt.Errorf("no run matches %s in %s", o.Filter.String(), report.Store)
		err = fault.WithNext(err, "`egg-checkpoint list` shows the sessions that are there.")
		return a.deliver(&report.Meta, func() error { return err })
	case o.dryRun || len(report.Runs)+report.Already == 0:
		return respond(ctx, a, &report.Meta, view.Forgotten(report, a.settings.Zone))
	}
	return a.deliver(&report.Meta, func() error {
		if err := o.confirm(ctx, a, report); err != nil {
			return err
		}
		if err := plan.Do(ctx, spool, checkpoint.At(a.now())); err != nil {
			return err
		}
		return output.Print(ctx, a.printer, view.Forgotten(report, a.settings.Zone))
	})
}

func (o *forgetOptions) confirm(ctx context.Context, a *app, report *ask.ForgetReport) error {
	if o.yes || len(report.Runs) == 0 {
		return nil
	}
	for _, line := range view.ForgetPlan(report, a.settings.Zone) {
		a.streams.Notef("%s", line)
	}
	if a.streams.Confirm(ctx, "This cannot be undone. Go on?") {
		return nil
	}
	return fault.WithNext(errors.New("nothing was forgotten"), "Answer y, or give --yes.")
}
