package cmd

import (
	"context"
	"os"
	"os/exec"

	"github.com/spf13/cobra"

	"egg-checkpoint/internal/access"
	"egg-checkpoint/internal/base/process"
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

// lookAtOriginInBackground leaves the look to a later command if it cannot start.
func (a *app) lookAtOriginInBackground() {
	self, err := os.Executable()
	if err != nil {
		return
	}
	top, _ := config.CheckoutTop(a.settings)
	look := exec.Command(self, "cache", lookAtOrigin, "--repo-path", top)
	process.Detach(look)
	if look.Start() == nil {
		// The MCP server outlives it.
		go func() { _ = look.Wait() }()
	}
}
