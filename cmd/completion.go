package cmd

import (
	"context"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/completions"
	"egg-checkpoint/internal/access"
	"egg-checkpoint/internal/base/fault"
	"egg-checkpoint/internal/config"
)

func newCompletion(a *app) *cobra.Command {
	shells := completions.Shells()
	return &cobra.Command{
		Use:   "completion " + strings.Join(shells, "|"),
		Short: "Print the script that makes a shell complete commands and ids",
		Long: `Load it from your shell's start-up file:

  bash        source <(egg-checkpoint completion bash)
  zsh         source <(egg-checkpoint completion zsh)
  fish        egg-checkpoint completion fish | source
  powershell  egg-checkpoint completion powershell | Out-String | iex

bash needs the bash-completion package. Ids and labels come from the cache, so
completing never waits on the network.`,
		Example:   "egg-checkpoint completion bash",
		Args:      takes("a shell: " + strings.Join(shells, ", ")),
		ValidArgs: shells,
		RunE: func(command *cobra.Command, args []string) error {
			a.started = true
			shell, err := checkpoint.OneOf(args[0], shells)
			if err != nil {
				return fault.Usagef("invalid shell %.40q: %w", args[0], err)
			}
			script, err := completions.Script(command.Root(), shell)
			if err != nil {
				return err
			}
			return a.streams.Write(script)
		},
	}
}

// known gives up quickly, because in a sandbox even asking git for origin is a request.
func (a *app) known(command *cobra.Command) []checkpoint.Summary {
	var err error
	a.settings, err = config.Load(command.Root().PersistentFlags())
	if err != nil {
		return nil
	}
	a.settings.Verbose = false
	ctx, cancel := context.WithTimeout(command.Context(), 700*time.Millisecond)
	defer cancel()
	r := access.NewReader(a.newOpener())
	defer r.Close()
	return r.Known(ctx)
}
