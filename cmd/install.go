package cmd

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"egg-checkpoint/gitinfo"
	"egg-checkpoint/internal/base/fault"
	"egg-checkpoint/internal/capture"
	"egg-checkpoint/internal/capture/hooks"
	"egg-checkpoint/internal/store/locate"
	"egg-checkpoint/internal/ui/text"
	"egg-checkpoint/output"
)

func newInstall(a *app) *cobra.Command {
	var labels labelFlags
	var recalls bool
	command := &cobra.Command{
		Use:   "install",
		Short: "Record this checkout's commits and sessions as they happen",
		Long: `It adds a hook to .claude/settings.local.json and a line to git's post-commit
hook. Any --store, --checkpoint-repo or label given here is used by both.
With --recall, the agent is also told of earlier work: at its start, and after
an error that another session got past. Installing without it turns that off.`,
		Example:           "egg-checkpoint capture install\negg-checkpoint capture install --recall",
		Args:              takes(),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: a.action(func(ctx context.Context, _ []string) error {
			flags, err := hookFlags(a, &labels)
			if err != nil {
				return err
			}
			program, err := lastingProgram()
			if err != nil {
				return err
			}
			recall := ""
			if recalls {
				recall, flags = hooks.Command(program, hooks.Recall, flags), append(flags, "--recall")
			}
			destination, err := record(a, func(recorder *capture.Recorder) (locate.Destination, error) { return recorder.Destination(ctx) })
			if err == nil {
				err = setHooks(ctx, a, hooks.Command(program, hooks.SessionEnd, flags), hooks.Command(program, hooks.PostCommit, flags), recall)
			}
			if err == nil {
				a.streams.Notef("With the present settings, the hooks write to %s.", destination)
			}
			if err == nil && recalls {
				prepareRecall(ctx, a)
			}
			return err
		}),
	}
	labels.addFlags(command)
	command.Flags().BoolVar(&recalls, "recall", false, "Also tell the agent what earlier sessions know")
	return command
}

func newUninstall(a *app) *cobra.Command {
	return &cobra.Command{
		Use:               "uninstall",
		Short:             "Remove the hooks, and keep what they recorded",
		Example:           "egg-checkpoint capture uninstall",
		Args:              takes(),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              a.action(func(ctx context.Context, _ []string) error { return setHooks(ctx, a, "", "", "") }),
	}
}

// hookFlags carries this command's choices over to the hooks, and refuses now what they could not do later.
func hookFlags(a *app, labels *labelFlags) ([]string, error) {
	if _, err := labels.labels(a); err != nil {
		return nil, err
	}
	flags, store := labels.given(), a.settings.Store
	if labels.flags.Changed("checkpoint-repo") {
		flags = append(flags, "--checkpoint-repo="+a.settings.CheckpointRepo)
	}
	if labels.flags.Changed("store") {
		if locate.WithoutSecrets(store) != store {
			return nil, fault.Usagef("a hook would keep the credentials in --store's URL on disk: leave them to git's credential helper, or for a database to ~/.pgpass")
		}
		if absolute, err := filepath.Abs(store); err == nil && locate.IsPath(store) {
			store = absolute
		}
		flags = append(flags, "--store="+store)
	}
	if slices.ContainsFunc(flags, func(flag string) bool { return strings.ContainsAny(flag, "\r\n") }) {
		return nil, fault.Usagef("a value for a hook must be on one line")
	}
	return flags, nil
}

// lastingProgram prefers the path on PATH, which is often a link that outlives upgrades.
func lastingProgram() (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	if strings.Contains(filepath.ToSlash(self), "/go-build") {
		return "", fault.WithNext(errors.New("`go run` makes a temporary program, which the hooks could not find later"), "Run `go install .`, and then `egg-checkpoint capture install`.")
	}
	onPath, _ := exec.LookPath("egg-checkpoint")
	if resolved, err := filepath.EvalSymlinks(onPath); err == nil && resolved == self && filepath.IsAbs(onPath) {
		return onPath, nil
	}
	return self, nil
}

func setHooks(ctx context.Context, a *app, sessionEnd, postCommit, recall string) error {
	top, found := locate.CheckoutTop(a.settings)
	if !found {
		return fault.WithNext(fmt.Errorf("%s is %w", top, gitinfo.ErrNotRepository), "Run this in a checkout, or use --repo-path.")
	}
	claude, err := hooks.SetClaude(top, sessionEnd)
	if err != nil {
		return err
	}
	recalling, err := hooks.SetClaudeRecall(top, recall)
	if err != nil {
		return err
	}
	git, err := hooks.SetGit(ctx, a.git(), top, postCommit)
	if err != nil {
		return err
	}
	if exposed := hooks.Unignored(ctx, a.git(), top, claude, git); len(exposed) > 0 && postCommit != "" {
		defer a.streams.Warnf("keep these out of your commits, since they hold a path on this machine: %s", strings.Join(exposed, ", "))
	}
	if postCommit != "" {
		defer adviseOnGitHook(a, git)
	}
	changes := []hooks.Change{claude, git}
	if recall != "" || recalling.Outcome != hooks.Unchanged {
		changes = append(changes, recalling)
	}
	return output.Print(ctx, a.printer, text.Hooks(changes))
}
