package view

import (
	"slices"
	"time"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/cost"
	"egg-checkpoint/internal/summary"
	"egg-checkpoint/internal/text"
	"egg-checkpoint/output"
)

// rowColumn is a column of a table of checkpoints. One without a cell function is left out.
type rowColumn struct {
	output.Column
	cell func(*summary.Row) output.Span
}

func tabulate(rows []summary.Row, wanted ...rowColumn) (columns []output.Column, cells [][]output.Span) {
	cells = make([][]output.Span, len(rows))
	for _, column := range wanted {
		if column.cell == nil {
			continue
		}
		columns = append(columns, column.Column)
		for i := range rows {
			cells[i] = append(cells[i], column.cell(&rows[i]))
		}
	}
	return columns, cells
}

func plainColumn(column output.Column, text func(*summary.Row) string) rowColumn {
	return rowColumn{column, func(r *summary.Row) output.Span { return output.S(text(r)) }}
}

// rowCells makes the columns for some rows. Each adapts to whether they are people's sessions, a pipeline's, or both.
type rowCells struct {
	page                   *output.Page
	rows                   []summary.Row
	zone                   *time.Location
	anyPeople, anyPipeline bool
}

func cellsOf(page *output.Page, rows []summary.Row, zone *time.Location) rowCells {
	c := rowCells{page: page, rows: rows, zone: zone}
	for i := range rows {
		personal := summary.IsPersonal(&rows[i].Header)
		c.anyPeople, c.anyPipeline = c.anyPeople || personal, c.anyPipeline || !personal
	}
	return c
}

// titleRoom is how much of a title a terminal shows before any other column has room.
const titleRoom = 32

// isCramped reports whether a terminal has too little room for people's titles and all else.
func (c rowCells) isCramped() bool {
	const roomy = 110
	return c.anyPeople && c.page.Width > 0 && c.page.Width < roomy
}

// narrow keeps a label to a share of the terminal, which leaves the most room to the title.
func (c rowCells) narrow(text string, share int) string {
	if c.page.Width == 0 || !c.anyPeople {
		return text
	}
	return output.Truncate(output.Safe(text), max(c.page.Width/share, 8))
}

func (c rowCells) id() rowColumn {
	return rowColumn{output.Column{Title: "ID"}, func(r *summary.Row) output.Span { return id(c.page, r.ID) }}
}

func (c rowCells) created() rowColumn {
	return plainColumn(output.Column{Title: "CREATED"}, func(r *summary.Row) string {
		if c.isCramped() {
			return r.CreatedAt.In(c.zone).Format(time.DateOnly)
		}
		return when(c.page, r.CreatedAt, c.zone)
	})
}

func (c rowCells) who() rowColumn {
	column := output.Column{Title: "AGENT", Shrinks: true, Optional: c.anyPeople}
	if c.anyPeople {
		column.Title = "WHO"
	}
	return plainColumn(column, func(r *summary.Row) string {
		if summary.IsPersonal(&r.Header) {
			return c.narrow(checkpoint.PersonName(r.Person), 8)
		}
		return r.AgentType
	})
}

// program is shown only where it tells rows apart.
func (c rowCells) program() rowColumn {
	programs := map[checkpoint.Label]bool{"": true}
	for _, row := range c.rows {
		programs[row.Program] = true
	}
	if len(programs) <= 2 {
		return rowColumn{}
	}
	column := output.Column{Title: "PROGRAM", Shrinks: true, Optional: c.anyPeople}
	return plainColumn(column, func(r *summary.Row) string { return string(r.Program) })
}

func (c rowCells) phase() rowColumn {
	column := output.Column{Title: "PHASE", Shrinks: true, Optional: c.anyPeople}
	return plainColumn(column, func(r *summary.Row) string { return string(r.Phase) })
}

// title gives way in a pipeline's table, where the role and the phase say more.
func (c rowCells) title() rowColumn {
	column := output.Column{Title: "TITLE", Shrinks: true, Optional: !c.anyPeople}
	if !c.anyPeople && c.page.Width > 0 && c.page.Width < 160 {
		return rowColumn{}
	}
	if c.anyPeople {
		column.Least = titleRoom
	}
	return plainColumn(column, func(r *summary.Row) string {
		if c.isCramped() && r.Status != checkpoint.StatusCompleted {
			return "(" + outcome(&r.Header).Text + ") " + string(r.Title)
		}
		return string(r.Title)
	})
}

func (c rowCells) work() rowColumn {
	column := output.Column{Title: "BRANCH", Shrinks: true, Optional: c.anyPeople}
	if slices.ContainsFunc(c.rows, func(r summary.Row) bool { return work(&r.Header) != string(r.Branch) }) {
		column.Title = "WORK"
	}
	return plainColumn(column, func(r *summary.Row) string { return c.narrow(work(&r.Header), 7) })
}

// outcome is left out of people's sessions unless one is a commit or went wrong. A cramped table says that in the title.
func (c rowCells) outcome() rowColumn {
	tells := func(r summary.Row) bool { return r.Status != checkpoint.StatusCompleted }
	if c.isCramped() || !c.anyPipeline && !slices.ContainsFunc(c.rows, tells) {
		return rowColumn{}
	}
	return rowColumn{output.Column{Title: "OUTCOME"}, func(r *summary.Row) output.Span { return outcome(&r.Header) }}
}

func (c rowCells) pr() rowColumn {
	column := output.Column{Title: "PR", Optional: !c.anyPeople}
	return plainColumn(column, func(r *summary.Row) string { return labelled("#", r.PR.String()) })
}

// cost falls back on the index's count of tokens, which has no cached ones, where no row could be priced.
func (c rowCells) cost() rowColumn {
	if slices.ContainsFunc(c.rows, func(r summary.Row) bool { return r.Cost != nil }) {
		return plainColumn(output.Column{Title: "COST", Right: true}, addedCost)
	}
	return plainColumn(output.Column{Title: "IN+OUT", Right: true, Optional: true}, func(r *summary.Row) string {
		if r.TotalTokens == 0 {
			return ""
		}
		return rough(r.TotalTokens)
	})
}

// counts are the sizes of a pipeline's checkpoints. People's sessions have their titles in that room.
func (c rowCells) counts() []rowColumn {
	if c.anyPeople {
		return []rowColumn{c.title()}
	}
	count := func(title string, optional bool, of func(*summary.Row) int64) rowColumn {
		column := output.Column{Title: title, Right: true, Optional: optional}
		return plainColumn(column, func(r *summary.Row) string { return text.Count(of(r)) })
	}
	return []rowColumn{
		count("MESSAGES", false, func(r *summary.Row) int64 { return r.MessageCount }),
		count("TOOLS", false, func(r *summary.Row) int64 { return r.ToolCallCount }),
		count("FILES", true, func(r *summary.Row) int64 { return r.FileCount }),
	}
}

// addedCost spells what a row adds to the earlier rows of its run, or "" if that is not known.
func addedCost(r *summary.Row) string {
	// A row that adds nothing to a lower bound may have cost nothing, or something that was not written down.
	if r.Cost == nil || r.LowerBound && *r.Cost > 0 && *r.Cost == r.EarlierCost {
		return ""
	}
	return RunCost(new(*r.Cost-r.EarlierCost), r.Caveats)
}

// RunCost spells a run's cost, or "" if it has no usage.
func RunCost(amount *cost.Dollars, caveats cost.Caveats) string {
	if amount == nil {
		return ""
	}
	return PricedAs(cost.Line{Cost: *amount, Caveats: caveats})
}
