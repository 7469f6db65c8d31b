package cmd

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/completions"
	"egg-checkpoint/internal/base/fault"
	"egg-checkpoint/internal/capture"
	"egg-checkpoint/internal/config"
	"egg-checkpoint/internal/view"
	"egg-checkpoint/output"
)

func newSpool(a *app) *cobra.Command {
	command := &cobra.Command{
		Use:     "spool",
		Short:   "List, retry, relabel or drop what waits for a store",
		Long:    "An ID is a checkpoint's id, the start of one, or a session's id.",
		Example: "egg-checkpoint capture spool list",
	}
	command.AddCommand(newSpoolList(a), newSpoolRetry(a), newSpoolRelabel(a), newSpoolDrop(a))
	return needsSubcommand(command)
}

func newSpoolList(a *app) *cobra.Command {
	return &cobra.Command{
		Use:               "list",
		Short:             "Show what waits, and the store's whole reason",
		Example:           "egg-checkpoint capture spool list",
		Args:              takes(),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: a.action(func(ctx context.Context, _ []string) error {
			items := []capture.Item{}
			if spool, exists := spoolOf(a.settings); exists {
				items = append(items, spool.Items()...)
			}
			return output.Print(ctx, a.printer, view.Spooled(items, a.settings.Zone))
		}),
	}
}

// spoolCommand makes a command that takes the ids of things in the spool.
func spoolCommand(name, short, long, example string) *cobra.Command {
	return &cobra.Command{
		Use: name + " ID...", Short: short, Long: long, Example: "egg-checkpoint capture spool " + name + " " + example,
		ValidArgsFunction: completeSpool,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return fault.Usagef("%s needs an id from `egg-checkpoint capture spool list`", name)
			}
			return nil
		},
	}
}

func completeSpool(command *cobra.Command, _ []string, _ string) (ids []string, _ cobra.ShellCompDirective) {
	loaded, err := config.Load(command.Root().PersistentFlags())
	if err != nil {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	if spool, exists := spoolOf(loaded); exists {
		for _, item := range spool.Items() {
			ids = append(ids, output.Safe(item.ID)+"\t"+item.State)
		}
	}
	return ids, cobra.ShellCompDirectiveNoFileComp
}

func newSpoolRetry(a *app) *cobra.Command {
	command := spoolCommand("retry", "Send checkpoints that were refused again",
		"With the whole id of a dropped one, it lets the next capture make that again.", "ckpt-3f9a")
	command.RunE = a.action(func(ctx context.Context, names []string) error {
		report, err := record(a, func(recorder *capture.Recorder) (*capture.Report, error) {
			names = slices.DeleteFunc(names, func(id string) bool {
				wasDropped := recorder.Spool.Undrop(id)
				if wasDropped {
					a.streams.Notef("%s was dropped. The next capture of its session makes it again.", id)
				}
				return wasDropped
			})
			items, err := recorder.Spool.Find(names)
			if err != nil || len(items) == 0 {
				return nil, err
			}
			return recorder.Retry(ctx, items)
		})
		return a.reportCapture(ctx, report, err, nil)
	})
	return command
}

func newSpoolRelabel(a *app) *cobra.Command {
	var labels labelFlags
	var repo string
	command := spoolCommand("relabel", "Change the labels of waiting checkpoints, and send them",
		"Only the labels that are given as flags change.", "ckpt-3f9a --repo acme/shop")
	labels.addFlags(command)
	command.Flags().StringVar(&repo, "repo", "", "The repository that the work was in, as `OWNER/NAME`")
	completions.Values(command, "repo", nil)
	command.Flags().VisitAll(func(flag *pflag.Flag) { flag.Usage, _, _ = strings.Cut(flag.Usage, "; else ") })
	command.RunE = a.action(func(ctx context.Context, names []string) error {
		changed, err := labels.over(checkpoint.Filter{}, a)
		if err != nil {
			return err
		}
		if err := checkpoint.ValidateRepo(repo); command.Flags().Changed("repo") && err != nil {
			return invalidFlag("repo", repo, err)
		}
		if repo == "" && len(labels.given()) == 0 {
			return fault.Usagef("relabel needs a label to change, such as --repo OWNER/NAME")
		}
		report, err := record(a, func(recorder *capture.Recorder) (*capture.Report, error) {
			items, err := recorder.Spool.Find(names)
			if err == nil {
				err = recorder.Spool.Relabel(items, changed, repo)
			}
			if err != nil {
				return nil, err
			}
			return recorder.Retry(ctx, items)
		})
		return a.reportCapture(ctx, report, err, nil)
	})
	return command
}

func newSpoolDrop(a *app) *cobra.Command {
	command := spoolCommand("drop", "Give up on waiting checkpoints",
		"The transcripts are untouched, and later captures pass over what was dropped.\n"+
			"To keep a session's words out for good, and its spend in, use `forget`.", "ckpt-3f9a")
	command.RunE = a.action(func(ctx context.Context, names []string) error {
		items, err := record(a, func(recorder *capture.Recorder) ([]capture.Item, error) {
			items, err := recorder.Spool.Find(names)
			if err != nil {
				return nil, err
			}
			return items, recorder.Spool.Drop(items)
		})
		if err != nil {
			return err
		}
		return output.Print(ctx, a.printer, view.Dropped(items))
	})
	return command
}
