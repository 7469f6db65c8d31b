package checkpoint

import (
	"maps"
	"slices"
)

// Tokens are the counts that are billed. Input excludes both cache counts.
type Tokens struct {
	Input      int64 `json:"input_tokens"`
	Output     int64 `json:"output_tokens"`
	CacheRead  int64 `json:"cache_read_tokens"`
	CacheWrite int64 `json:"cache_creation_tokens"`
	// CacheWrite1h is the part of CacheWrite that was written for an hour, at a higher price.
	CacheWrite1h int64 `json:"cache_creation_1h_tokens,omitzero"`
}

// ModelTokens are the tokens that one model used.
type ModelTokens struct {
	Model string `json:"model"`
	Tokens
}

// Usage is a run's total so far, not what was spent since the previous checkpoint.
type Usage struct {
	Tokens
	Total         int64         `json:"total_tokens"`
	EstimatedCost *float64      `json:"estimated_cost_usd"`
	ByModel       []ModelTokens `json:"by_model,omitzero"`
	// WithCopies is set for a fork: it is ByModel and the responses that were copied from another session.
	WithCopies []ModelTokens `json:"by_model_with_copies,omitzero"`
	// UnreadLines counts the lines of the transcript whose tokens `capture` could not read.
	UnreadLines int `json:"unread_line_count,omitzero"`
	// Responses is the same usage, reply by reply. Read it with Checkpoint.Responses, which checks it.
	Responses []Response `json:"responses,omitzero"`
	// Unrecorded names what the agent used and did not write down. The totals are then a lower bound.
	Unrecorded []string `json:"unrecorded,omitzero"`
	// Deletable says that the agent deletes the responses of a turn that is undone, so a later checkpoint may lack some.
	Deletable bool `json:"responses_deletable,omitzero"`
	// Reported is the agent's own figure, if it keeps one.
	Reported *ReportedCost `json:"reported_cost,omitzero"`
}

// ReportedCost is what an agent says that its responses up to some time cost.
type ReportedCost struct {
	Dollars float64 `json:"usd"`
	At      Time    `json:"timestamp"`
}

// AddUpResponses sets the totals from the responses.
func (u *Usage) AddUpResponses() {
	u.Tokens, u.ByModel = sumByModel(u.Responses, false)
	u.Total, u.WithCopies = u.Input+u.Output, nil
	if total, withCopies := sumByModel(u.Responses, true); total != u.Tokens {
		u.WithCopies = withCopies
	}
}

func sumByModel(responses []Response, withCopies bool) (total Tokens, parts []ModelTokens) {
	byModel := map[string]Tokens{}
	for _, r := range responses {
		if withCopies || !r.Copied {
			total, byModel[r.Model] = total.Plus(r.Tokens), byModel[r.Model].Plus(r.Tokens)
		}
	}
	for _, model := range slices.Sorted(maps.Keys(byModel)) {
		parts = append(parts, ModelTokens{Model: model, Tokens: byModel[model]})
	}
	return total, parts
}

// Plus returns the sum of each count.
func (t Tokens) Plus(u Tokens) Tokens {
	return Tokens{
		t.Input + u.Input, t.Output + u.Output, t.CacheRead + u.CacheRead, t.CacheWrite + u.CacheWrite, t.CacheWrite1h + u.CacheWrite1h,
	}
}

// Since returns the growth from earlier to t. It is not ok if any count fell.
func (t Tokens) Since(earlier Tokens) (growth Tokens, ok bool) {
	growth = t.Plus(Tokens{-earlier.Input, -earlier.Output, -earlier.CacheRead, -earlier.CacheWrite, -earlier.CacheWrite1h})
	return growth, growth.plausible()
}

// maxCount keeps sums over millions of checkpoints inside an int64.
const maxCount = 1e12

func (t Tokens) plausible() bool {
	return min(t.Input, t.Output, t.CacheRead, t.CacheWrite, t.CacheWrite1h) >= 0 &&
		max(t.Input, t.Output, t.CacheRead, t.CacheWrite, t.CacheWrite1h) <= maxCount
}

// TokensByModel splits the run's total so far among its models. It is nil for a stub.
func (c *Checkpoint) TokensByModel() []ModelTokens {
	if c.Usage == nil {
		return nil
	}
	var sum Tokens
	for _, part := range c.Usage.ByModel {
		if !part.plausible() {
			sum = Tokens{Input: -1}
			break
		}
		sum = sum.Plus(part.Tokens)
	}
	sum.CacheWrite1h = c.Usage.CacheWrite1h
	// A split that disagrees with the totals is not trusted: the totals are the format's own.
	if len(c.Usage.ByModel) > 0 && sum == c.Usage.Tokens {
		return c.Usage.ByModel
	}
	return []ModelTokens{{string(c.Session.Model), c.Usage.Tokens}}
}
