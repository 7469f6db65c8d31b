package cmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"egg-checkpoint/checkpoint"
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
		Use:   "install [PROGRAM...]",
		Short: "Record this checkout's commits and sessions as they happen",
		Long: `It adds a hook to git and to each agent's program that is present, or to those
named: claude-code, codex, gemini-cli, opencode or copilot-cli. The hooks act
only in this repository, with any --store, --checkpoint-repo or label given.
With --recall, the agent is also told of earlier work: at its start, and after
an error that another session got past. Installing without it turns that off.`,
		Example:   "egg-checkpoint capture install\negg-checkpoint capture install --recall\negg-checkpoint capture install codex opencode",
		Args:      cobra.ArbitraryArgs,
		ValidArgs: checkpoint.Programs(),
		RunE: a.action(func(ctx context.Context, names []string) error {
			flags, err := hookFlags(a, &labels)
			if err != nil {
				return err
			}
			return install(ctx, a, names, hooks.Setup{Flags: flags, Recall: recalls})
		}),
	}
	labels.addFlags(command)
	command.Flags().BoolVar(&recalls, "recall", false, "Also tell the agent what earlier sessions know")
	return command
}

func newUninstall(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "uninstall [PROGRAM...]",
		Short: "Remove the hooks, and keep what they recorded",
		Long: `It removes this checkout's hooks from every program, or from those named. Git's
hook goes with the last of them. --repo-path may name a checkout that is gone.`,
		Example:   "egg-checkpoint capture uninstall\negg-checkpoint capture uninstall codex",
		Args:      cobra.ArbitraryArgs,
		ValidArgs: checkpoint.Programs(),
		RunE:      a.action(func(ctx context.Context, names []string) error { return uninstall(ctx, a, names) }),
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
			return nil, fault.Usagef("a hook would keep the credentials in --store's URL on disk: " +
				"leave them to git's credential helper, or for a database to ~/.pgpass")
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
		return "", fault.WithNext(errors.New("`go run` makes a temporary program, which the hooks could not find later"),
			"Run `go install .`, and then `egg-checkpoint capture install`.")
	}
	onPath, _ := exec.LookPath("egg-checkpoint")
	if resolved, err := filepath.EvalSymlinks(onPath); err == nil && resolved == self && filepath.IsAbs(onPath) {
		return onPath, nil
	}
	return self, nil
}

// programsNamed returns nothing for no names.
func programsNamed(names []string) ([]hooks.Program, error) {
	var known []string
	for _, name := range names {
		name = strings.ReplaceAll(checkpoint.Keyword(name), "_", "-")
		if !slices.Contains(checkpoint.Programs(), name) {
			return nil, fault.Usagef("unknown program %.40q: use one of: %s", name, strings.Join(checkpoint.Programs(), ", "))
		}
		known = append(known, name)
	}
	return slices.DeleteFunc(hooks.Programs(), func(p hooks.Program) bool { return !slices.Contains(known, p.Name) }), nil
}

func checkoutForHooks(a *app) (string, error) {
	top, found := locate.CheckoutTop(a.settings)
	if !found {
		return "", fault.WithNext(fmt.Errorf("%s is %w", top, gitinfo.ErrNotRepository), "Run this in a checkout, or use --repo-path.")
	}
	return top, nil
}

func install(ctx context.Context, a *app, names []string, setup hooks.Setup) error {
	programs, err := programsNamed(names)
	if err != nil {
		return err
	}
	setup.Executable, err = lastingProgram()
	if err != nil {
		return err
	}
	destination, err := record(a, func(recorder *capture.Recorder) (locate.Destination, error) { return recorder.Destination(ctx) })
	if err != nil {
		return err
	}
	top, err := checkoutForHooks(a)
	if err != nil {
		return err
	}
	if len(programs) == 0 {
		programs = hooks.Present(top)
	}
	changes, failure := setPrograms(a, top, programs, setup)
	if len(changes) == 0 {
		return failure
	}
	git, err := hooks.SetGit(ctx, a.git(), top, setup.Command(hooks.PostCommit))
	if err != nil {
		return err
	}
	err = printChanges(ctx, a, changes, git)
	adviseOnGitHook(a, git)
	adviseOnPrograms(ctx, a, top, programs, changes)
	a.streams.Notef("With the present settings, the hooks write to %s.", destination)
	if setup.Recall && !isUnmade(destination) {
		prepareRecall(ctx, a)
	}
	return cmp.Or(failure, err)
}

