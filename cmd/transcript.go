package cmd

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/completions"
	"egg-checkpoint/internal/analysis/conversation"
	"egg-checkpoint/internal/ui/text"
	"egg-checkpoint/output"
)

func newTranscript(a *app) *cobra.Command {
	var chosen conversation.Selection
	command := &cobra.Command{
		Use:   "transcript ID|SHA",
		Short: "Read a checkpoint's conversation, with its tool calls",
		Long:  "Each message is shown once. In a terminal, a long one opens in $PAGER.",
		Example: `egg-checkpoint --demo transcript ckpt-1c081c6a --errors
egg-checkpoint --demo transcript ckpt-1c081c6a --role assistant --tail 1`,
		Args:              takes(referenceArgument),
		ValidArgsFunction: completions.Checkpoints(a.known),
	}
	flags := command.Flags()
	command.RunE = a.action(func(ctx context.Context, args []string) (err error) {
		if role := chosen.Role; flags.Changed("role") {
			if chosen.Role, err = checkpoint.OneOf(role, conversation.Roles()); err != nil {
				return invalidFlag("role", role, err)
			}
		}
		if flags.Changed("grep") && chosen.Grep == "" {
			return invalidFlag("grep", "", checkpoint.ErrEmptyValue)
		}
		return runTranscript(ctx, a, args[0], chosen)
	})
	flags.StringVar(&chosen.Role, "role", "", "Only this `ROLE`: "+strings.Join(conversation.Roles(), ", "))
	completions.Values(command, "role", conversation.Roles())
	flags.StringVar(&chosen.Grep, "grep", "", "Only entries with this `TEXT` or regular expression, in any case")
	completions.Values(command, "grep", nil)
	flags.BoolVar(&chosen.Errors, "errors", false, "Only the tool calls that failed")
	addCount(command, &chosen.Tail, "tail", "Only the last N of those")
	addCount(command, &chosen.Offset, "offset", "Skip the first N of those")
	addCount(command, &chosen.Limit, "limit", "Show at most N; 0 is all")
	return command
}

func runTranscript(ctx context.Context, a *app, argument string, chosen conversation.Selection) (err error) {
	shown, err := a.findCheckpoint(ctx, argument)
	if err != nil {
		return err
	}
	page := chosen.Select(shown.Checkpoint)
	a.printer.Paged = a.printer.Format == output.Table
	if a.printer.Format == output.NDJSON {
		err = respond(ctx, a, &shown.Meta, output.Document[[]conversation.Entry]{Value: page.Entries})
	} else {
		err = respond(ctx, a, &shown.Meta, text.Transcript(page, a.settings.Zone))
	}
	if err != nil {
		return err
	}
	for _, note := range page.Notes(shown.Checkpoint) {
		a.streams.Notef("%s", note)
	}
	if page.NextOffset != 0 {
		a.streams.Notef("Use --offset %d for the next page.", page.NextOffset)
	}
	return nil
}
