package view

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"egg-checkpoint/internal/capture"
	"egg-checkpoint/internal/capture/hooks"
	"egg-checkpoint/internal/summary"
	"egg-checkpoint/internal/text"
	"egg-checkpoint/output"
)

// Captured lists the new checkpoints, and sums up the rest.
func Captured(report *capture.Report, zone *time.Location) output.Document[*capture.Report] {
	return output.Document[*capture.Report]{
		Value: report,
		Records: func() [][]string {
			records := [][]string{{"outcome", "id", "session_id", "transcript", "reason"}}
			for _, c := range report.Added {
				records = append(records, []string{"added", c.ID, c.SessionID, string(c.Transcript), ""})
			}
			for _, s := range report.Skipped {
				records = append(records, []string{"skipped", string(s.ID), string(s.Session), string(s.Transcript), s.Reason})
			}
			return records
		},
		Text: func(page *output.Page) {
			capturedTable(page, report, zone)
			capturedSummary(page, report)
		},
	}
}

func capturedTable(page *output.Page, report *capture.Report, zone *time.Location) {
	// An import of hundreds would push its summary off the screen. A dry run is for the list.
	const shown = 15
	added := report.Added
	if !report.DryRun {
		added = added[:min(len(added), shown)]
	}
	if len(added) == 0 {
		return
	}
	rows, redactions := make([]summary.Row, len(added)), map[string]string{}
	for i, captured := range added {
		rows[i].Summary = captured.Summary
		if captured.Redactions > 0 {
			redactions[captured.ID] = text.Count(captured.Redactions)
		}
	}
	c := cellsOf(page, rows, zone)
	redacted := plainColumn(output.Column{Title: "REDACTED", Right: true, Optional: true},
		func(r *summary.Row) string { return redactions[r.ID] })
	page.Table(tabulate(rows, c.id(), c.created(), c.program(), c.title(), c.work(), c.outcome(), redacted))
	leftOut(page, len(report.Added)-len(rows))
	page.Gap()
}

func capturedSummary(page *output.Page, report *capture.Report) {
	if report.Store == "" && len(report.Added)+len(report.Skipped)+report.Undelivered == 0 {
		page.Paragraph("Nothing is waiting in the spool.")
		return
	}
	verb := "Added"
	if report.DryRun {
		verb = "Would add"
	}
	page.Paragraph(fmt.Sprintf("%s %s%s.", verb, text.Plural(len(report.Added), "checkpoint"), labelled(" to ", string(report.Store))))
	if len(report.Added) > 0 {
		page.Paragraph(fmt.Sprintf("Made %s, and cut %s.", text.Plural(report.Redactions, "redaction"), text.Plural(report.Cuts, "long text")))
	}
	for _, group := range groupBy(report.Skipped, func(s *capture.Skipped) string { return s.Reason }) {
		if !group[0].Failed {
			page.Paragraph(fmt.Sprintf("Skipped %s: %s.", text.Count(len(group)), group[0].Reason))
		}
	}
}

// Hooks says what happened to each hook.
func Hooks(changes []hooks.Change) output.Document[[]hooks.Change] {
	records := [][]string{{"hook", "outcome", "path", "why", "program"}}
	for _, change := range changes {
		records = append(records, []string{change.Hook, change.Outcome, string(change.Path), string(change.Why), change.Program})
	}
	return output.Document[[]hooks.Change]{
		Value:   changes,
		Records: func() [][]string { return records },
		Text: func(page *output.Page) {
			byProgram := func(a, b hooks.Change) int { return cmp.Compare(a.Program, b.Program) }
			for _, change := range slices.SortedStableFunc(slices.Values(changes), byProgram) {
				what := fmt.Sprintf("%-12s %-12s %-12s", change.Program, change.Hook, change.Outcome)
				page.Field(output.S(what), dim(string(cmp.Or(change.Why, change.Path))))
			}
		},
	}
}
