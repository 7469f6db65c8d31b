package text

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/analysis/summary"
	"egg-checkpoint/internal/base/human"
	"egg-checkpoint/output"
)

// Rows is a list of checkpoints, ready for any format.
type Rows = output.Document[[]summary.Row]

func rowsDocument(rows []summary.Row, extraColumn string, text func(*output.Page)) Rows {
	return Rows{
		Value:   rows,
		Records: func() [][]string { return summaryRecords(rows, extraColumn) },
		Text: func(page *output.Page) {
			if len(rows) > 0 {
				text(page)
			}
		},
	}
}

const (
	filesColumn    = "files"
	snippetsColumn = "matching_snippets"
)

func summaryRecords(rows []summary.Row, extraColumn string) [][]string {
	records := [][]string{{
		"id", "trigger_type", "session_status", "session_id", "commit_sha", "issue_number", "pr_number", "branch", "agent_type",
		"pipeline_phase", "pipeline_id", "repo", "created_at", "message_count", "tool_call_count", "total_tokens", "files_touched_count",
	}}
	if extraColumn != "" {
		records[0] = append(records[0], extraColumn)
	}
	for _, r := range rows {
		record := []string{
			r.ID, r.Trigger, string(r.Status), r.SessionID, string(r.CommitSHA), r.Issue.String(), r.PR.String(), string(r.Branch), r.AgentType,
			string(r.Phase), string(r.Pipeline), string(r.Repo), r.CreatedAt.String(),
			output.Decimal(r.MessageCount), output.Decimal(r.ToolCallCount), output.Decimal(r.TotalTokens), output.Decimal(r.FileCount),
		}
		if extraColumn != "" {
			lines := slices.Clone(r.Snippets)
			for _, file := range r.Files {
				lines = append(lines, file.Operation+" "+file.Path)
			}
			record = append(record, strings.Join(lines, "\n"))
		}
		records = append(records, record)
	}
	return records
}

var listColumns = []output.Column{
	{Title: "ID"}, {Title: "CREATED"}, {Title: "AGENT", Shrinks: true}, {Title: "PHASE"}, {Title: "WORK", Shrinks: true}, {Title: "OUTCOME"},
	{Title: "PR", Optional: true}, {Title: "TOKENS", Right: true, Optional: true},
}

func listCells(page *output.Page, rows []summary.Row, zone *time.Location) [][]output.Span {
	cells := make([][]output.Span, len(rows))
	for i := range rows {
		r := &rows[i]
		cells[i] = []output.Span{
			id(page, r.ID), output.S(when(page, r.CreatedAt, zone)), output.S(r.AgentType), output.S(string(r.Phase)),
			output.S(work(&r.Header)), outcome(&r.Header), output.S(r.PR.String()), output.S(rough(r.TotalTokens)),
		}
	}
	return cells
}

// List is one table.
func List(rows []summary.Row, zone *time.Location) Rows {
	return rowsDocument(rows, "", func(page *output.Page) { page.Table(listColumns, listCells(page, rows, zone)) })
}

// groupBy keeps groups, and the rows in each, in the order of first appearance.
func groupBy[T any](items []T, key func(*T) string) (groups [][]T) {
	places := map[string]int{}
	for i := range items {
		place, seen := places[key(&items[i])]
		if !seen {
			place, places[key(&items[i])] = len(groups), len(groups)
			groups = append(groups, nil)
		}
		groups[place] = append(groups[place], items[i])
	}
	return groups
}

// groupedTable prints one aligned table, with whatever before and after add around each group.
func groupedTable(page *output.Page, groups [][]summary.Row, zone *time.Location, before, after func(group []summary.Row)) {
	columns := []output.Column{
		{Title: "ID"}, {Title: "CREATED"}, {Title: "OUTCOME"}, {Title: "MESSAGES", Right: true}, {Title: "TOOLS", Right: true},
		{Title: "FILES", Right: true, Optional: true}, {Title: "TOKENS", Right: true, Optional: true},
	}
	var cells [][]output.Span
	for _, r := range slices.Concat(groups...) {
		cells = append(cells, []output.Span{
			id(page, r.ID), output.S(when(page, r.CreatedAt, zone)), outcome(&r.Header),
			output.S(human.Count(r.MessageCount)), output.S(human.Count(r.ToolCallCount)), output.S(human.Count(r.FileCount)), output.S(rough(r.TotalTokens)),
		})
	}
	lines := page.TableLines(4, columns, cells)
	page.Rendered(lines[0])
	lines = lines[1:]
	for _, group := range groups {
		before(group)
		for _, line := range lines[:len(group)] {
			page.Rendered(line)
		}
		lines = lines[len(group):]
		after(group)
	}
}

// Browse groups checkpoints by session.
func Browse(rows []summary.Row, zone *time.Location) Rows {
	return rowsDocument(rows, "", func(page *output.Page) {
		groupedTable(page, groupBy(rows, func(r *summary.Row) string { return r.SessionID }), zone, func(session []summary.Row) {
			first := session[0]
			page.Line(output.In(output.Bold, first.SessionID), dim("  "+join(first.AgentType, string(first.Phase), labelled("PR ", first.PR.String()))))
		}, func([]summary.Row) {})
	})
}

// PhaseOrder sorts phases as a pipeline runs them, with any others last.
func PhaseOrder(phase checkpoint.Label) int {
	if order := slices.Index(checkpoint.Phases(), string(phase)); order >= 0 {
		return order
	}
	return len(checkpoint.Phases())
}

// Context groups checkpoints by phase, then agent.
func Context(rows []summary.Row, withFiles bool, zone *time.Location) Rows {
	extraColumn := ""
	if withFiles {
		extraColumn = filesColumn
	}
	return rowsDocument(rows, extraColumn, func(page *output.Page) {
		groups := groupBy(rows, func(r *summary.Row) string { return string(r.Phase) + "\x00" + r.AgentType })
		slices.SortStableFunc(groups, func(a, b []summary.Row) int {
			return cmp.Or(PhaseOrder(a[0].Phase)-PhaseOrder(b[0].Phase), cmp.Compare(a[0].Phase, b[0].Phase), cmp.Compare(a[len(a)-1].CreatedAt, b[len(b)-1].CreatedAt))
		})
		var phase string
		groupedTable(page, groups, zone, func(agent []summary.Row) {
			if name := cmp.Or(string(agent[0].Phase), "(no phase)"); name != phase {
				phase = name
				page.Line(output.In(output.Bold, phase))
			}
			page.Line(output.S("  " + agent[0].AgentType))
		}, func(agent []summary.Row) { touchedFiles(page, agent) })
	})
}

// touchedFiles lists each file once, since every checkpoint of a run repeats the earlier ones.
func touchedFiles(page *output.Page, rows []summary.Row) {
	paths := map[bool][]string{}
	for _, row := range rows {
		for _, file := range row.Files {
			changes := checkpoint.FileOperation{Operation: file.Operation}.Changes()
			paths[changes] = append(paths[changes], checkpoint.RelativePath(file.Path))
		}
	}
	changed, read := slices.Compact(slices.Sorted(slices.Values(paths[true]))), slices.Compact(slices.Sorted(slices.Values(paths[false])))
	read = slices.DeleteFunc(read, func(path string) bool { _, found := slices.BinarySearch(changed, path); return found })
	if len(changed) > 0 {
		page.Field(dim("    changed  "), output.S(strings.Join(changed, ", ")))
	}
	if len(read) > 0 {
		page.Field(dim("    read     "), output.S(strings.Join(read, ", ")))
	}
}
