package cmd

import (
	"context"
	"fmt"
	"os"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/agent/all"
	"egg-checkpoint/internal/ask"
	"egg-checkpoint/internal/summary"
	"egg-checkpoint/internal/view"
	"egg-checkpoint/output"
)

func newBrief(a *app) *cobra.Command {
	return commandOf(a, ask.Brief, cobra.Command{
		Example: `egg-checkpoint --demo brief --issue 42 --for reviewer --max-tokens 300
egg-checkpoint --demo brief --issue 43`,
	}, func(ctx context.Context, request *ask.BriefRequest, handoff *ask.Handoff) error {
		written, err := fitBrief(ctx, a, handoff, request.MaxTokens)
		if err != nil {
			return err
		}
		return respond(ctx, a, &handoff.Meta, view.Brief(written))
	})
}

// fitBrief holds the bound in every format, so it shortens the brief by whatever the format adds.
func fitBrief(ctx context.Context, a *app, handoff *ask.Handoff, maxTokens int) (summary.Brief, error) {
	bound, written := summary.BriefBytes(maxTokens), handoff.Brief
	for {
		printed, err := output.Render(ctx, output.Printer{Streams: a.streams, Format: a.printer.Format}, view.Brief(written))
		if err != nil || len(printed) <= bound {
			return written, err
		}
		room := len(written.Markdown) - (len(printed) - bound)
		if room <= 0 {
			return written, invalidFlag("max-tokens", strconv.Itoa(maxTokens), fmt.Errorf("that is too few for %s", a.printer.Format))
		}
		written = handoff.Within(room)
	}
}

// ResumeCommand looks only at the transcripts that were active on the checkpoint's day or later.
func (m machine) ResumeCommand(of *checkpoint.Header) string {
	checkout, err := m.Checkout()
	if err != nil {
		return ""
	}
	here, _ := os.Getwd()
	since := of.CreatedAt.In(time.UTC).AddDate(0, 0, -1)
	return all.Agents().ResumeCommand(string(of.Program), of.SessionID, checkout.Top, here, since)
}
