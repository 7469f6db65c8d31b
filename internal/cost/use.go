package cost

import (
	"math"
	"slices"

	"egg-checkpoint/checkpoint"
)

// Use is tokens that have one price: those of one model, bought on the same terms.
type Use struct {
	checkpoint.ModelTokens
	Terms
	WebSearches int64 `json:"web_searches,omitzero"`
	// AgentMicrodollars is what the agent says that it cost. It is whole, so that sums can be taken apart again.
	AgentMicrodollars int64 `json:"agent_microdollars,omitzero"`
}

// Add adds the counts of another use.
func (u *Use) Add(other *Use) {
	u.Tokens = u.Plus(other.Tokens)
	u.WebSearches += other.WebSearches
	u.AgentMicrodollars += other.AgentMicrodollars
}

// AgentCost says when the agent's own figure is the price of a use.
type AgentCost uint8

// The agent gave no figure; or it counts where the list has no price; or it counts anyway, since tokens are missing.
const (
	NoAgentCost AgentCost = iota
	AgentCostIfUnlisted
	AgentCostAlways
)

// Terms are what a price depends on besides the model. The zero value is a short prompt, bought today in the standard way.
type Terms struct {
	// Date is any time at which the same prices held as when the tokens were used.
	Date checkpoint.Time `json:"date,omitzero"`
	// PromptOver is the largest of PromptSteps that each prompt exceeded, or 0.
	PromptOver int64 `json:"prompt_over,omitzero"`
	checkpoint.Billing
	AgentCost AgentCost `json:"agent_cost,omitzero"`
}

// PromptSteps lists the sizes of prompt, in tokens, above which some model costs more.
// Responses are added up by step, in caches too, so a new step needs a new version of those.
func PromptSteps() [6]int64 { return [...]int64{100_000, 128_000, 199_999, 200_000, 272_000, 512_000} }

// UseOf returns what one response used.
func UseOf(r *checkpoint.Response) Use {
	use := Use{ModelTokens: r.ModelTokens, Terms: Terms{Date: DateOf(r.At), Billing: r.Billing}, WebSearches: r.WebSearches}
	for _, step := range PromptSteps() {
		if !r.Summed && r.Input+r.CacheRead+r.CacheWrite > step {
			use.PromptOver = step
		}
	}
	// A larger figure is damage, and could overflow a sum.
	const mostDollars = 1e5
	if r.AgentCost > 0 && r.AgentCost <= mostDollars {
		use.AgentMicrodollars, use.AgentCost = int64(math.Round(r.AgentCost*1e6)), AgentCostIfUnlisted
		if r.Partial {
			use.AgentCost = AgentCostAlways
		}
	}
	return use
}

// UsesOfTokens returns totals as they are priced when nothing is known of them but a time.
func UsesOfTokens(totals []checkpoint.ModelTokens, at checkpoint.Time) []Use {
	uses := make([]Use, len(totals))
	for i, total := range totals {
		uses[i] = Use{ModelTokens: total, Terms: Terms{Date: DateOf(at)}}
	}
	return uses
}

// DateOf returns the Terms.Date of an instant: the last change of any price before it, which keeps sums few.
// After the list was made it is the day, so that a client with a newer list can price the sums of an older server.
func DateOf(at checkpoint.Time) checkpoint.Time {
	dates := shippedDates()
	if at >= dates.made {
		return at - at%Day
	}
	after, _ := slices.BinarySearch(dates.changes, max(at, 1)+1)
	return dates.changes[after-1]
}

// AddUse adds a use to a list of sums. It looks only at the latest few, so a long list may have two sums on the same terms.
func AddUse(sums []Use, use *Use) []Use {
	const latest = 48
	for i := len(sums) - 1; i >= max(len(sums)-latest, 0); i-- {
		if sum := &sums[i]; sum.Terms == use.Terms && sum.Model == use.Model {
			sum.Add(use)
			return sums
		}
	}
	return append(sums, *use)
}

func addUses(sums, uses []Use) []Use {
	for i := range uses {
		sums = AddUse(sums, &uses[i])
	}
	return sums
}
