package view

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/cost"
	"egg-checkpoint/internal/text"
	"egg-checkpoint/output"
)

// Cost is a table of groups with their shares, and what stands out under it.
func Cost(report *cost.Report) output.Document[*cost.Report] {
	return output.Document[*cost.Report]{
		Value:   report,
		Records: func() [][]string { return costRecords(report) },
		Text: func(page *output.Page) {
			if len(report.Breakdown) > 0 {
				costTable(page, report)
				costNotes(page, report)
			}
		},
	}
}

func costRecords(report *cost.Report) [][]string {
	records := [][]string{slices.Concat(report.By, []string{
		"input_tokens", "output_tokens", "cache_read_tokens", "cache_creation_tokens", "cost_usd", "checkpoint_count", "unpriced_models",
	})}
	hasTitles := hasTitles(report)
	if hasTitles {
		records[0] = append(records[0], "title")
	}
	for _, line := range report.Breakdown {
		records = append(records, slices.Concat(line.Keys, []string{
			output.Decimal(line.Input), output.Decimal(line.Output), output.Decimal(line.CacheRead), output.Decimal(line.CacheWrite),
			strconv.FormatFloat(line.Cost.Rounded(), 'f', -1, 64), output.Decimal(line.Checkpoints), strings.Join(line.Unpriced, " "),
		}))
		if last := len(records) - 1; hasTitles {
			records[last] = append(records[last], line.Title)
		}
	}
	return records
}

func hasTitles(report *cost.Report) bool {
	return slices.Contains(report.By, "pr") || slices.Contains(report.By, "session")
}

// inReadingOrder returns a report's lines with phases as a pipeline runs them, and sessions with the costliest first,
// since neither means anything by its spelling. They must not be changed.
func inReadingOrder(report *cost.Report) []*cost.Line {
	lines := make([]*cost.Line, len(report.Breakdown))
	for i := range lines {
		lines[i] = &report.Breakdown[i]
	}
	switch {
	case report.By[0] == "phase":
		slices.SortStableFunc(lines, func(a, b *cost.Line) int {
			return phaseOrder(checkpoint.Label(a.Phase)) - phaseOrder(checkpoint.Label(b.Phase))
		})
	case slices.Equal(report.By, []string{"session"}):
		slices.SortFunc(lines, func(a, b *cost.Line) int {
			if a.Cost == b.Cost {
				return cmp.Compare(a.Keys[0], b.Keys[0])
			}
			return cmp.Compare(b.Cost, a.Cost)
		})
	}
	return lines
}

func costTable(page *output.Page, report *cost.Report) {
	var columns []output.Column
	for _, dimension := range report.By {
		columns = append(columns, output.Column{Title: strings.ToUpper(dimension), Shrinks: true})
	}
	withTitles := slices.ContainsFunc(report.Breakdown, func(line cost.Line) bool { return line.Title != "" })
	if withTitles {
		columns = append(columns, output.Column{Title: "TITLE", Shrinks: true})
	}
	columns = append(columns,
		output.Column{Title: "COST", Right: true}, output.Column{Title: "SHARE", Right: true}, output.Column{},
		output.Column{Title: "CKPTS", Right: true, Optional: true}, output.Column{Title: "INPUT", Right: true, Optional: true},
		output.Column{Title: "OUTPUT", Right: true, Optional: true}, output.Column{Title: "CACHED", Right: true, Optional: true})
	var largest cost.Dollars
	for _, line := range report.Breakdown {
		largest = max(largest, line.Cost)
	}
	row := func(line cost.Line, style output.Style, shareText, barText string) []output.Span {
		cells := make([]output.Span, 0, len(columns))
		for _, key := range line.Keys {
			cells = append(cells, output.In(style, key))
		}
		if withTitles {
			cells = append(cells, output.S(line.Title))
		}
		return append(cells, output.In(style, PricedAs(line)), output.S(shareText), output.In(output.Cyan, barText),
			output.S(text.Count(line.Checkpoints)),
			output.S(rough(line.Input)), output.S(rough(line.Output)), output.S(rough(line.CacheRead+line.CacheWrite)))
	}
	rows := make([][]output.Span, 0, len(report.Breakdown)+1)
	for _, line := range inReadingOrder(report) {
		rows = append(rows, row(*line, output.Plain, Share(line.Cost, report.Total), bar(line.Cost, largest)))
	}
	total := report.TotalLine()
	total.Keys = make([]string, len(report.By))
	total.Keys[0] = "total"
	page.Table(columns, append(rows, row(total, output.Bold, Share(report.Total, report.Total), "")))
}

