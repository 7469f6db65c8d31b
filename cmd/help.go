package cmd

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"egg-checkpoint/output"
)

const (
	helpWidth = 80
	// filterAnnotation marks a flag as a filter. It holds the allowed values, where those are a list.
	filterAnnotation = "filter"
)

// pipelineFilters select by the labels that a pipeline gives its agents. Help only names them, since most people have no pipeline.
var pipelineFilters = []string{"pipeline", "issue", "agent-type", "phase", "status", "trigger"}

func newHelp(a *app) *cobra.Command {
	return &cobra.Command{
		Use:    "help [COMMAND]",
		Short:  "Show help for a command",
		Hidden: true,
		RunE: func(help *cobra.Command, args []string) error {
			command, rest, err := help.Root().Find(args)
			if err != nil || len(rest) > 0 {
				return unknownCommand(command, rest[0])
			}
			return a.streams.Write([]byte(helpText(command)))
		},
	}
}

type helpPage struct{ strings.Builder }

func (h *helpPage) section(title string, lines ...string) {
	if len(lines) > 0 {
		h.WriteString("\n" + title + ":\n  " + strings.Join(lines, "\n  ") + "\n")
	}
}

// twoColumns wraps each description beside its term.
func twoColumns(pairs [][2]string, atLeast int) (lines []string) {
	width := atLeast
	for _, pair := range pairs {
		width = max(width, len(pair[0]))
	}
	for _, pair := range pairs {
		term := pair[0]
		for _, part := range output.Wrap(pair[1], helpWidth-width-4) {
			lines, term = append(lines, fmt.Sprintf("%-*s  %s", width, term, part)), ""
		}
	}
	return lines
}

func helpText(command *cobra.Command) string {
	var help helpPage
	help.WriteString(command.Short + ".\n")
	if command.Long != "" {
		help.WriteString("\n" + command.Long + "\n")
	}
	help.section("Usage", usageLine(command))
	if command.Example != "" {
		help.section("Examples", strings.Split(command.Example, "\n")...)
	}
	for _, group := range append(command.Groups(), &cobra.Group{Title: "Commands"}) {
		help.section(group.Title, commandLines(command, group.ID)...)
	}
	own, filters := ownFlags(command)
	var general []*pflag.Flag
	var ofPipelines []string
	for _, flag := range filters {
		if slices.Contains(pipelineFilters, flag.Name) {
			ofPipelines = append(ofPipelines, compactFlag(flag))
		} else {
			general = append(general, flag)
		}
	}
	help.section("Flags", flagLines(own)...)
	help.section("Filters", flagLines(general)...)
	help.section("Filters for pipelines", sideBySide(ofPipelines)...)
	if command.HasParent() {
		help.WriteString("\n`egg-checkpoint --help` has the flags of every command, such as --json.\n")
	}
	return help.String()
}

// commandLines lists the subcommands in a group. Those for upkeep are only named.
func commandLines(parent *cobra.Command, group string) []string {
	var names []string
	var pairs [][2]string
	for _, child := range parent.Commands() {
		if child.GroupID == group && !child.Hidden {
			names, pairs = append(names, child.Name()), append(pairs, [2]string{child.Name(), child.Short})
		}
	}
	if group == groupUpkeep {
		return sideBySide(names)
	}
	return twoColumns(pairs, len("transcript"))
}

// sideBySide fills lines with terms, and splits none.
func sideBySide(terms []string) (lines []string) {
	for _, term := range terms {
		if last := len(lines) - 1; last >= 0 && len(lines[last])+len(term)+4 <= helpWidth {
			lines[last] += "  " + term
		} else {
			lines = append(lines, term)
		}
	}
	return lines
}

func usageLine(command *cobra.Command) string {
	line := command.CommandPath() + strings.TrimPrefix(command.Use, command.Name())
	if command.HasSubCommands() && command.Use == command.Name() {
		line += " COMMAND"
	}
	if strings.Contains(line, "[flags]") {
		return line
	}
	return line + " [flags]"
}

// ownFlags leaves out those that a command has from its parent.
func ownFlags(command *cobra.Command) (own, filters []*pflag.Flag) {
	command.Flags().SortFlags = false
	command.LocalFlags().VisitAll(func(flag *pflag.Flag) {
		if _, isFilter := flag.Annotations[filterAnnotation]; isFilter {
			filters = append(filters, flag)
		} else if !flag.Hidden {
			own = append(own, flag)
		}
	})
	return own, filters
}

func flagLines(flags []*pflag.Flag) []string {
	var pairs [][2]string
	for _, flag := range flags {
		_, usage := pflag.UnquoteUsage(flag)
		pairs = append(pairs, [2]string{flagTerm(flag), usage})
	}
	return twoColumns(pairs, 0)
}

func flagTerm(flag *pflag.Flag) string {
	placeholder, _ := pflag.UnquoteUsage(flag)
	term := strings.TrimSpace("--" + flag.Name + " " + placeholder)
	if flag.Shorthand != "" {
		return "-" + flag.Shorthand + ", " + term
	}
	return term
}

// compactFlag spells out a filter's values in place of a description, if they are few.
func compactFlag(flag *pflag.Flag) string {
	const few = 4
	if values := flag.Annotations[filterAnnotation]; len(values) > 0 && len(values) <= few {
		return "--" + flag.Name + " " + strings.Join(values, "|")
	}
	return flagTerm(flag)
}
