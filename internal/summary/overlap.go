package summary

import (
	"cmp"
	"slices"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/cost"
)

// MarkOverlaps sets Superseded and EarlierCost, so that a table of the rows shows nothing twice and its costs add up.
// Rows of one instant must be in the order written.
func MarkOverlaps(rows []Row) {
	runs := map[checkpoint.RunID][]*Row{}
	for i := range rows {
		key := rows[i].RunID()
		runs[key] = append(runs[key], &rows[i])
	}
	for _, run := range runs {
		if len(run) > 1 {
			slices.SortStableFunc(run, func(a, b *Row) int {
				return cmp.Or(cmp.Compare(a.CreatedAt, b.CreatedAt), checkpoint.EndsLast(&a.Header, &b.Header))
			})
			markSuperseded(run)
			markEarlierCosts(run)
		}
	}
}

// markSuperseded keeps one row for each moment of a run: the one with responses, and otherwise the last.
// A newer release captures a session again to add what it now records, and dates that a microsecond later.
func markSuperseded(run []*Row) {
	const millisecond = 1000
	type cause struct {
		trigger string
		commit  checkpoint.Label
	}
	kept := map[cause]*Row{}
	for _, row := range run {
		key := cause{row.Trigger, row.CommitSHA}
		switch earlier := kept[key]; {
		case earlier == nil || row.CreatedAt-earlier.CreatedAt >= millisecond:
			kept[key] = row
		case earlier.hasResponses() && !row.hasResponses():
			row.Superseded = true
		default:
			earlier.Superseded, kept[key] = true, row
		}
	}
}

func markEarlierCosts(run []*Row) {
	var previous *Row
	var shown cost.Dollars
	for _, row := range run {
		if row.Cost == nil || row.Superseded {
			continue
		}
		if previous != nil && row.countsAnew(previous) {
			shown = 0
		}
		row.EarlierCost = min(shown, *row.Cost)
		previous, shown = row, max(shown, *row.Cost)
	}
}

// countsAnew reports whether the running totals began again after an earlier row. A fall from a row with responses is no sign
// of that: it comes from a recorder that misses some tokens.
func (r *Row) countsAnew(earlier *Row) bool {
	_, grew := r.Run.tokens().Since(earlier.Run.tokens())
	return !grew && !r.hasResponses() && !earlier.hasResponses()
}

func (r *Row) hasResponses() bool { return r.Run != nil && r.Run.Uses != nil }

func (r *RunTotals) tokens() (total checkpoint.Tokens) {
	for _, part := range r.Usage {
		total = total.Plus(part.Tokens)
	}
	return total
}
