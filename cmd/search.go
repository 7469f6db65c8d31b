package cmd

import (
	"context"

	"github.com/spf13/cobra"

	"egg-checkpoint/completions"
	"egg-checkpoint/internal/analysis/summary"
	"egg-checkpoint/internal/base/fault"
	"egg-checkpoint/internal/query"
	"egg-checkpoint/internal/ui/text"
)

func newSearch(a *app) *cobra.Command {
	var selected selection
	var request query.ListRequest
	command := &cobra.Command{
		Use:   "search --text TEXT",
		Short: "Find text in what agents said and were told",
		Long:  "The text is matched as it stands, in any letter case. It is not a pattern.",
		Example: `egg-checkpoint --demo search --text 'connection refused'
egg-checkpoint --demo search --text lock --agent-type reviewer_code`,
		Args: func(command *cobra.Command, args []string) error {
			if len(args) > 0 && request.Text == "" {
				return fault.Usagef("unexpected argument %.60q: give the text as --text %.60q", args[0], args[0])
			}
			return takes()(command, args)
		},
		RunE: a.action(func(ctx context.Context, _ []string) error {
			if request.Text == "" {
				return fault.Usagef("search needs --text TEXT, which must not be empty")
			}
			return selected.printList(ctx, a, request, func(rows []summary.Row) text.Rows { return text.Search(rows, request.Text, a.settings.Zone) })
		}),
	}
	command.Flags().StringVar(&request.Text, "text", "", "The `TEXT` to find")
	completions.Values(command, "text", nil)
	selected.addFlags(a, command, query.SearchLimit)
	return command
}
