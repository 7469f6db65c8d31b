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
	"egg-checkpoint/internal/snapshot"
	"egg-checkpoint/internal/view"
	"egg-checkpoint/output"
)

type targetOptions struct {
	flags                                              *pflag.FlagSet
	container, devcontainer, dir, strategy, checkpoint string
}

func (o *targetOptions) addFlags(command *cobra.Command) {
	o.flags = command.Flags()
	o.flags.StringVar(&o.container, "container", "", "Save the container with this `NAME`")
	o.flags.StringVar(&o.devcontainer, "devcontainer", "", "Save this `FOLDER`'s dev container, and its workspace")
	o.flags.StringVar(&o.dir, "dir", "", "Save this `FOLDER`")
	o.flags.StringVar(&o.strategy, "strategy", "", "How to save, by `NAME`; none saves nothing")
	o.flags.StringVar(&o.checkpoint, "checkpoint", "", "Tie the snapshot to the checkpoint with this `ID`")
	completions.Values(command, "strategy", snapshot.Strategies())
	completions.Values(command, "container", nil)
	completions.Values(command, "checkpoint", nil)
}

func (o *targetOptions) target(ctx context.Context, m *snapshot.Manager) (_ *snapshot.Target, err error) {
	if asked := o.strategy; o.flags.Changed("strategy") {
		o.strategy, err = checkpoint.OneOf(asked, snapshot.Strategies())
		if err != nil {
			return nil, invalidFlag("strategy", asked, err)
		}
	}
	if o.flags.Changed("checkpoint") {
		reference, err := checkpoint.ParseReference(o.checkpoint)
		if err != nil {
			return nil, invalidFlag("checkpoint", o.checkpoint, err)
		}
		m.Labels.Checkpoint = checkpoint.Label(reference.String())
	}
	given := slices.DeleteFunc([]string{"container", "devcontainer", "dir"}, func(name string) bool { return !o.flags.Changed(name) })
	switch {
	case len(given) != 1:
		return nil, fault.Usagef("give exactly one of --container, --devcontainer and --dir")
	case strings.TrimSpace(o.container+o.devcontainer+o.dir) == "":
		return nil, invalidFlag(given[0], "", checkpoint.ErrEmptyValue)
	case o.container != "":
		return m.FindContainer(ctx, o.container)
	case o.devcontainer != "":
		return m.FindDevcontainer(ctx, o.devcontainer)
	}
	return m.FindFolder(o.dir)
}

func newSnapshotCreate(a *app) *cobra.Command {
	var options targetOptions
	command := &cobra.Command{
		Use:   "create",
		Short: "Take a snapshot",
		Example: "egg-checkpoint snapshot create --dir . --jq .id\n" +
			"egg-checkpoint snapshot create --container agent --checkpoint ckpt-1c081c6a",
		Args: takes(),
		RunE: a.snapshotAction(func(ctx context.Context, m *snapshot.Manager, _ []string) error {
			target, err := options.target(ctx, m)
			if err != nil {
				return err
			}
			progress := a.streams.StartProgress("Saving")
			record, err := m.Create(ctx, target, options.strategy)
			progress.Stop()
			if err != nil {
				return err
			}
			return output.Print(ctx, a.printer, view.SnapshotCreated(record.Snapshot))
		}),
	}
	options.addFlags(command)
	return command
}

func newSnapshotRun(a *app) *cobra.Command {
	var options targetOptions
	command := &cobra.Command{
		Use:   "run [flags] -- COMMAND...",
		Short: "Run a command, and roll back if it fails",
		Long: "The command runs in the container, or else in the folder. Its exit code is ours.\n" +
			"If no snapshot can be taken, it does not run.",
		Example: "egg-checkpoint snapshot run --dir . -- make generate",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return fault.Usagef("run needs a command, after --")
			}
			return nil
		},
		RunE: a.snapshotAction(func(ctx context.Context, m *snapshot.Manager, args []string) error {
			target, err := options.target(ctx, m)
			if err != nil {
				return err
			}
			s := a.streams
			protected := snapshot.Command{Args: args, In: s.In, Out: s.Out, Errors: s.Err, OnTerminal: s.InIsTerminal}
			code, err := m.Run(ctx, target, options.strategy, protected)
			if code != 0 {
				return exitError{code, err}
			}
			return err
		}),
	}
	options.addFlags(command)
	// The command's own flags are not ours.
	command.Flags().SetInterspersed(false)
	return command
}
