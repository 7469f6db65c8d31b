package view

import (
	"fmt"
	"strconv"

	"egg-checkpoint/internal/store"
	"egg-checkpoint/internal/text"
	"egg-checkpoint/output"
)

// Copied lays out what `store copy` did.
func Copied(report *store.CopyReport) output.Document[*store.CopyReport] {
	return output.Document[*store.CopyReport]{
		Value: report,
		Records: func() [][]string {
			record := []string{report.From, report.To}
			for _, count := range []int{report.Copied, report.Present, report.Forgotten, len(report.Problems)} {
				record = append(record, strconv.Itoa(count))
			}
			return [][]string{{"from", "to", "copied_count", "already_stored_count", "forgotten_count", "problem_count"}, record}
		},
		Text: func(page *output.Page) {
			for _, problem := range report.Problems {
				page.Field(output.In(output.Red, fmt.Sprintf("%-22s ", problem.ID)), output.S(problem.Message))
			}
			page.Gap()
			page.Paragraph(fmt.Sprintf("Copied and checked %s from %s to %s; %s already there.",
				text.Plural(report.Copied, "checkpoint"), report.From, report.To, text.Count(report.Present)))
			if report.Forgotten > 0 {
				page.Paragraph(fmt.Sprintf("Only a marker is there of %s that one of the stores had forgotten.",
					text.Plural(report.Forgotten, "checkpoint")))
			}
			if report.Remains != "" {
				page.Paragraph(report.Remains)
			}
		},
	}
}
