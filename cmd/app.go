package cmd

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/gitinfo"
	"egg-checkpoint/internal/access"
	"egg-checkpoint/internal/ask"
	"egg-checkpoint/internal/base/fault"
	"egg-checkpoint/internal/config"

	"egg-checkpoint/output"
)

// app is what every command is given.
type app struct {
	streams *output.Streams
	now     func() time.Time
	// typed is the command line.
	typed []string

	// The rest is set when a command starts.
	started  bool
	settings *config.Settings
	printer  output.Printer
}

// action adapts a command's run function, and reads the settings before it.
func (a *app) action(run func(ctx context.Context, args []string) error) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) (err error) {
		a.started = true
		if err := checkValuesGiven(command.Flags(), a.typed); err != nil {
			return err
		}
		a.settings, err = config.Load(command.Root().PersistentFlags())
		if err != nil {
			return err
		}
		a.warnOfRepeats(command.Flags())
		a.printer, err = a.choosePrinter(command)
		if err != nil {
			return err
		}
		return run(command.Context(), args)
	}
}

// warnOfRepeats names each value that a later use of the same flag has replaced.
func (a *app) warnOfRepeats(flags *pflag.FlagSet) {
	flags.Visit(func(flag *pflag.Flag) {
		text, isText := flag.Value.(*config.TextFlag)
		if isText && len(text.Replaced) > 0 {
			ignored := gitinfo.Redact(strings.Join(text.Replaced, ", "))
			a.streams.Warnf("--%s is given more than once, and only the last counts, not %.200s", flag.Name, ignored)
		}
	})
}

func (a *app) choosePrinter(command *cobra.Command) (output.Printer, error) {
	flags := command.Root().PersistentFlags()
	printer := output.Printer{Streams: a.streams, Format: a.settings.Format}
	asJSON, _ := flags.GetBool("json")
	if asJSON || flags.Changed("jq") {
		if flags.Changed("format") && printer.Format != output.JSON {
			return printer, fault.Usagef("--json and --jq print JSON, so they do not go with --format %s", printer.Format)
		}
		printer.Format = output.JSON
	}
	if printer.Format == output.Markdown && command.Name() != ask.Review.Name {
		return printer, fault.Usagef("only review prints markdown: use another format")
	}
	if expression, _ := flags.GetString("jq"); flags.Changed("jq") {
		err := checkpoint.ErrEmptyValue
		if strings.TrimSpace(expression) != "" {
			printer.JQ, err = output.ParseJQ(expression)
		}
		if err != nil {
			return printer, fault.Usagef("invalid --jq %.80q: %w", expression, err)
		}
	}
	return printer, nil
}

func (a *app) git() gitinfo.Git {
	git := gitinfo.Git{Timeout: a.settings.Timeout}
	if a.settings.Verbose {
		git.Trace = func(call string, took time.Duration, err error) {
			outcome := ""
			if err != nil {
				outcome = " -> " + err.Error()
			}
			a.streams.Say(output.Dim, fmt.Sprintf("%7.1f ms  ", took.Seconds()*1000), output.Safe(call+outcome))
		}
	}
	return git
}

func (a *app) newOpener() *access.Opener {
	return &access.Opener{Settings: a.settings, Git: a.git(), UserAgent: "egg-checkpoint/" + currentVersion()}
}

// read puts one question to the store, with a progress bar if it takes long.
func read[T any](a *app, question func(*access.Reader) (T, error)) (T, error) {
	return withProgress(a, "Reading the store", func(opener *access.Opener) (T, error) { return question(access.NewReader(opener)) })
}

func withProgress[T any](a *app, label string, work func(*access.Opener) (T, error)) (T, error) {
	opener := a.newOpener()
	defer opener.Close()
	progress := a.streams.StartProgress(label)
	defer progress.Stop()
	opener.Progress = progress.Set
	return work(opener)
}
