package cmd

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"egg-checkpoint/completions"
	"egg-checkpoint/internal/base/fault"
	"egg-checkpoint/internal/config"

	"egg-checkpoint/output"
)

// Groups of commands, in the order that help shows them.
const (
	groupMain   = "main"
	groupAsk    = "ask"
	groupRecord = "record"
	groupUpkeep = "upkeep"
)

func init() {
	// Help lists commands as they are added, most used first.
	cobra.EnableCommandSorting = false
}

func newRoot(a *app) *cobra.Command {
	root := &cobra.Command{
		Use:   "egg-checkpoint",
		Short: "Record what coding agents do, then ask about a session, a change or the bill",
		Example: `egg-checkpoint capture           # import this checkout's sessions
egg-checkpoint capture install   # record new ones as they happen
egg-checkpoint browse            # see recent work
egg-checkpoint review            # was this branch tested after its last edit?
egg-checkpoint cost --by pr      # what did each pull request cost?
egg-checkpoint --demo list       # try it on made-up sessions`,
		Version:           currentVersion(),
		SilenceErrors:     true,
		SilenceUsage:      true,
		CompletionOptions: cobra.CompletionOptions{DisableDefaultCmd: true},
	}
	root.SetIn(a.streams.In)
	root.SetOut(a.streams.Out)
	root.SetErr(a.streams.Err)
	root.SetVersionTemplate("egg-checkpoint {{.Version}}\n")
	root.SetHelpFunc(func(command *cobra.Command, _ []string) { _ = a.streams.Write([]byte(helpText(command))) })
	root.Flags().Bool("version", false, "Print the version")
	addGlobalFlags(root)

	root.AddGroup(
		&cobra.Group{ID: groupMain, Title: "Main commands"},
		&cobra.Group{ID: groupAsk, Title: "More questions"},
		&cobra.Group{ID: groupRecord, Title: "Recording"},
		&cobra.Group{ID: groupUpkeep, Title: "Upkeep (`egg-checkpoint help COMMAND` explains each)"},
	)
	addCommands(root, groupMain, newList(a), newShow(a), newBrowse(a), newContext(a), newCost(a))
	addCommands(root, groupAsk,
		newReview(a), newBlame(a), newSearch(a), newErrors(a), newBrief(a), newReport(a), newTranscript(a), newTimeline(a))
	addCommands(root, groupRecord, newCapture(a), newForget(a), newSnapshot(a))
	addCommands(root, groupUpkeep, newDoctor(a), newServe(a), newMCP(a), newSync(a), newCache(a), newFsck(a), newStore(a), newCompletion(a))
	root.SetHelpCommand(newHelp(a))
	return needsSubcommand(root)
}

func addCommands(parent *cobra.Command, group string, commands ...*cobra.Command) {
	for _, command := range commands {
		command.GroupID = group
		parent.AddCommand(command)
	}
}

func addGlobalFlags(root *cobra.Command) {
	flags := root.PersistentFlags()
	flags.SortFlags = false
	flags.Bool("json", false, "Print JSON; the same as --format json")
	flags.String("jq", "", "Filter the JSON through a jq `EXPR`")
	config.AddFlags(flags)
	flags.BoolP("help", "h", false, "Show help")
	completions.Values(root, "format", output.Formats())
	completions.Values(root, "tz", []string{"UTC", "local"})
	for _, free := range []string{"jq", "checkpoint-repo", "max-age", "timeout"} {
		completions.Values(root, free, nil)
	}
}

// needsSubcommand makes a missing or unknown subcommand a usage mistake, where cobra would print help and exit 0.
func needsSubcommand(parent *cobra.Command) *cobra.Command {
	parent.SuggestionsMinimumDistance = 2
	parent.Args = cobra.ArbitraryArgs
	parent.RunE = func(command *cobra.Command, args []string) error {
		if len(args) == 0 {
			_, _ = fmt.Fprint(command.ErrOrStderr(), helpText(command))
			return exitError{code: exitUsage}
		}
		return unknownCommand(command, config.WithoutSecrets(args[0]))
	}
	return parent
}

func unknownCommand(parent *cobra.Command, name string) error {
	if similar := parent.SuggestionsFor(name); len(similar) > 0 {
		return fault.Usagef("unknown command %.40q: did you mean %s?", name, strings.Join(similar, " or "))
	}
	var names []string
	for _, command := range parent.Commands() {
		if command.IsAvailableCommand() {
			names = append(names, command.Name())
		}
	}
	return fault.Usagef("unknown command %.40q: use one of: %s", name, strings.Join(names, ", "))
}

// takes checks the number of arguments, and names the one that is missing.
func takes(names ...string) cobra.PositionalArgs {
	return func(command *cobra.Command, args []string) error {
		switch {
		case len(args) < len(names):
			return fault.Usagef("%s needs %s", command.Name(), names[len(args)])
		case len(args) > len(names):
			return fault.Usagef("unexpected argument %.60q", config.WithoutSecrets(args[len(names)]))
		}
		return nil
	}
}

// checkValuesGiven catches `--pipeline $UNSET --budget=20`, where the second flag would become the first one's value.
func checkValuesGiven(flags *pflag.FlagSet, typed []string) (err error) {
	flags.Visit(func(flag *pflag.Flag) {
		value := flag.Value.String()
		name, _, _ := strings.Cut(strings.TrimPrefix(value, "--"), "=")
		if !strings.HasPrefix(value, "--") || flags.Lookup(name) == nil {
			return
		}
		if !slices.Contains(typed, "--"+flag.Name+"="+value) {
			err = fault.Usagef("--%s has no value before --%s; if that is the value, write --%[1]s=--%[2]s", flag.Name, name)
		}
	})
	return err
}
