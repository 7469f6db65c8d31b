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
	"egg-checkpoint/internal/agent"
	"egg-checkpoint/internal/agent/all"
	"egg-checkpoint/internal/base/fault"
	"egg-checkpoint/internal/capture"
	"egg-checkpoint/internal/capture/hooks"
	"egg-checkpoint/internal/config"
	"egg-checkpoint/internal/view"
	"egg-checkpoint/output"
)

func newInstall(a *app) *cobra.Command {
	var labels labelFlags
	var recalls, verifies bool
	command := &cobra.Command{
		Use:   "install [PROGRAM...]",
		Short: "Record this checkout's commits and sessions as they happen",
		Long: `It adds hooks for this repository to git, and to each program that is present
or named: ` + strings.Join(all.Agents().Names(), ", ") + `.
The hooks keep a --store, --checkpoint-repo or label until they are uninstalled.
--recall and --verify stay on only if each install gives them.`,
		Example: `egg-checkpoint capture install
egg-checkpoint capture install --recall --verify
egg-checkpoint capture install codex opencode`,
		Args:      cobra.ArbitraryArgs,
		ValidArgs: all.Agents().Names(),
		RunE: a.action(func(ctx context.Context, names []string) error {
			flags, err := hookFlags(a, &labels)
			if err != nil {
				return err
			}
			return install(ctx, a, names, hooks.Setup{Flags: flags, Recall: recalls, Verify: verifies})
		}),
	}
	labels.addFlags(command)
	command.Flags().BoolVar(&recalls, "recall", false, "Also tell the agent what earlier sessions know")
	command.Flags().BoolVar(&verifies, "verify", false, "Also send the agent back, once, to test what it has edited")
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
		ValidArgs: all.Agents().Names(),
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
		if config.WithoutSecrets(store) != store {
			return nil, fault.Usagef("a hook would keep the credentials in --store's URL on disk: " +
				"leave them to git's credential helper, or for a database to ~/.pgpass")
		}
		if absolute, err := filepath.Abs(store); err == nil && config.IsPath(store) {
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
		if !slices.Contains(all.Agents().Names(), name) {
			return nil, fault.Usagef("unknown program %.40q: use one of: %s", name, strings.Join(all.Agents().Names(), ", "))
		}
		known = append(known, name)
	}
	return slices.DeleteFunc(hooks.Programs(), func(p hooks.Program) bool { return !slices.Contains(known, p.Name) }), nil
}

func checkoutForHooks(a *app) (string, error) {
	top, found := config.CheckoutTop(a.settings)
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
	top, err := checkoutForHooks(a)
	if err != nil {
		return err
	}
	if len(programs) == 0 {
		programs = hooks.Present(top)
	}
	earlier, err := record(a, func(recorder *capture.Recorder) (map[string][]string, error) {
		return installedFlags(ctx, recorder, top), nil
	})
	if err != nil {
		return err
	}
	given := setup.Flags
	merged := func(program string) hooks.Setup {
		own := setup
		own.Flags = hooks.Over(earlier[program], given)
		return own
	}
	useStoreOf(a, merged(programs[0].Name).Flags)
	destination, err := record(a, func(recorder *capture.Recorder) (config.Destination, error) { return recorder.Destination(ctx) })
	if err != nil {
		return err
	}
	if err := claimHooks(ctx, a, top, given); err != nil {
		return err
	}
	changes, failure := setPrograms(a, top, programs, merged)
	if len(changes) == 0 {
		return failure
	}
	failure = cmp.Or(failure, setOtherWorktrees(ctx, a, top, programs, merged, given))
	git, err := hooks.SetGit(ctx, a.git(), top, merged(hooks.Git).Command(hooks.PostCommit))
	if err != nil {
		return err
	}
	err = printChanges(ctx, a, changes, git)
	adviseOnGitHook(a, git)
	adviseOnPrograms(ctx, a, top, programs, changes)
	a.streams.Notef("With the present settings, the hooks write to %s.", destination)
	if (setup.Recall || setup.Verify) && !isUnmade(destination) {
		prepareRecall(ctx, a)
	}
	return cmp.Or(failure, err)
}

// installedFlags returns the flags of the hooks that a repository has, by program. One that has no hooks yet gets those of another.
func installedFlags(ctx context.Context, recorder *capture.Recorder, top string) map[string][]string {
	byProgram := map[string][]string{}
	usual, hasUsual := hooks.GitFlags(ctx, recorder.Git, top)
	if hasUsual {
		byProgram[hooks.Git] = usual
	}
	for _, program := range hooks.Programs() {
		flags, isInstalled := program.Flags(top)
		if isInstalled && (program.InCheckout || recorder.HasHooks(ctx, top, program.Written(top))) {
			byProgram[program.Name] = flags
			if !hasUsual {
				usual, hasUsual = flags, true
			}
		}
	}
	for _, name := range append(all.Agents().Names(), hooks.Git) {
		if _, isInstalled := byProgram[name]; !isInstalled {
			byProgram[name] = usual
		}
	}
	return byProgram
}

// useStoreOf makes this command speak of the store that hooks with these flags write to.
func useStoreOf(a *app, flags []string) {
	for _, flag := range flags {
		if store, found := strings.CutPrefix(flag, "--store="); found {
			a.settings.Store, a.settings.StoreIsDefault = store, false
		} else if repo, found := strings.CutPrefix(flag, "--checkpoint-repo="); found {
			a.settings.Store, a.settings.CheckpointRepo, a.settings.CheckpointRepoFrom = "", repo, "--checkpoint-repo"
			a.settings.StoreIsDefault = false
		}
	}
}

