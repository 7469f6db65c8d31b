package cost

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"egg-checkpoint/checkpoint"
)

// Dollars keeps its precision until it is written, so that it is rounded only once.
type Dollars float64

// Rounded is the amount as JSON shows it. It is first made whole nanodollars, so that the order of adding cannot tip a half.
func (d Dollars) Rounded() float64 { return math.Round(math.Round(float64(d)*1e9)/1e5) / 1e4 }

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
	// LowerBound says that the true total may be higher. Gaps names what the checkpoints lack.
	LowerBound bool  `json:"lower_bound"`
	Gaps       []Gap `json:"gaps,omitzero"`
	// ByCheckpoint is the part that has no responses, and so takes the day and branch of its checkpoint.
	ByCheckpoint Dollars `json:"placed_by_checkpoint_usd"`
	// PlacesMatter says that the grouping or the filter goes by day or by branch.
	PlacesMatter bool `json:"-"`
	MayBeTooHigh bool `json:"-"`
	// Undelivered is the part that still waits in this machine's spool.
	Undelivered Dollars `json:"undelivered_cost_usd,omitzero"`
	// Subscription is the part that a plan paid for. It is counted at its list price.
	Subscription Dollars `json:"subscription_cost_usd,omitzero"`
	// ByAgent is the part that is the agents' own figures, where the list has no price or tokens are missing.
	ByAgent Dollars `json:"priced_by_agent_usd,omitzero"`
	// Check is set if some runs have their agent's own figure.
	Check *Check `json:"agent_check,omitzero"`
	// Uncounted is how much more the agents report than we count. It is of whole runs, whatever a filter takes of them.
	Uncounted Dollars `json:"-"`
	// Unread says that some tokens could not be read, and NoUsage that checkpoints match but none records any.
	Unread  bool `json:"-"`
	NoUsage bool `json:"-"`
	// Cut says that a limit left matching checkpoints out.
	Cut bool `json:"cut"`
	// Budget and OverBudget are set by Judge.
	Budget     *Dollars `json:"budget_usd,omitzero"`
	OverBudget *bool    `json:"over_budget,omitzero"`
}

// Check sets what agents say that their runs cost beside our price for the same runs.
type Check struct {
	Runs     int     `json:"run_count"`
	Reported Dollars `json:"reported_usd"`
	Counted  Dollars `json:"counted_usd"`
	// Agrees allows for half a percent, or half a cent.
	Agrees bool `json:"agrees"`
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
	Branch   string             `json:"branch,omitzero"`
	Person   string             `json:"person,omitzero"`
	Program  string             `json:"program,omitzero"`
	// Merge is null for spend that changed nothing.
	Merge *checkpoint.Label `json:"merge,omitzero"`
	// Title is that of the session or the pull request.
	Title string `json:"title,omitzero"`
	checkpoint.Tokens
	WebSearches int64   `json:"web_searches,omitzero"`
	Cost        Dollars `json:"cost_usd"`
	Checkpoints int     `json:"checkpoint_count"`
	Caveats
	// Keys are the same dimensions, in the order of Report.By.
	Keys []string `json:"-"`
}

// Caveats say where a cost is not all that was used, at its list price.
type Caveats struct {
	// Unpriced models have no part in the cost.
	Unpriced []string `json:"unpriced_models,omitzero"`
	// ByAgent is the part of the cost that is the agent's own figure.
	ByAgent Dollars `json:"priced_by_agent_usd,omitzero"`
	// LowerBound says that more was used than the agent wrote down, or than has a published price.
	LowerBound bool `json:"lower_bound,omitzero"`
}

// LeavesOut reports whether the cost lacks something, so that 0 does not mean that it was free.
func (c Caveats) LeavesOut() bool { return c.LowerBound || len(c.Unpriced) > 0 }

// ReportOf puts dollars on each group and on the total.
func ReportOf(spending Spend, filter *checkpoint.Filter, prices *Prices) *Report {
	report := &Report{
		Pipeline: checkpoint.Label(filter.Pipeline), Issue: filter.Issue, PR: filter.PR, Checkpoints: spending.Checkpoints,
		By: spending.By, PricesDate: prices.Date, Cut: spending.More, Breakdown: make([]Line, len(spending.Groups)),
	}
	var all []Use
	for _, group := range spending.ByStatus {
		all = append(all, group.Models...)
		switch group.Keys[0] {
		case checkpoint.StatusFailed:
			report.Failed = LineOf(group.Models, prices).Cost
		case checkpoint.StatusExpired:
			report.Expired = LineOf(group.Models, prices).Cost
		}
	}
	total := LineOf(all, prices)
	report.Input, report.Output, report.CacheRead, report.CacheWrite = total.Input, total.Output, total.CacheRead, total.CacheWrite
	report.Total, report.ByAgent, report.Unpriced = total.Cost, total.ByAgent, total.Unpriced
	report.ByCheckpoint, report.Undelivered = LineOf(spending.ByCheckpoint, prices).Cost, LineOf(spending.Undelivered, prices).Cost
	report.PlacesMatter = filter.Since != 0 || filter.Until != 0 || filter.Branch != "" || slices.ContainsFunc(spending.By, isPlace)
	report.MayBeTooHigh = spending.Overlapping > 0
	report.Subscription = LineOf(slices.DeleteFunc(all, func(use Use) bool { return !use.Subscription }), prices).Cost
	report.noteWhatIsMissing(&spending, prices)
	if prompt := total.Input + total.CacheRead + total.CacheWrite; prompt > 0 {
		report.CacheHitRate = math.Round(float64(total.CacheRead)/float64(prompt)*1e4) / 1e4
	}
	for i, group := range spending.Groups {
		line := LineOf(group.Models, prices)
		line.Checkpoints, line.Keys, line.Title = group.Checkpoints, group.Keys, group.Title
		// Gaps are not kept by group, but one without any tokens has some.
		line.LowerBound = line.LowerBound || report.LowerBound && line.Cost == 0 && line.Tokens == checkpoint.Tokens{}
		for d, dimension := range spending.By {
			line.label(dimension, group.Keys[d])
		}
		report.Breakdown[i] = line
	}
	return report
}

