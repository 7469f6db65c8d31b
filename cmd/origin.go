package cmd

import (
	"context"

	"github.com/spf13/cobra"

	"egg-checkpoint/internal/access"
	"egg-checkpoint/internal/config"
)

const lookAtOrigin = "look-at-origin"

// newLookAtOrigin is what a reading command leaves running, so that it need not wait for an origin that had no store.
func newLookAtOrigin(a *app) *cobra.Command {
	return &cobra.Command{
		Use: lookAtOrigin, Short: "Find out whether origin has a store by now", Hidden: true, Args: takes(),
		RunE: a.action(func(ctx context.Context, _ []string) error {
			_, err := read(a, func(r *access.Reader) (bool, error) { return true, r.LookAtOrigin(ctx) })
			return err
		}),
	}
}

func (a *app) lookAtOriginInBackground() {
	top, _ := config.CheckoutTop(a.settings)
	startInBackground("cache", lookAtOrigin, "--repo-path", top)
}
