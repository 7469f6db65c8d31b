// Package cost prices spend, in the shape that `cost --json` and the cost route promise.
package cost

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/analysis/price"
)

// Dollars keeps its precision until it is written, so that it is rounded only once.
type Dollars float64

// Rounded is the amount as JSON shows it.
func (d Dollars) Rounded() float64 { return math.Round(float64(d)*1e4) / 1e4 }

// MarshalJSON implements json.Marshaler.
func (d Dollars) MarshalJSON() ([]byte, error) {
	return strconv.AppendFloat(nil, d.Rounded(), 'f', -1, 64), nil
}

// Report is priced spend.
type Report struct {
	Pipeline    checkpoint.Label  `json:"pipeline_id"`
	Issue       checkpoint.Number `json:"issue_number"`
	PR          checkpoint.Number `json:"pr_number"`
	Checkpoints int               `json:"checkpoint_count"`
	Input       int64             `json:"total_input_tokens"`
	Output      int64             `json:"total_output_tokens"`
	CacheRead   int64             `json:"total_cache_read_tokens"`
	CacheWrite  int64             `json:"total_cache_creation_tokens"`
	Total       Dollars           `json:"total_cost_usd"`
	Failed      Dollars           `json:"failed_cost_usd"`
	Expired     Dollars           `json:"expired_cost_usd"`
	// CacheHitRate is the share of all prompt tokens that was read from the cache.
	CacheHitRate float64  `json:"cache_hit_rate"`
	By           []string `json:"by"`
	Breakdown    []Line   `json:"breakdown"`
	// Unpriced models have their tokens counted, and no part in the dollars.
	Unpriced    []string `json:"unpriced_models"`
	PricesDate  string   `json:"prices_date"`
	Approximate bool     `json:"approximate"`
	Incomplete  bool     `json:"incomplete"`
	// Cut says that a limit left matching checkpoints out.
	Cut bool `json:"cut"`
	// Budget and OverBudget are set by Judge.
	Budget     *Dollars `json:"budget_usd,omitzero"`
	OverBudget *bool    `json:"over_budget,omitzero"`
}

// Line is one group's spend. Only the dimensions that were asked for are set.
type Line struct {
	Phase    string             `json:"phase,omitzero"`
	Agent    string             `json:"agent,omitzero"`
	Role     string             `json:"role,omitzero"`
	Model    string             `json:"model,omitzero"`
	Pipeline string             `json:"pipeline,omitzero"`
	Issue    *checkpoint.Number `json:"issue,omitzero"`
	PR       *checkpoint.Number `json:"pr,omitzero"`
	Repo     string             `json:"repo,omitzero"`
	Status   string             `json:"status,omitzero"`
	Session  string             `json:"session,omitzero"`
	Day      string             `json:"day,omitzero"`
	Week     string             `json:"week,omitzero"`
	Month    string             `json:"month,omitzero"`
	checkpoint.Tokens
	Cost        Dollars  `json:"cost_usd"`
	Checkpoints int      `json:"checkpoint_count"`
	Unpriced    []string `json:"unpriced_models,omitzero"`
	// Keys are the same dimensions, in the order of Report.By.
	Keys []string `json:"-"`
}

// Price puts dollars on each group and on the total.
func Price(spending Spend, filter *checkpoint.Filter, prices *price.Table) *Report {
	report := &Report{
		Pipeline: checkpoint.Label(filter.Pipeline), Issue: filter.Issue, PR: filter.PR, Checkpoints: spending.Checkpoints,
		By: spending.By, PricesDate: prices.Date, Cut: spending.More, Breakdown: make([]Line, len(spending.Groups)),
	}
	var all []checkpoint.ModelTokens
	for _, group := range spending.ByStatus {
		all = append(all, group.Models...)
		switch group.Keys[0] {
		case checkpoint.StatusFailed:
			report.Failed = Of(group.Models, prices).Cost
		case checkpoint.StatusExpired:
			report.Expired = Of(group.Models, prices).Cost
		}
	}
	total := Of(all, prices)
	report.Input, report.Output, report.CacheRead, report.CacheWrite = total.Input, total.Output, total.CacheRead, total.CacheWrite
	report.Total, report.Unpriced = total.Cost, total.Unpriced
	if prompt := total.Input + total.CacheRead + total.CacheWrite; prompt > 0 {
		report.CacheHitRate = math.Round(float64(total.CacheRead)/float64(prompt)*1e4) / 1e4
	}
	for i, group := range spending.Groups {
		line := Of(group.Models, prices)
		line.Checkpoints, line.Keys = group.Checkpoints, group.Keys
		for d, dimension := range spending.By {
			line.label(dimension, group.Keys[d])
		}
		report.Breakdown[i] = line
	}
	return report
}

// Of adds up and prices the tokens of some models.
func Of(models []checkpoint.ModelTokens, prices *price.Table) (line Line) {
	for _, model := range models {
		line.Tokens = line.Plus(model.Tokens)
		if dollars, ok := prices.Cost(model); ok {
			line.Cost += Dollars(dollars)
		} else {
			line.Unpriced = append(line.Unpriced, cmp.Or(model.Model, None))
		}
	}
	slices.Sort(line.Unpriced)
	line.Unpriced = slices.Compact(line.Unpriced)
	return line
}

func (l *Line) label(dimension, key string) {
	number := func() *checkpoint.Number {
		parsed, _ := strconv.ParseInt(key, 10, 64)
		return new(checkpoint.Number(parsed))
	}
	switch dimension {
	case "phase":
		l.Phase = key
	case "agent":
		l.Agent = key
	case "role":
		l.Role = key
	case "model":
		l.Model = key
	case "pipeline":
		l.Pipeline = key
	case "issue":
		l.Issue = number()
	case "pr":
		l.PR = number()
	case "repo":
		l.Repo = key
	case "status":
		l.Status = key
	case "session":
		l.Session = key
	case "day":
		l.Day = key
	case "week":
		l.Week = key
	case "month":
		l.Month = key
	}
}
