package cmd

import (
	"context"

	"github.com/spf13/cobra"

	"egg-checkpoint/internal/query"
	"egg-checkpoint/internal/query/reader"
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
			open := func() (query.Answerer, func()) {
				r := reader.New(a.newOpener())
				return r, r.Close
			}
			config := mcpserver.Config{Version: currentVersion(), Settings: a.settings, Open: open, Sandbox: a.environmentLabels}
			return mcpserver.Serve(ctx, config, a.streams.In, a.streams.Out)
		}),
	}
}
