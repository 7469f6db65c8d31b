package cmd

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/completions"
	"egg-checkpoint/internal/analysis/summary"
	"egg-checkpoint/internal/base/fault"
	"egg-checkpoint/internal/base/human"
	"egg-checkpoint/internal/query"
	"egg-checkpoint/internal/query/reader"
	"egg-checkpoint/internal/settings"
	"egg-checkpoint/internal/ui/text"
)

// selection is the filters and the limit, which every command that lists or adds up takes.
type selection struct {
	flags *pflag.FlagSet
	limit int
}

// count is a flag for a whole number from 0 up.
type count struct{ value *int }

func (c count) String() string { return strconv.Itoa(*c.value) }
func (count) Type() string     { return "N" }

func (c count) Set(text string) (err error) {
	*c.value, err = settings.ParseCount(text)
	return err
}

func addCount(command *cobra.Command, value *int, name, usage string) {
	command.Flags().Var(count{value}, name, usage)
	completions.Values(command, name, nil)
}

func (s *selection) addFlags(a *app, command *cobra.Command, defaultLimit int) {
	s.flags, s.limit = command.Flags(), defaultLimit
	command.ValidArgsFunction = cobra.NoFileCompletions
	addCount(command, &s.limit, "limit", fmt.Sprintf("Keep the newest N checkpoints; 0 is all (default %d)", defaultLimit))
	for _, option := range checkpoint.Options() {
		usage := option.Usage
		if option.Values != nil {
			usage += ": " + strings.Join(option.Values, ", ")
		}
		flag := s.flags.VarPF(&settings.Text{Placeholder: option.Placeholder}, option.Flag, "", usage)
		flag.Annotations = map[string][]string{filterAnnotation: {"true"}}
		completions.Filter(command, option, a.known)
	}
}

func (s *selection) filter(a *app) (checkpoint.Filter, error) {
	filter, err := checkpoint.ParseFilter(func(option checkpoint.Option) (string, bool) {
		flag := s.flags.Lookup(option.Flag)
		if text, ok := flag.Value.(*settings.Text); ok && text.Replaced {
			a.streams.Warnf("--%s is given more than once, and only the last counts", flag.Name)
		}
		return flag.Value.String(), flag.Changed
	}, a.now().In(a.settings.Zone))
	if bad, ok := errors.AsType[*checkpoint.OptionError](err); ok {
		return filter, invalidFlag(bad.Flag, bad.Value, bad.Err)
	}
	return filter, err
}

func invalidFlag(name, value string, err error) error {
	return fault.Usagef("invalid --%s %.80q: %w", name, value, err)
}

// list completes a request with the flags, and asks it.
func (s *selection) list(ctx context.Context, a *app, request *query.ListRequest) (list *query.List, err error) {
	if request.Filter, err = s.filter(a); err != nil {
		return nil, err
	}
	request.Limit = s.limit
	return read(a, func(r *reader.Reader) (*query.List, error) { return r.List(ctx, *request) })
}

// printList is all that the commands that list checkpoints do, apart from their layout.
func (s *selection) printList(ctx context.Context, a *app, request query.ListRequest, layout func([]summary.Row) text.Rows) error {
	list, err := s.list(ctx, a, &request)
	if err != nil {
		return err
	}
	if err := respond(ctx, a, &list.Meta, layout(list.Rows)); err != nil {
		return err
	}
	a.noteExtent(list, &request)
	return nil
}

// noteExtent says why a list is empty, or that it is cut.
func (a *app) noteExtent(list *query.List, request *query.ListRequest) {
	switch {
	case len(list.Rows) == 0:
		a.streams.Notef("%s", list.WhyEmpty(&request.Filter, request.Text))
	case list.More && list.Total > 0:
		a.streams.Notef("Showing the newest %s of %s checkpoints. Use --limit 0 for all.", human.Count(len(list.Rows)), human.Count(list.Total))
	case list.More:
		a.streams.Notef("Showing the newest %s; more checkpoints match. Use --limit 0 for all.", human.Count(len(list.Rows)))
	}
}
