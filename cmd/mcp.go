package cmd

import (
	"context"

	"github.com/spf13/cobra"

	"egg-checkpoint/internal/ask"
	"egg-checkpoint/internal/serve/mcpserver"
)

func newMCP(a *app) *cobra.Command {
	return &cobra.Command{
		Use:               "mcp",
		Short:             "Offer the reading commands to an agent, as MCP tools",
		Long:              "It speaks on standard input and output, and its tools only read.",
		Example:           "claude mcp add checkpoints -- egg-checkpoint mcp",
		Args:              takes(),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: a.action(func(ctx context.Context, _ []string) error {
			open := func() (*ask.Env, func()) {
				opener := a.newOpener()
				return a.envOf(opener), opener.Close
			}
			config := mcpserver.Config{Version: currentVersion(), Strict: a.settings.Strict, Open: open}
			return mcpserver.Serve(ctx, config, a.streams.In, a.streams.Out)
		}),
	}
}
