package cmd

import (
	"errors"
	"net/url"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"egg-checkpoint/completions"
	"egg-checkpoint/internal/ask/param"
	"egg-checkpoint/internal/base/fault"
	"egg-checkpoint/internal/config"
)

// boundParams are the parameters of a request, as one command's flags and arguments.
type boundParams struct {
	app     *app
	command *cobra.Command
	params  []param.Param
}

func bindParams(a *app, command *cobra.Command, params []param.Param) boundParams {
	var arguments []string
	command.ValidArgsFunction = cobra.NoFileCompletions
	for _, p := range params {
		switch {
		case p.RouteOnly:
		case p.Positional:
			command.Use += " " + p.Placeholder
			arguments = append(arguments, strings.ToLower(p.Usage[:1])+p.Usage[1:])
		default:
			addFlag(a, command, p)
		}
		if p.Name == "id" {
			command.ValidArgsFunction = completions.Checkpoints(a.known)
		}
	}
	if command.Args == nil {
		command.Args = takes(arguments...)
	}
	return boundParams{a, command, params}
}

func addFlag(a *app, command *cobra.Command, p param.Param) {
	if p.Type == param.Boolean {
		command.Flags().Bool(p.Flag(), false, p.Help())
		return
	}
	if p.Required {
		command.Use += " --" + p.Flag() + " " + p.Placeholder
	}
	flag := command.Flags().VarPF(&config.TextFlag{Placeholder: p.Placeholder}, p.Flag(), p.Short, p.Help())
	if p.Filter == nil {
		completions.Values(command, p.Flag(), p.Values)
		return
	}
	flag.Annotations = map[string][]string{filterAnnotation: p.Values}
	completions.Filter(command, *p.Filter, a.known)
}

// read fills the request from what was typed.
func (b boundParams) read(args []string) error {
	values := url.Values{}
	for _, p := range b.params {
		flag := b.command.Flags().Lookup(p.Flag())
		switch {
		case p.Positional && len(args) > 0:
			values.Set(p.Name, strings.Join(args, " "))
		case !p.RouteOnly && flag != nil && flag.Changed:
			values.Set(p.Name, flag.Value.String())
		}
	}
	err := param.Read(b.params, values, b.app.now().In(b.app.settings.Zone))
	bad, isBad := errors.AsType[*param.Error](err)
	switch {
	case !isBad || bad.Param.Positional:
		return err
	case errors.Is(err, param.ErrMissing):
		return fault.Usagef("%s needs --%s %s", b.command.Name(), bad.Param.Flag(), bad.Param.Placeholder)
	}
	return invalidFlag(bad.Param.Flag(), bad.Value, bad.Err)
}

func invalidFlag(name, value string, err error) error {
	return fault.Usagef("invalid --%s %.80q: %w", name, value, err)
}

// count is a flag for a whole number from 0 up.
type count struct{ value *int }

func (c count) String() string { return strconv.Itoa(*c.value) }
func (count) Type() string     { return "N" }

func (c count) Set(text string) (err error) {
	*c.value, err = config.ParseCount(text)
	return err
}

func addCount(command *cobra.Command, value *int, name, usage string) {
	command.Flags().Var(count{value}, name, usage)
	completions.Values(command, name, nil)
}
