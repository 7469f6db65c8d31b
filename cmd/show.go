package cmd

import (
	"context"
	"encoding/json"

	"github.com/spf13/cobra"

	"egg-checkpoint/internal/ask"
	"egg-checkpoint/internal/cost"
	"egg-checkpoint/internal/session"
	"egg-checkpoint/internal/snapshot"
	"egg-checkpoint/internal/view"
	"egg-checkpoint/output"
)

func newShow(a *app) *cobra.Command {
	return commandOf(a, ask.Show, cobra.Command{
		Long: "--json prints the checkpoint as stored, and adds the key trace or commits.",
		Example: `egg-checkpoint --demo show ckpt-1c081c6a
egg-checkpoint --demo show ckpt-1c081c6a --jq '.tool_calls[].name'`,
	}, func(ctx context.Context, _ *ask.ShowRequest, shown *ask.Shown) error {
		if a.printer.Format != output.Table {
			return respondWithLinks(ctx, a, shown, view.Show(&shown.Found, cost.Line{}, nil, a.settings.Zone))
		}
		spent, err := shown.Price(&ask.Env{Prices: a.prices})
		if err != nil {
			return err
		}
		var snapshots []snapshot.Snapshot
		if catalog, exists := snapshotCatalog(a.settings); exists {
			snapshots = catalog.ForCheckpoint(shown.Checkpoint)
		}
		if shown.Trace == nil && shown.Commits == nil {
			shown.AddCommits(ctx, &ask.Env{Machine: machine{app: a}})
			shown.ReviseCommits()
		}
		return respondWithLinks(ctx, a, shown, view.Show(&shown.Found, spent, snapshots, a.settings.Zone))
	})
}

func respondWithLinks(ctx context.Context, a *app, shown *ask.Shown, document output.Document[json.RawMessage]) error {
	document, err := view.WithLinks(document, shown.Links, a.settings.Zone)
	if err != nil {
		return err
	}
	return respond(ctx, a, &shown.Meta, document)
}

func newTranscript(a *app) *cobra.Command {
	return commandOf(a, ask.Transcript, cobra.Command{
		Long: "In a terminal, a long conversation opens in $PAGER.",
		Example: `egg-checkpoint --demo transcript ckpt-1c081c6a --errors
egg-checkpoint --demo transcript ckpt-1c081c6a --role assistant --tail 1`,
	}, func(ctx context.Context, _ *ask.TranscriptRequest, answer *ask.Conversation) error {
		a.printer.Paged = a.printer.Format == output.Table
		if a.printer.Format == output.NDJSON {
			return respond(ctx, a, &answer.Meta, output.Document[[]session.Entry]{Value: answer.Entries})
		}
		return respond(ctx, a, &answer.Meta, view.Transcript(answer.EntryPage, a.settings.Zone))
	})
}
