package checkpoint

// Response is one reply of a model: what it used, and all that its price depends on.
type Response struct {
	At Time `json:"timestamp"`
	// Branch is the one that was checked out at the time.
	Branch string `json:"branch,omitzero"`
	ModelTokens
	Billing
	WebSearches int64 `json:"web_searches,omitzero"`
	// AgentCost is what the agent says that it cost, in dollars. 0 is no figure, since agents write that for a model they do not know.
	AgentCost float64 `json:"agent_cost_usd,omitzero"`
	// Partial marks one whose tokens the agent wrote down only in part, or not at all. Its AgentCost is of the whole.
	Partial bool `json:"partial,omitzero"`
	// Summed marks the sum of several replies, where an agent kept no more. The size of their prompts is not known.
	Summed bool `json:"summed,omitzero"`
	// Copied marks one that a fork took over from another session, which paid for it.
	Copied bool `json:"copied,omitzero"`
}

// Billing is how a response was bought. The zero value is the standard way.
type Billing struct {
	// Mode is FastMode, or the provider's word for another class of service with a price of its own, such as "flex".
	Mode string `json:"mode,omitzero"`
	// Region is where the provider was told to keep the work, such as "us".
	Region string `json:"region,omitzero"`
	// Subscription says that a plan paid for it, so its list price is not what was billed.
	Subscription bool `json:"subscription,omitzero"`
}

// FastMode is the Mode of a response that was sped up at a higher price.
const FastMode = "fast"

// ModeOf returns the Mode of a provider's tier of service. An unknown tier keeps its name, so that it cannot pass for the standard one.
func ModeOf(tier string) string {
	switch tier {
	case "default", "auto", "standard":
		return ""
	case "priority":
		return FastMode
	}
	return tier
}

// Responses returns the run's responses so far, oldest first, with those that a fork copied.
// It is nil unless they add up to the totals, which are the format's own.
func (c *Checkpoint) Responses() []Response {
	if c.Usage == nil {
		return nil
	}
	var own Tokens
	var previous Time
	for _, r := range c.Usage.Responses {
		if !r.plausible() || r.WebSearches < 0 || r.WebSearches > maxCount || r.At <= 0 || r.At < previous || r.At > c.CreatedAt {
			return nil
		}
		if !r.Copied {
			own = own.Plus(r.Tokens)
		}
		previous = r.At
	}
	if own != c.Usage.Tokens {
		return nil
	}
	return c.Usage.Responses
}
