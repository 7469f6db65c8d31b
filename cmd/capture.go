package cmd

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/completions"
	"egg-checkpoint/internal/access"
	"egg-checkpoint/internal/agent/all"
	"egg-checkpoint/internal/base/fault"
	"egg-checkpoint/internal/capture"
	"egg-checkpoint/internal/capture/hooks"
	"egg-checkpoint/internal/config"
	"egg-checkpoint/internal/text"
	"egg-checkpoint/internal/view"
	"egg-checkpoint/output"
)

type captureOptions struct {
	labelFlags
	commit string
	dryRun bool
}

func newCapture(a *app) *cobra.Command {
	var options captureOptions
	command := &cobra.Command{
		Use:   "capture [PATH...]",
		Short: "Record coding agents' sessions as checkpoints",
		Long: `It reads transcripts, by default this checkout's, and redacts secrets. They stay
on this machine unless you have named a store, a gateway or a checkpoint
repository. Sessions of other repositories need --store.`,
		Example: `egg-checkpoint capture
egg-checkpoint capture --dry-run ~/.claude/projects
egg-checkpoint capture --commit HEAD --issue 42`,
		Args: cobra.ArbitraryArgs,
		RunE: a.action(func(ctx context.Context, paths []string) error { return options.run(ctx, a, paths) }),
	}
	command.Flags().BoolVar(&options.dryRun, "dry-run", false, "Show what would be stored, and store nothing")
	command.Flags().StringVar(&options.commit, "commit", "", "Record the going session at this commit's `SHA`")
	completions.Values(command, "commit", []string{"HEAD"})
	options.addFlags(command)
	command.AddCommand(newInstall(a), newUninstall(a), newFlush(a), newSpool(a), newHook(a))
	return command
}

// spoolOf gives read access to the spool, without making its folder.
func spoolOf(s *config.Settings) (spool capture.Spool, exists bool) {
	return capture.Spool{Dir: filepath.Join(s.DataDir, capture.SpoolFolder)}, s.DataDir != "" && !s.Demo
}

// record gives work a recorder, with a progress bar if it takes long.
func record[T any](a *app, work func(*capture.Recorder) (T, error)) (result T, err error) {
	if a.settings.Demo {
		return result, fault.Usagef("the demo store cannot be written: leave --demo out")
	}
	spool, err := a.settings.DataFolder(capture.SpoolFolder)
	if err != nil {
		return result, err
	}
	return withProgress(a, "Capturing", func(opener *access.Opener) (T, error) {
		return work(&capture.Recorder{Opener: opener, Spool: capture.Spool{Dir: spool}, Agents: all.Agents()})
	})
}

func (o *captureOptions) run(ctx context.Context, a *app, paths []string) error {
	labels, err := o.labels(a)
	if err != nil {
		return err
	}
	if slices.Contains(paths, "") {
		return fault.Usagef("a path is empty: %w", checkpoint.ErrEmptyValue)
	}
	report, err := record(a, func(recorder *capture.Recorder) (_ *capture.Report, err error) {
		if o.flags.Changed("commit") {
			labels.Commit, err = recorder.ResolveCommit(ctx, o.commit)
			if err != nil {
				return nil, err
			}
		}
		report, err := recorder.Capture(ctx, capture.Request{Paths: paths, Labels: labels, DryRun: o.dryRun})
		if top, found := config.CheckoutTop(a.settings); found && err == nil && len(paths) == 0 && labels.Commit == "" {
			for _, program := range hooks.Programs() {
				if problem := checkHookRuns(ctx, recorder, program, top, time.Time{}); problem != nil {
					report.Warnings = append(report.Warnings, fault.Sentence(problem))
				}
			}
		}
		return report, err
	})
	if errors.Is(err, capture.ErrNoSession) {
		a.streams.Notef("Nothing was recorded: %v. To record the commit anyway, give a transcript's path.", err)
		report, err = &capture.Report{DryRun: o.dryRun}, nil
	}
	wasStored := func(s capture.Skipped) bool { return s.Reason == capture.AlreadyStored }
	if report != nil && len(o.given()) > 0 && slices.ContainsFunc(report.Skipped, wasStored) {
		defer a.streams.Warnf("what was already stored keeps the labels that it has: a checkpoint never changes")
	}
	return a.reportCapture(ctx, report, err, paths)
}

// reportCapture fails where a file that the user named could not be read, or where nothing could.
func (a *app) reportCapture(ctx context.Context, report *capture.Report, err error, named []string) error {
	if report == nil || report.DryRun && err != nil {
		return err
	}
	problems := report.FormatProblems()
	for _, problem := range problems {
		report.Warnings = append(report.Warnings, fault.Sentence(problem))
	}
	if printErr := output.Print(ctx, a.printer, view.Captured(report, a.settings.Zone)); err == nil {
		err = printErr
	}
	failed, namedFailed := 0, false
	for _, skipped := range report.Skipped {
		if skipped.Failed {
			failed, namedFailed = failed+1, namedFailed || slices.Contains(named, string(skipped.Transcript))
			a.streams.Warnf("skipped %s: %s", skipped.Transcript, skipped.Reason)
		}
	}
	for _, warning := range report.Warnings {
		a.streams.Warnf("%s", warning)
	}
	if report.Undelivered > 0 && err == nil {
		a.streams.Warnf("%s still in the spool; see `egg-checkpoint capture spool list`", text.Plural(report.Undelivered, "checkpoint"))
	}
	if report.BadLines > 0 {
		a.streams.Warnf("skipped %s that did not parse, or of a kind that this version does not know", text.Plural(report.BadLines, "line"))
	}
	nothingRead := failed > 0 && failed == len(report.Skipped)+len(report.Added)
	switch {
	case err != nil:
		return err
	case namedFailed || nothingRead:
		return errors.New(text.Plural(failed, "transcript") + " could not be read")
	case len(named) > 0 && report.LeftAllOut():
		return errors.New("nothing was stored, since none of these sessions is known to be this repository's")
	case a.settings.Strict && failed+report.BadLines+len(problems) > 0:
		return errors.New("something was skipped, and --strict is set")
	}
	return nil
}

func newFlush(a *app) *cobra.Command {
	var skipRefused bool
	command := &cobra.Command{
		Use:               "flush",
		Short:             "Deliver what is waiting in the spool",
		Long:              "A sandbox runs this before it exits. It exits 1 if anything is left waiting.",
		Example:           "egg-checkpoint capture flush",
		Args:              takes(),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: a.action(func(ctx context.Context, _ []string) error {
			report, err := record(a, func(recorder *capture.Recorder) (*capture.Report, error) { return recorder.Flush(ctx, !skipRefused) })
			return a.reportCapture(ctx, report, err, nil)
		}),
	}
	command.Flags().BoolVar(&skipRefused, "skip-refused", false, "Do not try again what a store has refused")
	return command
}
