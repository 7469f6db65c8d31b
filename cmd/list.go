package cmd

import (
	"context"

	"github.com/spf13/cobra"

	"egg-checkpoint/internal/analysis/summary"
	"egg-checkpoint/internal/query"
	"egg-checkpoint/internal/ui/text"
)

func newList(a *app) *cobra.Command {
	var selected selection
	command := &cobra.Command{
		Use:   "list",
		Short: "List checkpoints, newest first",
		Long:  "WORK is the pipeline, else the issue, else the branch. OUTCOME is how the\nsession ended, else the commit. TOKENS is the run's input and output so far.",
		Example: `egg-checkpoint --demo list --agent-type checker
egg-checkpoint --demo list --status failed --jq '.[].id'
egg-checkpoint --demo list --file billing/refund.go --since 2026-03-02`,
		Args: takes(),
		RunE: a.action(func(ctx context.Context, _ []string) error {
			return selected.printList(ctx, a, query.ListRequest{}, func(rows []summary.Row) text.Rows { return text.List(rows, a.settings.Zone) })
		}),
	}
	selected.addFlags(a, command, query.ListLimit)
	return command
}
