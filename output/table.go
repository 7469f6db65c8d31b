package output

import (
	"bytes"
	"errors"
	"slices"
	"strings"

	"github.com/olekukonko/tablewriter"
	"github.com/olekukonko/tablewriter/renderer"
	"github.com/olekukonko/tablewriter/tw"
)

// Column describes one column of a table.
type Column struct {
	Title string
	Right bool
	// Shrinks allows cells to be cut when the terminal is narrow.
	Shrinks bool
	// Optional columns are dropped, from the right, before any is cut.
	Optional bool
	// Least makes this the column that matters most. It is cut to this width first, and further only when no other can go.
	Least int
}

const (
	columnGap = 2
	// widestCell keeps one huge value from padding every row. JSON and CSV have it whole.
	widestCell    = 200
	narrowestCell = 8
	// longTable is the most rows for tablewriter, which takes over a kilobyte for each cell.
	longTable = 200
)

// Table adds rows under a header, fitted to the terminal. An empty cell shows as a dash, and an empty column is left out.
func (p *Page) Table(columns []Column, rows [][]Span) {
	lines, size := p.TableLines(0, columns, rows), 0
	for _, line := range lines {
		size += len(line.text) + 1
	}
	p.text.Grow(size)
	for _, line := range lines {
		p.Rendered(line)
	}
}

// TableLine is a line that TableLines has made safe and painted.
type TableLine struct{ text string }

// Rendered adds a line of a table.
func (p *Page) Rendered(line TableLine) {
	p.text.WriteString(line.text)
	p.text.WriteByte('\n')
}

// TableLines lays out a header and then each row, for a caller that puts other lines between them.
func (p *Page) TableLines(indent int, columns []Column, rows [][]Span) []TableLine {
	header := make([]Span, len(columns))
	for c, column := range columns {
		header[c] = In(Dim, column.Title)
	}
	grid, widths := make([][]Span, 0, len(rows)+1), make([]int, len(columns))
	for r, row := range slices.Concat([][]Span{header}, rows) {
		row = slices.Clone(row)
		for c := range row {
			row[c].Text = Truncate(strings.TrimSpace(Safe(row[c].Text)), widestCell)
			if row[c].Text == "" && r > 0 && columns[c].Title != "" {
				row[c] = In(Dim, "-")
			}
			widths[c] = max(widths[c], Width(row[c].Text))
		}
		grid = append(grid, row)
	}
	for c := range columns {
		hasText := func(row []Span) bool { return c < len(row) && row[c].Text != "" }
		if len(rows) > 0 && !slices.ContainsFunc(rows, hasText) {
			widths[c] = 0
		}
	}
	if p.Width > 0 {
		fit(columns, widths, p.Width-indent)
	}
	lines := make([]TableLine, 0, len(grid))
	for line := range strings.Lines(p.render(columns, widths, grid)) {
		lines = append(lines, TableLine{strings.Repeat(" ", indent) + withoutPadding(line)})
	}
	return lines
}

// withoutPadding removes the spaces at the end of a line, which would wrap a full one.
// It also looks behind the colour reset that tablewriter puts after a cell's padding.
func withoutPadding(line string) string {
	const reset = "\x1b[0m"
	line = strings.TrimRight(line, " \n")
	for strings.HasSuffix(line, " "+reset) {
		line = strings.TrimRight(strings.TrimSuffix(line, reset), " ")
	}
	return line
}

// fit narrows widths to the room there is. A dropped column gets width 0.
func fit(columns []Column, widths []int, room int) {
	excess := func() int {
		total := -columnGap
		for _, width := range widths {
			if width > 0 {
				total += width + columnGap
			}
		}
		return total - room
	}
	main := slices.IndexFunc(columns, func(column Column) bool { return column.Least > 0 })
	spare := 0
	if main >= 0 {
		spare = max(widths[main]-columns[main].Least, 0)
	}
	for c := len(columns) - 1; c >= 0 && excess() > spare; c-- {
		if columns[c].Optional {
			widths[c] = 0
		}
	}
	if spare > 0 {
		widths[main] -= min(max(excess(), 0), spare)
	}
	for excess() > 0 {
		widest := -1
		for c, column := range columns {
			if column.Shrinks && widths[c] > narrowestCell && (widest < 0 || widths[c] > widths[widest]) {
				widest = c
			}
		}
		if widest < 0 {
			return
		}
		widths[widest]--
	}
}

// render has tablewriter align the cells. They are already safe and short, so its own wrapping and formatting are off.
func (p *Page) render(columns []Column, widths []int, grid [][]Span) string {
	if len(grid) > longTable {
		return p.pad(columns, widths, grid)
	}
	var alignment tw.Alignment
	for c, column := range columns {
		if widths[c] > 0 {
			alignment = append(alignment, map[bool]tw.Align{false: tw.AlignLeft, true: tw.AlignRight}[column.Right])
		}
	}
	var text bytes.Buffer
	table := tablewriter.NewTable(&text,
		tablewriter.WithRenderer(renderer.NewBlueprint(tw.Rendition{
			Borders: tw.BorderNone, Settings: tw.Settings{Separators: tw.SeparatorsNone, Lines: tw.LinesNone},
		})),
		tablewriter.WithPadding(tw.Padding{Right: strings.Repeat(" ", columnGap), Overwrite: true}),
		tablewriter.WithRowAlignmentConfig(tw.CellAlignment{PerColumn: alignment}),
		tablewriter.WithRowAutoWrap(tw.WrapNone), tablewriter.WithRowAutoFormat(tw.Off),
		tablewriter.WithTrimSpace(tw.Off), tablewriter.WithEastAsian(tw.Off),
	)
	for _, row := range grid {
		var cells []string
		for c, cell := range row {
			if widths[c] > 0 {
				cells = append(cells, p.paint(cell.Style, Truncate(cell.Text, widths[c])))
			}
		}
		p.err = errors.Join(p.err, table.Append(cells))
	}
	p.err = errors.Join(p.err, table.Render())
	return text.String()
}

// pad gives the lines that tablewriter would.
func (p *Page) pad(columns []Column, widths []int, grid [][]Span) string {
	spaces := strings.Repeat(" ", widestCell+columnGap)
	var text strings.Builder
	lineLength := 0
	for _, width := range widths {
		lineLength += width + columnGap
	}
	text.Grow(len(grid) * lineLength)
	for _, row := range grid {
		for c, cell := range row {
			if widths[c] == 0 {
				continue
			}
			cut := Truncate(cell.Text, widths[c])
			before, after := 0, widths[c]-Width(cut)
			if columns[c].Right {
				before, after = after, before
			}
			text.WriteString(spaces[:before])
			text.WriteString(p.paint(cell.Style, cut))
			text.WriteString(spaces[:after+columnGap])
		}
		text.WriteByte('\n')
	}
	return text.String()
}
