package cmd

import (
	"context"

	"github.com/spf13/cobra"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/access"
	"egg-checkpoint/internal/ask"
	"egg-checkpoint/internal/view"
)

func newSync(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "sync",
		Short: "Fill the cache, so that every later answer is quick",
		Long: "No command needs it: each reads what it lacks. After a sync, --offline can\n" +
			"answer everything. An interrupted sync goes on where it stopped.",
		Example:           "egg-checkpoint --demo sync",
		Args:              takes(),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: a.action(func(ctx context.Context, _ []string) error {
			synced, err := read(a, func(r *access.Reader) (*ask.Synced, error) { return r.Sync(ctx) })
			if err != nil {
				return err
			}
			if synced.NoStore {
				a.streams.Notef("%s", synced.WhyEmpty(&checkpoint.Filter{}, ""))
			}
			return respond(ctx, a, &synced.Meta, view.Synced(synced))
		}),
	}
}
