package cmd

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"egg-checkpoint/output"
)

const (
	helpWidth = 80
	// filterAnnotation marks the flags that help lists as filters.
	filterAnnotation = "filter"
)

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
		var pairs [][2]string
		for _, child := range command.Commands() {
			if child.GroupID == group.ID && !child.Hidden {
				pairs = append(pairs, [2]string{child.Name(), child.Short})
			}
		}
		help.section(group.Title, twoColumns(pairs, len("completion"))...)
	}
	own, filters := ownFlags(command)
	help.section("Flags", twoColumns(own, 0)...)
	help.section("Filters", twoColumns(filters, 0)...)
	if command.HasParent() {
		var names []string
		command.Root().PersistentFlags().VisitAll(func(flag *pflag.Flag) { names = append(names, "--"+flag.Name) })
		help.section("Flags of every command (see `egg-checkpoint --help`)", output.Wrap(strings.Join(names, " "), helpWidth-2)...)
	}
	return help.String()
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

func ownFlags(command *cobra.Command) (own, filters [][2]string) {
	command.Flags().SortFlags = false
	command.LocalFlags().VisitAll(func(flag *pflag.Flag) {
		if flag.Hidden {
			return
		}
		placeholder, usage := pflag.UnquoteUsage(flag)
		term := strings.TrimSpace("--" + flag.Name + " " + placeholder)
		if flag.Shorthand != "" {
			term = "-" + flag.Shorthand + ", " + term
		}
		if flag.Annotations[filterAnnotation] != nil {
			filters = append(filters, [2]string{term, usage})
		} else {
			own = append(own, [2]string{term, usage})
		}
	})
	return own, filters
}
