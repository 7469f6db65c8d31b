package cmd

import (
	"context"

	"github.com/spf13/cobra"

	"egg-checkpoint/completions"
	"egg-checkpoint/internal/analysis/cost"
	"egg-checkpoint/internal/analysis/price"
	"egg-checkpoint/internal/snapshot"
	"egg-checkpoint/internal/ui/text"
	"egg-checkpoint/output"
)

func newShow(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "show ID|SHA",
		Short: "Show one checkpoint: its task, outcome, files, failures and cost",
		Long:  "The start of an id or SHA is enough, and so is a name such as HEAD.\n--json prints the checkpoint as stored.",
		Example: `egg-checkpoint --demo show ckpt-1c081c6a
egg-checkpoint --demo show ckpt-1c081c6a --jq '.tool_calls[].name'`,
		Args:              takes(referenceArgument),
		ValidArgsFunction: completions.Checkpoints(a.known),
		RunE:              a.action(func(ctx context.Context, args []string) error { return runShow(ctx, a, args[0]) }),
	}
}

func runShow(ctx context.Context, a *app, argument string) error {
	shown, err := a.findCheckpoint(ctx, argument)
	if err != nil {
		return err
	}
	var spent cost.Line
	var snapshots []snapshot.Snapshot
	if a.printer.Format == output.Table {
		prices, err := price.Load(a.settings.Prices)
		if err != nil {
			return err
		}
		spent = cost.Of(shown.Checkpoint.TokensByModel(), prices)
		shown.WarnUnpriced(spent.Unpriced)
		if shelf, exists := shelfOf(a.settings); exists {
			snapshots = shelf.Of(shown.Checkpoint)
		}
	}
	return respond(ctx, a, &shown.Meta, text.Show(shown, spent, snapshots, a.settings.Zone))
}
