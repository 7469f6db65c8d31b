package cmd

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"egg-checkpoint/internal/base/fault"
	"egg-checkpoint/internal/store/cache"
	"egg-checkpoint/internal/view"
	"egg-checkpoint/output"
)

func newCache(a *app) *cobra.Command {
	command := &cobra.Command{
		Use:     "cache",
		Short:   "Look at the cache, or clear it",
		Long:    "The cache is disposable. EGG_CHECKPOINT_CACHE_DIR moves it.",
		Example: "egg-checkpoint cache info",
	}
	command.AddCommand(
		newCacheCommand(a, "info", "Show what is cached, and how large it is", func(_ context.Context, root string) ([]cache.Usage, error) {
			return cache.Survey(root)
		}),
		newCacheCommand(a, "clear", "Remove everything that is cached", cache.Clear),
		newLookAtOrigin(a),
	)
	return needsSubcommand(command)
}

func newCacheCommand(a *app, name, short string, act func(ctx context.Context, root string) ([]cache.Usage, error)) *cobra.Command {
	return &cobra.Command{
		Use:               name,
		Short:             short,
		Example:           "egg-checkpoint cache " + name,
		Args:              takes(),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: a.action(func(ctx context.Context, _ []string) error {
			if a.settings.CacheDir == "" {
				return fault.WithNext(errors.New("there is no cache folder"), "Set HOME or EGG_CHECKPOINT_CACHE_DIR.")
			}
			stores, err := act(ctx, a.settings.CacheDir)
			if err != nil {
				return err
			}
			return output.Print(ctx, a.printer, view.Cache(a.settings.CacheDir, stores, name == "clear", a.now()))
		}),
	}
}
