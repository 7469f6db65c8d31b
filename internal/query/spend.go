package query

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/analysis/cost"
	"egg-checkpoint/internal/analysis/price"
	"egg-checkpoint/internal/base/human"
	"egg-checkpoint/internal/query/param"
)

// SpendRequest asks for the tokens that were really used. Pricing them is left to the asker.
type SpendRequest struct {
	// Selection's Status is that of the whole run: a failed run's commits are part of what it cost.
	// Its Since, Until and Branch go by each response. Package spend has the rules.
	Selection
	// By lists cost.Dimensions to group by; none is phase and agent.
	By []string
	// Zone is where days, weeks and months begin; nil is UTC.
	Zone *time.Location
	// SumSnapshots adds up the running totals as they stand, which counts early tokens again and again.
	SumSnapshots bool
}

// Params declares the request, apart from its zone, which each front has already.
func (r *SpendRequest) Params() []param.Param {
	return append([]param.Param{
		param.AnyOf(&r.By, "by", "Group by these (default phase,agent)", cost.Dimensions()),
		param.Switch(&r.SumSnapshots, "sum_snapshots", "Add up the running totals, as the Python tool did"),
	}, r.Selection.Params()...)
}

// ByCalendar reports whether the groups depend on the zone.
func (r *SpendRequest) ByCalendar() bool {
	return slices.ContainsFunc(r.By, func(name string) bool { return name == "day" || name == "week" || name == "month" })
}

// Dimensions is By, or the default grouping.
func (r *SpendRequest) Dimensions() []string {
	if len(r.By) == 0 {
		return []string{"phase", "agent"}
	}
	return r.By
}

// Spending is the answer to a SpendRequest.
type Spending struct {
	cost.Spend
	Meta
}

// WarnOfDoubts says why the spend may be wrong. overlapping counts the checkpoints that may repeat another's tokens.
func (s *Spending) WarnOfDoubts(overlapping int) {
	s.Overlapping = overlapping
	if overlapping > 0 {
		s.Warn(Approximate, "the total is approximate, and may be too high: in %s, a run overlaps the one before it "+
			"or follows an unreadable checkpoint", human.Plural(overlapping, "checkpoint"))
	}
	var lacking []string
	for _, gap := range slices.SortedStableFunc(slices.Values(s.Gaps), func(a, b cost.Gap) int { return b.Checkpoints - a.Checkpoints }) {
		lacking = append(lacking, fmt.Sprintf("%.200s (%s)", gap.What, human.Plural(gap.Checkpoints, "checkpoint")))
	}
	if len(lacking) > 0 {
		s.Warn(Approximate, "the total is a lower bound, and may be too low: it lacks %s", strings.Join(lacking, "; "))
	}
}

// AddUndelivered adds the spend that waits in the spool.
func (s *Spending) AddUndelivered(waiting *Spending) {
	s.Add(&waiting.Spend)
	for _, group := range waiting.ByStatus {
		s.Undelivered = append(s.Undelivered, group.Models...)
	}
	s.Warnings = slices.DeleteFunc(slices.Concat(s.Warnings, waiting.Warnings), func(w Warning) bool { return w.Kind == Approximate })
	s.WarnOfDoubts(s.Overlapping)
	if waiting.Checkpoints > 0 {
		s.Warn(Note, "this counts %s from this machine's spool; `egg-checkpoint capture flush` delivers what waits there",
			human.Plural(waiting.Checkpoints, "checkpoint"))
	}
}

// Price puts dollars on the spend, and adds a warning if some model has no price.
func (s *Spending) Price(filter *checkpoint.Filter, prices *price.Table) *cost.Report {
	report := cost.Price(s.Spend, filter, prices)
	s.WarnUnpriced(report.Unpriced)
	if report.LowerBound && len(report.Gaps) == 0 {
		s.Warn(Approximate, "the total is a lower bound, and may be too low: the agent itself reports $%.2f more than its transcripts hold",
			report.Uncounted)
	}
	report.Approximate, report.Incomplete = s.Has(Approximate), s.Incomplete()
	return report
}