// TotalLine returns the total as a line. It is marked as a lower bound only where it would otherwise pass for nothing.
func (r *Report) TotalLine() Line {
	return Line{
		Tokens: checkpoint.Tokens{Input: r.Input, Output: r.Output, CacheRead: r.CacheRead, CacheWrite: r.CacheWrite},
		Cost:   r.Total, Checkpoints: r.Checkpoints,
		Caveats: Caveats{Unpriced: r.Unpriced, ByAgent: r.ByAgent, LowerBound: r.Total == 0 && (r.LowerBound || r.NoUsage)},
	}
}

func (r *Report) noteWhatIsMissing(spending *Spend, prices *Prices) {
	r.Gaps, r.Check = spending.Gaps, checkOf(spending.Reported, prices)
	r.Uncounted = spending.Reported.uncounted(prices)
	r.LowerBound = len(r.Gaps) > 0 || r.Check != nil && !isSlight(r.Uncounted, r.Check.Reported)
	r.Unread = spending.hasUnread()
	hasTokens := r.Input+r.Output+r.CacheRead+r.CacheWrite > 0
	r.NoUsage = spending.Matched > 0 && spending.Checkpoints == 0 || !hasTokens && r.Total == 0 && len(r.Gaps) > 0
}

// uncounted is the part of the agents' figures that neither the asker's prices nor the shipped ones explain.
// Agents know nothing of the asker's prices, so a discount alone is no sign of missing tokens.
func (r Reported) uncounted(prices *Prices) Dollars {
	counted := LineOf(r.Models, prices).Cost
	if prices.HasOwn() {
		counted = max(counted, LineOf(r.Models, prices.WithoutOwn()).Cost)
	}
	return max(Dollars(r.Dollars)-counted, 0)
}

// isSlight allows a difference of half a percent, or half a cent.
func isSlight(difference, whole Dollars) bool {
	return math.Abs(float64(difference)) <= 0.005*float64(max(whole, 1))
}

func isPlace(dimension string) bool {
	return slices.Contains([]string{"day", "week", "month", "branch"}, dimension)
}

// checkOf is nil where there is nothing to compare, or where a model has no price.
func checkOf(reported Reported, prices *Prices) *Check {
	ours := LineOf(reported.Models, prices)
	if reported.Runs == 0 || len(ours.Unpriced) > 0 {
		return nil
	}
	theirs := Dollars(reported.Dollars)
	return &Check{Runs: reported.Runs, Reported: theirs, Counted: ours.Cost, Agrees: isSlight(theirs-ours.Cost, theirs)}
}

// LineOf adds up and prices some uses.
func LineOf(uses []Use, prices *Prices) (line Line) {
	for i := range uses {
		use := &uses[i]
		line.Tokens, line.WebSearches = line.Plus(use.Tokens), line.WebSearches+use.WebSearches
		line.price(use, prices)
	}
	slices.Sort(line.Unpriced)
	line.Unpriced = slices.Compact(line.Unpriced)
	return line
}

// price adds what a use cost, or notes why that is not known.
func (l *Line) price(use *Use, prices *Prices) {
	dollars, isListed := prices.Cost(use)
	switch name := cmp.Or(use.Model, None); {
	case use.AgentCost == AgentCostAlways || use.AgentCost == AgentCostIfUnlisted && !isListed:
		figure := Dollars(use.AgentMicrodollars) / 1e6
		l.Cost += figure
		l.ByAgent += figure
	case isListed:
		l.Cost += Dollars(dollars)
	case use.Model == reviewModel:
		l.LowerBound = true
	case use.WebSearches != 0:
		// The tokens may still have a price.
		tokens := *use
		tokens.WebSearches = 0
		l.price(&tokens, prices)
		l.Unpriced = append(l.Unpriced, name+"(web search)")
	case use.Mode != "":
		l.Unpriced = append(l.Unpriced, name+"("+use.Mode+")")
	default:
		l.Unpriced = append(l.Unpriced, name)
	}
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
	case "branch":
		l.Branch = key
	case "person":
		l.Person = key
	case "program":
		l.Program = key
	case "merge":
		l.Merge = new(checkpoint.Label(strings.TrimSuffix(key, None)))
	}
}
