package view

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/ask"
	"egg-checkpoint/internal/text"
	"egg-checkpoint/output"
)

func runsAndCheckpoints(report *ask.ForgetReport) string {
	return fmt.Sprintf("%s (%s)", text.Plural(len(report.Runs), "run"), text.Plural(report.Checkpoints, "checkpoint"))
}

// ForgetPlan is what someone reads before they agree.
func ForgetPlan(report *ask.ForgetReport, zone *time.Location) []string {
	const shown = 10
	lines := []string{fmt.Sprintf("To be forgotten in %s: %s.", report.Store, runsAndCheckpoints(report))}
	for _, run := range report.Runs[:min(len(report.Runs), shown)] {
		lines = append(lines, "  "+join(run.LastAt.In(zone).Format(time.DateOnly), run.Session, string(run.Person), string(run.Title)))
	}
	if more := len(report.Runs) - shown; more > 0 {
		lines = append(lines, fmt.Sprintf("  and %s more, which --dry-run lists", text.Count(more)))
	}
	if len(report.Forks) > 0 {
		lines = append(lines, forksLine(report))
	}
	return lines
}

func forksLine(report *ask.ForgetReport) string {
	const shown = 5
	return fmt.Sprintf("What was copied into %s goes too: %s.",
		text.Plural(len(report.Forks), "fork"), strings.Join(report.Forks[:min(len(report.Forks), shown)], ", "))
}

// Forgotten lists the runs of a dry run. After a real one it repeats no title.
func Forgotten(report *ask.ForgetReport, zone *time.Location) output.Document[*ask.ForgetReport] {
	for i := range report.Runs {
		if !report.DryRun {
			report.Runs[i].Title = checkpoint.ForgottenTitle
		}
	}
	return output.Document[*ask.ForgetReport]{
		Value: report,
		Records: func() [][]string {
			records := [][]string{{"session_id", "started_at", "last_checkpoint_at", "checkpoint_count", "person", "title"}}
			for _, run := range report.Runs {
				records = append(records, []string{
					run.Session, run.StartedAt.String(), run.LastAt.String(), strconv.Itoa(run.Checkpoints), string(run.Person), string(run.Title),
				})
			}
			return records
		},
		Text: func(page *output.Page) {
			switch {
			case len(report.Runs) == 0:
				page.Paragraph(fmt.Sprintf("Nothing to forget in %s.", report.Store))
			case report.DryRun:
				forgetTable(page, report.Runs, zone)
				page.Paragraph(fmt.Sprintf("Would forget %s in %s.", runsAndCheckpoints(report), report.Store))
			default:
				page.Paragraph(fmt.Sprintf("Forgot %s in %s. A marker keeps the spend.", runsAndCheckpoints(report), report.Store))
				page.Paragraph(string(report.Remains))
				page.Paragraph("Other machines drop their cached copies when they next read the store. " +
					"The agent's own transcript is untouched. If a secret was stored, replace it all the same.")
			}
			for _, store := range report.OtherStores {
				page.Paragraph(fmt.Sprintf("Another store still has the words: run this again with --store %s", store))
			}
			if len(report.Forks) > 0 {
				page.Paragraph(forksLine(report))
			}
			if report.Already > 0 {
				page.Paragraph(fmt.Sprintf("Already forgotten: %s.", text.Plural(report.Already, "run")))
			}
		},
	}
}

func forgetTable(page *output.Page, runs []ask.ForgottenRun, zone *time.Location) {
	var rows [][]output.Span
	for _, run := range runs {
		rows = append(rows, []output.Span{
			output.S(run.Session), output.S(when(page, run.LastAt, zone)), output.S(text.Count(run.Checkpoints)),
			output.S(string(run.Person)), output.S(string(run.Title)),
		})
	}
	page.Table([]output.Column{
		{Title: "SESSION"}, {Title: "LAST"}, {Title: "CHECKPOINTS", Right: true}, {Title: "PERSON", Optional: true},
		{Title: "TITLE", Shrinks: true},
	}, rows)
	page.Gap()
}
