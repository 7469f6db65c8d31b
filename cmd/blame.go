package cmd

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"egg-checkpoint/internal/ask"
	"egg-checkpoint/internal/base/disk"
	"egg-checkpoint/internal/base/fault"
	"egg-checkpoint/internal/blame"
	"egg-checkpoint/internal/config"
	"egg-checkpoint/internal/view"
	"egg-checkpoint/output"
)

func newBlame(a *app) *cobra.Command {
	command := commandOf(a, ask.Blame, cobra.Command{
		Long: "As in git, a revision may also stand beside the file.",
		Example: `egg-checkpoint blame cart/total.go
egg-checkpoint blame cart/total.go:41
egg-checkpoint blame -L 30,+10 v1.2 -- cart/total.go`,
		Args: func(command *cobra.Command, args []string) error {
			if len(args) == 2 && !command.Flags().Changed("revision") {
				return nil
			}
			return takes("a file")(command, args)
		},
	}, func(ctx context.Context, _ *ask.BlameRequest, answer *ask.Blamed) error {
		if answer.Line != 0 {
			return respond(ctx, a, &answer.Meta, view.Story(answer, a.settings.Zone))
		}
		a.printer.Paged = a.printer.Format == output.Table
		return respond(ctx, a, &answer.Meta, view.Blame(answer, a.settings.Zone))
	})
	command.ValidArgsFunction = nil
	ofFile := command.RunE
	command.RunE = func(command *cobra.Command, args []string) error {
		if len(args) == 1 {
			return ofFile(command, args)
		}
		revision, file := args[0], args[1]
		if command.ArgsLenAtDash() < 0 && isFile(revision) && !isFile(file) {
			revision, file = file, revision
		}
		err := command.Flags().Set("revision", revision)
		if err != nil {
			return err
		}
		return ofFile(command, []string{file})
	}
	return command
}

func isFile(name string) bool {
	info, err := os.Stat(name)
	return err == nil && info.Mode().IsRegular()
}

// Checkout takes names from the working directory if that is in the checkout, and else from its top.
func (m machine) Checkout() (blame.Checkout, error) {
	if m.settings.Demo {
		return blame.Checkout{}, fault.WithNext(errors.New("the demo has no checkout"), "Run this in a checkout of your own, without --demo.")
	}
	top, found := config.CheckoutTop(m.settings)
	if !found {
		return blame.Checkout{}, fault.WithNext(fmt.Errorf("%s is not in a git checkout", top),
			"Run this in one, or name one with --repo-path.")
	}
	here, _ := os.Getwd()
	here, err := filepath.EvalSymlinks(here)
	if err != nil || !disk.Within(here, top) {
		here = top
	}
	return blame.Checkout{Git: m.git(), Top: top, Folder: here}, nil
}

func (m machine) Repo(ctx context.Context) string {
	top, _ := config.CheckoutTop(m.settings)
	return config.RepoOf(ctx, m.git(), top)
}
