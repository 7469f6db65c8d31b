package cmd

import (
	"context"

	"github.com/spf13/cobra"

	"egg-checkpoint/internal/ask"
	"egg-checkpoint/internal/base/fault"
	"egg-checkpoint/internal/view"
)

func newList(a *app) *cobra.Command {
	return commandOf(a, ask.List, cobra.Command{
		Long: "WORK is the pipeline, else the issue, else the branch. OUTCOME is how the\n" +
			"session ended, else the commit. A column that is empty is left out. COST is what\n" +
			"the run spent since its previous row in the table, so the column adds up.",
		Example: `egg-checkpoint --demo list --agent-type checker
egg-checkpoint --demo list --person sample --sort cost
egg-checkpoint --demo list --status failed --jq '.[].id'
egg-checkpoint --demo list --changed billing/refund.go --since 2026-03-02`,
	}, func(ctx context.Context, _ *ask.ListRequest, list *ask.CheckpointList) error {
		return respond(ctx, a, &list.Meta, view.List(list.Rows, a.settings.Zone))
	})
}

// newBrowse is the question of context, about one issue and laid out by session.
func newBrowse(a *app) *cobra.Command {
	browse := ask.List
	browse.Name, browse.Summary, browse.Detail = "browse --issue NUMBER", "List an issue's checkpoints by session", ""
	browse.Defaults = func() *ask.ListRequest { return &ask.Context.Defaults().ListRequest }
	return commandOf(a, browse, cobra.Command{
		Example: "egg-checkpoint --demo browse --issue 42",
		PreRunE: func(command *cobra.Command, _ []string) error {
			if !command.Flags().Changed("issue") {
				return fault.Usagef("browse needs --issue NUMBER")
			}
			return nil
		},
	}, func(ctx context.Context, _ *ask.ListRequest, list *ask.CheckpointList) error {
		return respond(ctx, a, &list.Meta, view.Browse(list.Rows, a.settings.Zone))
	})
}

func newContext(a *app) *cobra.Command {
	return commandOf(a, ask.Context, cobra.Command{
		Example: "egg-checkpoint --demo context --pipeline issue-42 --files",
	}, func(ctx context.Context, request *ask.ContextRequest, list *ask.CheckpointList) error {
		return respond(ctx, a, &list.Meta, view.Context(list.Rows, request.Files, a.settings.Zone))
	})
}

func newTimeline(a *app) *cobra.Command {
	return commandOf(a, ask.Timeline, cobra.Command{
		Example: "egg-checkpoint --demo timeline --pipeline issue-42",
	}, func(ctx context.Context, _ *ask.Selection, answer *ask.Runs) error {
		return respond(ctx, a, &answer.Meta, view.Timeline(answer.Runs, a.settings.Zone))
	})
}
