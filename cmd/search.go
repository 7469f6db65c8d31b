package cmd

import (
	"context"

	"github.com/spf13/cobra"

	"egg-checkpoint/internal/ask"
	"egg-checkpoint/internal/base/fault"
	"egg-checkpoint/internal/view"
)

func newSearch(a *app) *cobra.Command {
	return commandOf(a, ask.Search, cobra.Command{
		Example: `egg-checkpoint --demo search refund lock
egg-checkpoint --demo search '"connection refused"' --agent-type tester
egg-checkpoint --demo search discount tax --role user
egg-checkpoint --demo search --text 'connection refused'
egg-checkpoint --demo search --text 'go test' --tool-calls`,
		Args: func(command *cobra.Command, args []string) error {
			switch hasText := command.Flags().Changed("text"); {
			case hasText && len(args) > 0:
				return fault.Usagef("unexpected argument %.60q: put all of --text in quotes, or leave --text out to search by words", args[0])
			case !hasText && len(args) == 0:
				return fault.Usagef("search needs some words, or --text TEXT")
			}
			return nil
		},
	}, func(ctx context.Context, request *ask.SearchRequest, list *ask.CheckpointList) error {
		if request.Words != nil {
			return respond(ctx, a, &list.Meta, view.Sessions(list.Rows, a.settings.Zone))
		}
		return respond(ctx, a, &list.Meta, view.Search(list.Rows, request.Text, a.settings.Zone))
	})
}