// isUnmade is true of a local store before its first capture. The hook that makes it also fills the cache.
func isUnmade(destination locate.Destination) bool {
	_, err := os.Stat(destination.Store)
	return filepath.IsAbs(destination.Store) && errors.Is(err, fs.ErrNotExist)
}

func adviseOnPrograms(ctx context.Context, a *app, top string, programs []hooks.Program, changes []hooks.Change) {
	exposed := hooks.Unignored(ctx, a.git(), top, changes...)
	if len(exposed) > 0 {
		a.streams.Warnf("keep these out of your commits, since they hold a path on this machine: %s", strings.Join(exposed, ", "))
	}
	for _, program := range programs {
		isNew := slices.ContainsFunc(changes, func(c hooks.Change) bool { return c.Program == program.Name && c.Outcome == hooks.Installed })
		if program.Trust != "" && (isNew || program.Check(top).Problem != nil) {
			a.streams.Warnf("%s", program.Trust)
		}
	}
}

func uninstall(ctx context.Context, a *app, names []string) error {
	programs, err := programsNamed(names)
	if err != nil {
		return err
	}
	if len(programs) == 0 {
		programs = hooks.Programs()
	}
	_, err = os.Stat(a.settings.RepoPath)
	if a.settings.RepoPath != "" && errors.Is(err, fs.ErrNotExist) {
		return uninstallGone(ctx, a, programs)
	}
	top, err := checkoutForHooks(a)
	if err != nil {
		return err
	}
	changes, failure := setPrograms(a, top, programs, hooks.Setup{})
	git := hooks.Change{Program: hooks.Git, Hook: hooks.PostCommit, Outcome: hooks.Unchanged, Why: "another program still has hooks"}
	if len(names) == 0 || !slices.ContainsFunc(hooks.Programs(), func(p hooks.Program) bool { return p.Check(top).Path != "" }) {
		git, err = hooks.SetGit(ctx, a.git(), top, "")
	}
	if err != nil {
		return err
	}
	if len(names) == 0 {
		changes = slices.DeleteFunc(changes,
			func(c hooks.Change) bool { return c.Outcome == hooks.Unchanged && c.Program != checkpoint.ClaudeCode })
	}
	return cmp.Or(printChanges(ctx, a, changes, git), failure)
}

// uninstallGone removes what a checkout that was moved or deleted has left in the user's own settings.
func uninstallGone(ctx context.Context, a *app, programs []hooks.Program) error {
	top, err := filepath.Abs(a.settings.RepoPath)
	if err != nil {
		return err
	}
	changes, failure := setPrograms(a, top, programs, hooks.Setup{})
	changes = slices.DeleteFunc(changes, func(c hooks.Change) bool { return c.Outcome == hooks.Unchanged })
	if len(changes) == 0 {
		return cmp.Or(failure, fault.WithNext(fmt.Errorf("%s does not exist, and no hook names it", top), "Check --repo-path."))
	}
	return cmp.Or(output.Print(ctx, a.printer, text.Hooks(changes)), failure)
}

// setPrograms goes on after a program whose file cannot be changed. It returns the first such failure, and warns of the others.
func setPrograms(a *app, top string, programs []hooks.Program, setup hooks.Setup) (changes []hooks.Change, failure error) {
	for _, program := range programs {
		changed, err := program.Set(top, setup)
		if err != nil && failure != nil {
			a.streams.Warnf("%s", fault.Sentence(err))
		}
		changes, failure = append(changes, changed...), cmp.Or(failure, err)
	}
	return changes, failure
}

// printChanges puts git's hook second, where scripts have always found it.
func printChanges(ctx context.Context, a *app, changes []hooks.Change, git hooks.Change) error {
	return output.Print(ctx, a.printer, text.Hooks(slices.Insert(slices.Clone(changes), min(1, len(changes)), git)))
}
