package cmd

import (
	"context"

	"github.com/spf13/cobra"

	"egg-checkpoint/internal/base/fault"
	"egg-checkpoint/internal/query"
	"egg-checkpoint/internal/query/question"
	"egg-checkpoint/internal/ui/text"
)

func newSearch(a *app) *cobra.Command {
	return commandOf(a, question.Search, cobra.Command{
		Example: `egg-checkpoint --demo search --text 'connection refused'
egg-checkpoint --demo search --text lock --agent-type reviewer_code`,
		Args: func(command *cobra.Command, args []string) error {
			if len(args) > 0 && !command.Flags().Changed("text") {
				return fault.Usagef("unexpected argument %.60q: give the text as --text %.60q", args[0], args[0])
			}
			return takes()(command, args)
		},
	}, func(ctx context.Context, request *question.SearchRequest, list *query.List) error {
		return respond(ctx, a, &list.Meta, text.Search(list.Rows, request.Text, a.settings.Zone))
	})
}
