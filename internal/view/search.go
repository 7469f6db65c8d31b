package view

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/search"
	"egg-checkpoint/internal/summary"
	"egg-checkpoint/internal/text"

	"egg-checkpoint/output"
)

// Search is the table of List, with each checkpoint's first matches under it.
func Search(rows []summary.Row, s string, zone *time.Location) Rows {
	const shown = 3
	return rowsDocument(rows, snippetsColumn, func(page *output.Page, rows []summary.Row) {
		columns, cells := listTable(page, rows, zone)
		lines, needle := page.TableLines(0, columns, cells), text.NewNeedle(s)
		page.Rendered(lines[0])
		for i, row := range rows {
			page.Rendered(lines[i+1])
			for _, snippet := range row.Snippets[:min(len(row.Snippets), shown)] {
				role, quoted, _ := strings.Cut(snippet, "] ")
				// A terminal shows one line, so the match must be near its start.
				if rest, cut := needle.Around(quoted, page.Width/4); cut && page.Width > 0 && output.Width(output.Safe(snippet))+4 > page.Width {
					quoted = "..." + rest
				}
				page.Line(dim("    "+role+"] "), output.S(quoted))
			}
			if more := len(row.Snippets) - shown; more > 0 {
				page.Line(dim("    and " + text.Plural(more, "more message") + " (--json has them all)"))
			}
		}
	})
}

// Sessions is a table of the sessions that a ranked search found, with the reason under each.
func Sessions(rows []summary.Row, zone *time.Location) Rows {
	document := rowsDocument(rows, "", func(page *output.Page, rows []summary.Row) {
		c := cellsOf(page, rows, zone)
		column := output.Column{Title: "TITLE", Shrinks: true, Least: titleRoom}
		title := plainColumn(column, func(r *summary.Row) string { return string(r.Title) })
		columns, cells := tabulate(rows, c.id(), c.created(), c.who(), title, c.work(), c.cost())
		lines := page.TableLines(0, columns, cells)
		page.Rendered(lines[0])
		for i, row := range rows {
			page.Rendered(lines[i+1])
			page.Line(matchLine(page, row.Match)...)
		}
		if best := rows[0]; best.Match.Entry > 0 {
			page.Gap()
			command := fmt.Sprintf("egg-checkpoint transcript %s --offset %d --limit 10", id(page, best.ID).Text, best.Match.Entry-1)
			page.Field(dim("Open the first: "), output.S(command))
		}
	})
	document.Records = func() [][]string { return sessionRecords(rows) }
	return document
}

// matchLine shows what matched in colour, and between its marks where there is none.
func matchLine(page *output.Page, match *search.Match) []output.Span {
	where := match.Field
	if match.Entry > 0 {
		where += " #" + strconv.Itoa(match.Entry)
	}
	spans := []output.Span{dim("    [" + join(where, labelled("lacks ", strings.Join(match.Missing, " "))) + "] ")}
	if !page.Color {
		return append(spans, output.S(match.Snippet))
	}
	for rest := match.Snippet; rest != ""; {
		var plain, marked string
		plain, rest, _ = strings.Cut(rest, search.OpenMark)
		marked, rest, _ = strings.Cut(rest, search.CloseMark)
		spans = append(spans, output.S(plain), output.In(output.Yellow, marked))
	}
	return spans
}

func sessionRecords(rows []summary.Row) [][]string {
	records := summaryRecords(rows, "")
	records[0] = append(records[0], "score", "field", "entry", "snippet", "missing_words")
	for i, row := range rows {
		match := row.Match
		records[i+1] = append(records[i+1], strconv.FormatFloat(match.Score, 'f', -1, 64), match.Field,
			checkpoint.Number(match.Entry).String(), match.Snippet, strings.Join(match.Missing, " "))
	}
	return records
}
