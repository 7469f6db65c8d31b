package cmd

import (
	"context"

	"github.com/spf13/cobra"

	"egg-checkpoint/internal/analysis/timeline"
	"egg-checkpoint/internal/query"
	"egg-checkpoint/internal/ui/text"
)

func newTimeline(a *app) *cobra.Command {
	var selected selection
	command := &cobra.Command{
		Use:     "timeline",
		Short:   "Draw who ran when, with commits and failures",
		Example: "egg-checkpoint --demo timeline --pipeline issue-42",
		Args:    takes(),
		RunE: a.action(func(ctx context.Context, _ []string) error {
			request := query.ListRequest{Include: query.Include{Run: true}}
			list, err := selected.list(ctx, a, &request)
			if err == nil {
				err = respond(ctx, a, &list.Meta, text.Timeline(timeline.Runs(list.Rows), a.settings.Zone))
			}
			if err == nil {
				a.noteExtent(list, &request)
			}
			return err
		}),
	}
	selected.addFlags(a, command, 200)
	return command
}
