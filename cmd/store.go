package cmd

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/access"
	"egg-checkpoint/internal/base/fault"
	"egg-checkpoint/internal/store"
	"egg-checkpoint/internal/text"
	"egg-checkpoint/internal/view"
	"egg-checkpoint/output"
)

func newStore(a *app) *cobra.Command {
	command := &cobra.Command{
		Use:     "store",
		Short:   "Move a store between a folder, git and PostgreSQL",
		Example: "egg-checkpoint store copy git@github.com:acme/store postgres://egg@db/egg",
	}
	command.AddCommand(newStoreCopy(a))
	return needsSubcommand(command)
}

func newStoreCopy(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "copy FROM TO",
		Short: "Copy the checkpoints that one store has and another lacks",
		Long: `Each is a folder, a git repository, a git URL or a postgres:// URL. A TO that
does not exist becomes a folder, or a repository if its name ends in .git.
Everything is read back and compared. Run it again to resume, or to add what is
new. What either store has forgotten is forgotten in TO. FROM is never changed.`,
		Example: `egg-checkpoint store copy git@github.com:acme/store postgres://egg@db/egg
egg-checkpoint store copy postgres://egg@db/egg ./backup`,
		Args: takes("FROM and TO", "TO"),
		RunE: a.action(func(ctx context.Context, args []string) error {
			if slices.Contains(args, "") {
				return fault.Usagef("a store's address is empty: %w", checkpoint.ErrEmptyValue)
			}
			if slices.ContainsFunc(args, func(address string) bool { return strings.HasPrefix(address, "-") }) {
				return fault.Usagef("write ./-name for a folder that starts with a dash")
			}
			return a.copyStore(ctx, args[0], args[1])
		}),
	}
}

func (a *app) copyStore(ctx context.Context, from, to string) error {
	warning := ""
	report, err := withProgress(a, "Copying", func(opener *access.Opener) (*store.CopyReport, error) {
		opener.Warn = func(message string) { warning = message }
		return opener.Copy(ctx, from, to)
	})
	if warning != "" {
		a.streams.Warnf("%s", warning)
	}
	if err != nil && report != nil && report.Copied > 0 {
		next := fmt.Sprintf("%s Run this again to go on after the %s copied.", fault.Next(err), text.Plural(report.Copied, "checkpoint"))
		return fault.WithNext(err, "%s", strings.TrimSpace(next))
	}
	if err != nil {
		return err
	}
	err = output.Print(ctx, a.printer, view.Copied(report))
	if err != nil || len(report.Problems) == 0 {
		return err
	}
	return fault.WithNext(fmt.Errorf("%s could not be copied", text.Plural(len(report.Problems), "checkpoint")),
		"`egg-checkpoint fsck --store FROM` checks a store.")
}
