package view

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"egg-checkpoint/internal/cost"
	"egg-checkpoint/internal/summary"
	"egg-checkpoint/output"
)

// Rows is a list of checkpoints, ready for any format.
type Rows = output.Document[[]summary.Row]

// rowsDocument gives scripts every row, and text those that no other supersedes.
func rowsDocument(rows []summary.Row, extraColumn string, text func(*output.Page, []summary.Row)) Rows {
	return Rows{
		Value:   rows,
		Records: func() [][]string { return summaryRecords(rows, extraColumn) },
		Text: func(page *output.Page) {
			if len(rows) > 0 {
				text(page, withoutSuperseded(rows))
			}
		},
	}
}

func withoutSuperseded(rows []summary.Row) []summary.Row {
	isSuperseded := func(row summary.Row) bool { return row.Superseded }
	if !slices.ContainsFunc(rows, isSuperseded) {
		return rows
	}
	return slices.DeleteFunc(slices.Clone(rows), isSuperseded)
}

const (
	filesColumn    = "files"
	snippetsColumn = "matching_snippets"
)

// summaryRecords keeps the newer columns last, so that a script that counts columns goes on working.
func summaryRecords(rows []summary.Row, extraColumn string) [][]string {
	header := []string{
		"id", "trigger_type", "session_status", "session_id", "commit_sha", "issue_number", "pr_number", "branch", "agent_type",
		"pipeline_phase", "pipeline_id", "repo", "created_at", "message_count", "tool_call_count", "total_tokens", "files_touched_count",
	}
	if extraColumn != "" {
		header = append(header, extraColumn)
	}
	records := [][]string{append(header, "title", "person", "program", "run_cost_usd")}
	for _, r := range rows {
		record := []string{
			r.ID, r.Trigger, string(r.Status), r.SessionID, string(r.CommitSHA), r.Issue.String(), r.PR.String(),
			string(r.Branch), r.AgentType, string(r.Phase), string(r.Pipeline), string(r.Repo), r.CreatedAt.String(),
			output.Decimal(r.MessageCount), output.Decimal(r.ToolCallCount), output.Decimal(r.TotalTokens), output.Decimal(r.FileCount),
		}
		if extraColumn != "" {
			lines := slices.Clone(r.Snippets)
			for _, file := range r.Files {
				lines = append(lines, file.Operation+" "+file.Path)
			}
			record = append(record, strings.Join(lines, "\n"))
		}
		records = append(records, append(record, string(r.Title), string(r.Person), string(r.Program), dollarsRecord(r.Cost, r.Caveats)))
	}
	return records
}

func dollarsRecord(amount *cost.Dollars, caveats cost.Caveats) string {
	if amount == nil || *amount == 0 && caveats.LeavesOut() {
		return ""
	}
	return strconv.FormatFloat(float64(*amount), 'f', 4, 64)
}

// List is one table.
func List(rows []summary.Row, zone *time.Location) Rows {
	return rowsDocument(rows, "", func(page *output.Page, rows []summary.Row) { page.Table(listTable(page, rows, zone)) })
}

// listTable reads as when, who, title, branch and cost for people's sessions, and has roles and phases for a pipeline's.
func listTable(page *output.Page, rows []summary.Row, zone *time.Location) ([]output.Column, [][]output.Span) {
	c := cellsOf(page, rows, zone)
	return tabulate(rows, c.id(), c.created(), c.who(), c.program(), c.phase(), c.title(), c.work(), c.outcome(), c.pr(), c.cost())
}
