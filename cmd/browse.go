package cmd

import (
	"context"

	"github.com/spf13/cobra"

	"egg-checkpoint/internal/analysis/summary"
	"egg-checkpoint/internal/base/fault"
	"egg-checkpoint/internal/query"
	"egg-checkpoint/internal/ui/text"
)

func newBrowse(a *app) *cobra.Command {
	var selected selection
	command := &cobra.Command{
		Use:     "browse --issue NUMBER",
		Short:   "List an issue's checkpoints by session",
		Example: "egg-checkpoint --demo browse --issue 42",
		Args:    takes(),
		RunE: a.action(func(ctx context.Context, _ []string) error {
			if !selected.flags.Changed("issue") {
				return fault.Usagef("browse needs --issue NUMBER")
			}
			return selected.printList(ctx, a, query.ListRequest{}, func(rows []summary.Row) text.Rows { return text.Browse(rows, a.settings.Zone) })
		}),
	}
	selected.addFlags(a, command, query.BrowseLimit)
	return command
}
