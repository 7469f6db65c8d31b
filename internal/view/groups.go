package view

import (
	"cmp"
	"slices"
	"time"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/summary"
	"egg-checkpoint/output"
)

// groupBy keeps groups, and the rows in each, in the order of first appearance.
func groupBy[T any](items []T, key func(*T) string) (groups [][]T) {
	places := map[string]int{}
	for i := range items {
		place, seen := places[key(&items[i])]
		if !seen {
			place = len(groups)
			places[key(&items[i])] = place
			groups = append(groups, nil)
		}
		groups[place] = append(groups[place], items[i])
	}
	return groups
}

// ofSession leaves out a pipeline's role, which a heading has.
func (c rowCells) ofSession() []rowColumn {
	wanted := []rowColumn{c.id(), c.created()}
	if c.anyPeople {
		wanted = append(wanted, c.who())
	}
	return slices.Concat(wanted, []rowColumn{c.outcome()}, c.counts(), []rowColumn{c.cost()})
}

// groupedTable prints one aligned table, with whatever before and after add around each group.
func groupedTable(
	page *output.Page, groups [][]summary.Row, zone *time.Location, wanted func(rowCells) []rowColumn, before, after func([]summary.Row),
) {
	rows := slices.Concat(groups...)
	columns, cells := tabulate(rows, wanted(cellsOf(page, rows, zone))...)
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

// BySession groups checkpoints by session.
func BySession(rows []summary.Row, zone *time.Location) Rows {
	return rowsDocument(rows, "", func(page *output.Page, rows []summary.Row) {
		sessions := groupBy(rows, func(r *summary.Row) string { return r.SessionID })
		groupedTable(page, sessions, zone, rowCells.ofSession, func(session []summary.Row) {
			first := session[0]
			about := join(knownRole(first.AgentType), string(first.Phase), labelled("PR ", first.PR.String()))
			page.Line(output.In(output.Bold, first.SessionID), dim(labelled("  ", about)))
		}, func([]summary.Row) {})
	})
}

// phaseOrder sorts phases as a pipeline runs them, with any others last.
func phaseOrder(phase checkpoint.Label) int {
	if order := slices.Index(checkpoint.Phases(), string(phase)); order >= 0 {
		return order
	}
	return len(checkpoint.Phases())
}

// Context groups a pipeline's checkpoints by phase and agent, and then people's by branch and session.
func Context(rows []summary.Row, withFiles bool, zone *time.Location) Rows {
	extraColumn := ""
	if withFiles {
		extraColumn = filesColumn
	}
	return rowsDocument(rows, extraColumn, func(page *output.Page, rows []summary.Row) {
		var ofPeople, ofPipelines []summary.Row
		for _, row := range rows {
			if summary.IsPersonal(&row.Header) {
				ofPeople = append(ofPeople, row)
			} else {
				ofPipelines = append(ofPipelines, row)
			}
		}
		if len(ofPipelines) > 0 {
			byPhase(page, ofPipelines, zone)
		}
		if len(ofPeople) > 0 {
			page.Gap()
			byBranch(page, ofPeople, zone)
		}
	})
}

func byPhase(page *output.Page, rows []summary.Row, zone *time.Location) {
	groups := groupBy(rows, func(r *summary.Row) string { return string(r.Phase) + "\x00" + r.AgentType })
	slices.SortStableFunc(groups, func(a, b []summary.Row) int {
		return cmp.Or(phaseOrder(a[0].Phase)-phaseOrder(b[0].Phase), cmp.Compare(a[0].Phase, b[0].Phase),
			cmp.Compare(a[len(a)-1].CreatedAt, b[len(b)-1].CreatedAt))
	})
	heading := onChange(page)
	groupedTable(page, groups, zone, rowCells.ofSession, func(agent []summary.Row) {
		heading(cmp.Or(string(agent[0].Phase), "(no phase)"))
		page.Line(output.S("  " + agent[0].AgentType))
	}, func(agent []summary.Row) { touchedFiles(page, agent) })
}

func byBranch(page *output.Page, rows []summary.Row, zone *time.Location) {
	var sessions [][]summary.Row
	for _, branch := range groupBy(rows, func(r *summary.Row) string { return string(r.Branch) }) {
		sessions = append(sessions, groupBy(branch, func(r *summary.Row) string { return r.SessionID })...)
	}
	heading := onChange(page)
	groupedTable(page, sessions, zone, rowCells.ofSession,
		func(session []summary.Row) { heading(cmp.Or(string(session[0].Branch), "(no branch)")) },
		func(session []summary.Row) { touchedFiles(page, session) })
}

// onChange returns a function that prints a heading unless it is the same as the last.
func onChange(page *output.Page) func(heading string) {
	var last string
	return func(heading string) {
		if heading != last {
			page.Line(output.In(output.Bold, heading))
		}
		last = heading
	}
}