// claimHooks makes the hooks that name a path those of the repository that is there now.
// Any that an earlier repository left with a store or labels of its own are removed, or they would act for this one.
func claimHooks(ctx context.Context, a *app, top string, given []string) error {
	_, err := record(a, func(recorder *capture.Recorder) (bool, error) {
		alone := len(given) > 0
		for _, program := range hooks.Programs() {
			flags, _ := program.Flags(top)
			if len(flags) == 0 || program.InCheckout || recorder.HasHooks(ctx, top, program.Written(top)) {
				continue
			}
			alone = true
			if _, err := program.Set(top, hooks.Setup{}); err != nil {
				return false, err
			}
		}
		return true, recorder.KeepHooked(ctx, top, alone)
	})
	return err
}

// setupOf gives the hooks that a program is to have.
type setupOf func(program string) hooks.Setup

func noHooks(string) hooks.Setup { return hooks.Setup{} }

// isUnmade is true of a local store before its first capture. The hook that makes it also fills the cache.
func isUnmade(destination config.Destination) bool {
	_, err := os.Stat(destination.Store)
	return filepath.IsAbs(destination.Store) && errors.Is(err, fs.ErrNotExist)
}

func adviseOnPrograms(ctx context.Context, a *app, top string, programs []hooks.Program, changes []hooks.Change) {
	exposed := hooks.Exclude(ctx, a.git(), top, changes...)
	if len(exposed) > 0 {
		a.streams.Warnf("keep these out of your commits, since they hold a path on this machine: %s", strings.Join(exposed, ", "))
	}
	for _, program := range programs {
		isNew := slices.ContainsFunc(changes, func(c hooks.Change) bool { return c.Program == program.Name && c.Outcome == hooks.Installed })
		if program.Trust != "" && (isNew || program.Check(top).Problem != nil) {
			a.streams.Warnf("%s", program.Trust)
		}
		if program.VerifyLimit != "" && program.Check(top).Verifies {
			a.streams.Notef("%s", program.VerifyLimit)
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
	changes, failure := setPrograms(a, top, programs, noHooks)
	failure = cmp.Or(failure, setOtherWorktrees(ctx, a, top, programs, noHooks, nil))
	if spool, exists := spoolOf(a.settings); exists {
		for _, program := range programs {
			spool.DropUnended(top, program.Name)
		}
	}
	git := hooks.Change{Program: hooks.Git, Hook: hooks.PostCommit, Outcome: hooks.Unchanged, Why: "another program still has hooks"}
	if len(names) == 0 || !slices.ContainsFunc(hooks.Programs(), func(p hooks.Program) bool { return p.Check(top).Path != "" }) {
		git, err = hooks.SetGit(ctx, a.git(), top, "")
	}
	if err != nil {
		return err
	}
	if len(names) == 0 {
		changes = slices.DeleteFunc(changes,
			func(c hooks.Change) bool { return c.Outcome == hooks.Unchanged && !c.InCheckout() })
	}
	return cmp.Or(printChanges(ctx, a, changes, git), failure)
}

// uninstallGone removes what a checkout that was moved or deleted has left in the user's own settings.
func uninstallGone(ctx context.Context, a *app, programs []hooks.Program) error {
	top, err := filepath.Abs(a.settings.RepoPath)
	if err != nil {
		return err
	}
	changes, failure := setPrograms(a, top, programs, noHooks)
	changes = slices.DeleteFunc(changes, func(c hooks.Change) bool { return c.Outcome == hooks.Unchanged })
	if len(changes) == 0 {
		return cmp.Or(failure, fault.WithNext(fmt.Errorf("%s does not exist, and no hook names it", top), "Check --repo-path."))
	}
	return cmp.Or(output.Print(ctx, a.printer, view.Hooks(changes)), failure)
}

// setPrograms goes on after a program whose file cannot be changed. It returns the first such failure, and warns of the others.
func setPrograms(a *app, top string, programs []hooks.Program, setup setupOf) (changes []hooks.Change, failure error) {
	for _, program := range programs {
		changed, err := program.Set(top, setup(program.Name))
		if err != nil && failure != nil {
			a.streams.Warnf("%s", fault.Sentence(err))
		}
		changes, failure = append(changes, changed...), cmp.Or(failure, err)
	}
	return changes, failure
}

// setOtherWorktrees gives the other worktrees the hooks that lie in a checkout. One that has its own keeps their flags.
func setOtherWorktrees(ctx context.Context, a *app, top string, programs []hooks.Program, setup setupOf, given []string) (failure error) {
	at := slices.IndexFunc(programs, func(p hooks.Program) bool { return p.InCheckout })
	if at < 0 {
		return nil
	}
	for _, other := range agent.Worktrees(top)[1:] {
		if !gitinfo.HasGitEntry(other) {
			continue
		}
		theirs := setup(programs[at].Name)
		if flags, isInstalled := programs[at].Flags(other); isInstalled {
			theirs.Flags = hooks.Over(flags, given)
		}
		changes, err := programs[at].Set(other, theirs)
		hooks.Exclude(ctx, a.git(), other, changes...)
		failure = cmp.Or(failure, err)
	}
	return failure
}

// printChanges puts git's hook second, where scripts have always found it.
func printChanges(ctx context.Context, a *app, changes []hooks.Change, git hooks.Change) error {
	return output.Print(ctx, a.printer, view.Hooks(slices.Insert(slices.Clone(changes), min(1, len(changes)), git)))
}
