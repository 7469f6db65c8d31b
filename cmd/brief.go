package cmd

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/completions"
	"egg-checkpoint/internal/analysis/brief"
	"egg-checkpoint/internal/query"
	"egg-checkpoint/internal/query/question"
	"egg-checkpoint/internal/query/reader"
	"egg-checkpoint/internal/ui/text"
	"egg-checkpoint/output"
)

type briefOptions struct {
	selection
	role      string
	maxTokens int
}

func newBrief(a *app) *cobra.Command {
	options := briefOptions{maxTokens: brief.DefaultTokens}
	command := &cobra.Command{
		Use:   "brief",
		Short: "Write a handoff for the next agent, in Markdown",
		Long:  "It quotes what was asked, decided, changed and left failing, and calls no model.\nWithout a filter, it is about the sandbox's own pipeline.",
		Example: `egg-checkpoint --demo brief --issue 42 --for reviewer --max-tokens 300
egg-checkpoint --demo brief --issue 43`,
		Args: takes(),
		RunE: a.action(func(ctx context.Context, _ []string) error { return options.run(ctx, a) }),
	}
	command.Flags().StringVar(&options.role, "for", "", "Put first what was addressed to this `ROLE`")
	completions.Values(command, "for", checkpoint.Agents())
	addCount(command, &options.maxTokens, "max-tokens", fmt.Sprintf("Print at most N tokens, of 4 characters (default %d)", brief.DefaultTokens))
	options.addFlags(a, command, 0)
	return command
}

func (o *briefOptions) run(ctx context.Context, a *app) error {
	if err := brief.CheckTokens(o.maxTokens); err != nil {
		return invalidFlag("max-tokens", strconv.Itoa(o.maxTokens), err)
	} else if o.flags.Changed("for") && o.role == "" {
		return invalidFlag("for", "", checkpoint.ErrEmptyValue)
	}
	if _, listed := checkpoint.StoredType(checkpoint.Keyword(o.role)); !listed && o.role != "" {
		a.streams.Warnf("--for %.40q is none of the usual roles: %s", o.role, strings.Join(checkpoint.Agents(), ", "))
	}
	filter, err := o.filter(a)
	if err == nil {
		filter, err = question.BriefSubject(filter, a.environmentLabels)
	}
	if err != nil {
		return err
	}
	request := query.ListRequest{Filter: filter, Limit: o.limit, Include: query.Include{Run: true, Digest: true}}
	list, err := read(a, func(r *reader.Reader) (*query.List, error) { return r.List(ctx, request) })
	if err != nil {
		return err
	}
	written, err := o.write(ctx, a, list, brief.Request{Incomplete: list.Incomplete(), Cut: list.More, Filter: filter, For: checkpoint.Keyword(o.role)})
	if err == nil {
		err = respond(ctx, a, &list.Meta, text.Brief(written))
	}
	if err == nil {
		a.noteExtent(list, &request)
	}
	return err
}

// write holds the bound in every format, so it leaves room for whatever the format adds.
func (o *briefOptions) write(ctx context.Context, a *app, list *query.List, request brief.Request) (brief.Brief, error) {
	bound := brief.Bytes(o.maxTokens)
	for request.MaxBytes = bound; request.MaxBytes > 0; {
		written := brief.Write(list.Rows, request)
		printed, err := output.Render(ctx, output.Printer{Streams: a.streams, Format: a.printer.Format}, text.Brief(written))
		if err != nil || len(printed) <= bound {
			return written, err
		}
		request.MaxBytes = len(written.Markdown) - (len(printed) - bound)
	}
	return brief.Brief{}, invalidFlag("max-tokens", fmt.Sprint(o.maxTokens), fmt.Errorf("that is too few for %s", a.printer.Format))
}
