package text

import (
	"strings"
	"time"

	"egg-checkpoint/internal/analysis/phrase"
	"egg-checkpoint/internal/analysis/summary"
	"egg-checkpoint/internal/base/human"
	"egg-checkpoint/output"
)

// Search is the table of List, with each checkpoint's first matches under it.
func Search(rows []summary.Row, text string, zone *time.Location) Rows {
	const shown = 3
	return rowsDocument(rows, snippetsColumn, func(page *output.Page) {
		lines, needle := page.TableLines(0, listColumns, listCells(page, rows, zone)), phrase.NewNeedle(text)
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
				page.Line(dim("    and " + human.Plural(more, "more message") + " (--json has them all)"))
			}
		}
	})
}