// Share spells a part of a whole in percent, or "" where there is no whole.
func Share(part, whole cost.Dollars) string {
	if whole == 0 {
		return ""
	}
	return fmt.Sprintf("%.0f%%", 100*part/whole)
}

// bar is ten columns at most, in eighths of a column.
func bar(amount, largest cost.Dollars) string {
	if amount == 0 {
		return ""
	}
	eighths := max(int(math.Round(float64(80*amount/largest))), 1)
	return strings.Repeat("█", eighths/8) + strings.TrimSpace(string([]rune(" ▏▎▍▌▋▊▉")[eighths%8]))
}

func costNotes(page *output.Page, report *cost.Report) {
	page.Gap()
	note := func(format string, args ...any) { page.Paragraph(fmt.Sprintf(format, args...)) }
	if report.Failed > 0 {
		note("Failed runs cost %s (%s).", text.Money(report.Failed), Share(report.Failed, report.Total))
	}
	if report.Expired > 0 {
		note("Expired runs cost %s (%s).", text.Money(report.Expired), Share(report.Expired, report.Total))
	}
	merge := slices.Index(report.By, "merge")
	if merge >= 0 && slices.ContainsFunc(report.Breakdown, func(line cost.Line) bool { return line.Keys[merge] == cost.None }) {
		note("Under MERGE, %s is work that changed nothing and is no pull request's, or of which git tells nothing.", cost.None)
	}
	spendNotes(report, note)
	note("Cache hit rate %.0f%%. Prices of %s.", 100*report.CacheHitRate, report.PricesDate)
	if len(report.Unpriced) > 0 {
		note("Leaves out %s: %s.", text.Plural(len(report.Unpriced), "unpriced model"), strings.Join(report.Unpriced, ", "))
	}
	if report.OverBudget != nil && !report.IsOver() {
		note("Within the budget of %s.", text.Money(*report.Budget))
	}
	switch {
	case report.Incomplete:
		note("This total is incomplete.")
	case report.Cut:
		note("This total is cut by --limit.")
	case len(report.Gaps) > 0 && page.Width > 0:
		// On a terminal, the warning on the next line says that it is a lower bound.
	case report.LowerBound && !report.MayBeTooHigh:
		note("This total is a lower bound.")
	case report.Approximate:
		note("This total is approximate.")
	}
}

// spendNotes says which parts of the total are of a special kind.
func spendNotes(report *cost.Report, note func(format string, args ...any)) {
	part := func(amount cost.Dollars, what string) {
		if amount > 0 {
			note("%s (%s) %s.", text.Money(amount), Share(amount, report.Total), what)
		}
	}
	if report.PlacesMatter {
		part(report.ByCheckpoint, "has no record of single responses, and goes by its checkpoints' times and branches")
	}
	part(report.ByAgent, "is the agent's own figure, marked ~, where the list has no price or tokens are missing")
	part(report.Undelivered, "still waits in this machine's spool")
	part(report.Subscription, "was covered by a plan, and is shown at its list price")
	switch check := report.Check; {
	case check == nil:
	case check.Agrees:
		note("The agent's own figure agrees, for the %s that kept one.", text.Plural(check.Runs, "run"))
	default:
		note("For %s, the agent's own figure is %s, and ours is %s.",
			text.Plural(check.Runs, "run"), text.Money(check.Reported), text.Money(check.Counted))
	}
}
