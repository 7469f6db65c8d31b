package query

import (
	"slices"
	"strings"
	"time"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/analysis/cost"
	"egg-checkpoint/internal/analysis/price"
)

// SpendRequest asks for the tokens that were really used. Pricing them is left to the asker.
type SpendRequest struct {
	// Filter.Status is that of the whole run: a failed run's commits are part of what it cost.
	Filter checkpoint.Filter
	// Limit keeps the newest matching checkpoints; 0 is all.
	Limit int
	// By lists Dimensions to group by; none is phase and agent.
	By []string
	// Zone is where days, weeks and months begin; nil is UTC.
	Zone *time.Location
	// SumSnapshots adds up the running totals as they stand, which counts early tokens again and again.
	SumSnapshots bool
}

// ByCalendar reports whether the groups depend on the zone.
func (r SpendRequest) ByCalendar() bool {
	return slices.ContainsFunc(r.By, func(name string) bool { return name == "day" || name == "week" || name == "month" })
}

// Dimensions is By, or the default grouping.
func (r SpendRequest) Dimensions() []string {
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

// ParseDimensions reads a list of dimensions with commas between them.
func ParseDimensions(list string) (by []string, err error) {
	for word := range strings.SplitSeq(list, ",") {
		name, err := checkpoint.OneOf(word, cost.Dimensions())
		if err != nil {
			return nil, err
		}
		if !slices.Contains(by, name) {
			by = append(by, name)
		}
	}
	return by, nil
}
