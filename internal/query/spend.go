package query

import (
	"slices"
	"time"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/analysis/cost"
	"egg-checkpoint/internal/analysis/price"
	"egg-checkpoint/internal/query/param"
)

// SpendRequest asks for the tokens that were really used. Pricing them is left to the asker.
type SpendRequest struct {
	// Selection's Status is that of the whole run: a failed run's commits are part of what it cost.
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

// Price puts dollars on the spend, and adds a warning if some model has no price.
func (s *Spending) Price(filter *checkpoint.Filter, prices *price.Table) *cost.Report {
	report := cost.Price(s.Spend, filter, prices)
	s.WarnUnpriced(report.Unpriced)
	report.Approximate, report.Incomplete = s.Has(Approximate), s.Incomplete()
	return report
}
