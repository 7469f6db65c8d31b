package cmd

import (
	"context"

	"github.com/spf13/cobra"

	"egg-checkpoint/internal/analysis/summary"
	"egg-checkpoint/internal/query"
	"egg-checkpoint/internal/ui/text"
)

func newContext(a *app) *cobra.Command {
	var selected selection
	var request query.ListRequest
	command := &cobra.Command{
		Use:     "context",
		Short:   "Show who did what, by phase and agent",
		Example: "egg-checkpoint --demo context --pipeline issue-42 --files",
		Args:    takes(),
		RunE: a.action(func(ctx context.Context, _ []string) error {
			return selected.printList(ctx, a, request, func(rows []summary.Row) text.Rows {
				return text.Context(rows, request.Include.Files, a.settings.Zone)
			})
		}),
	}
	command.Flags().BoolVar(&request.Include.Files, "files", false, "Include the files that each agent touched")
	selected.addFlags(a, command, query.ContextLimit)
	return command
}
