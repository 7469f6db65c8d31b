package cmd

import (
	"context"

	"github.com/spf13/cobra"

	"egg-checkpoint/internal/ask"
	"egg-checkpoint/internal/view"
)

func newList(a *app) *cobra.Command {
	return commandOf(a, ask.List, cobra.Command{
		Long: "The table's COST does add up: it is what a run spent since its previous row.",
		Example: `egg-checkpoint --demo list --person sample --sort cost
egg-checkpoint --demo list --changed billing/refund.go --since 2026-03-02
egg-checkpoint --demo list --status failed --jq '.[].id'`,
	}, func(ctx context.Context, _ *ask.ListRequest, list *ask.CheckpointList) error {
		return respond(ctx, a, &list.Meta, view.List(list.Rows, a.settings.Zone))
	})
}

// newBrowse is the question of list, laid out in groups.
func newBrowse(a *app) *cobra.Command {
	browse := ask.List
	browse.Name, browse.Summary, browse.Detail = "browse", "Show recent work by pull request or branch", ""
	browse.Defaults = func() *ask.ListRequest { return &ask.Context.Defaults().ListRequest }
	browse.Answer = func(ctx context.Context, env *ask.Env, request *ask.ListRequest) (*ask.CheckpointList, error) {
		request.ByLines = request.Filter.Issue == 0
		return ask.List.Answer(ctx, env, request)
	}
	return commandOf(a, browse, cobra.Command{
		Long:    "With --issue, it shows that issue's checkpoints by session.",
		Example: "egg-checkpoint --demo browse --since 2026-03-03\negg-checkpoint --demo browse --issue 42",
	}, func(ctx context.Context, request *ask.ListRequest, list *ask.CheckpointList) error {
		if request.Filter.Issue != 0 {
			return respond(ctx, a, &list.Meta, view.BySession(list.Rows, a.settings.Zone))
		}
		return respond(ctx, a, &list.Meta, view.ByWork(list.Rows, a.settings.Zone))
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
