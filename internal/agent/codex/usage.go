package codex

import (
	"cmp"
	"fmt"

	"egg-checkpoint/checkpoint"
)

// tokens are as OpenAI counts them: the input has the cache in it, and the output has the reasoning.
type tokens struct {
	Input      int64 `json:"input_tokens"`
	CacheRead  int64 `json:"cached_input_tokens"`
	CacheWrite int64 `json:"cache_write_input_tokens"`
	Output     int64 `json:"output_tokens"`
}

type usageRecord struct {
	ID    string `json:"response_id"`
	Model string `json:"model"`
	Usage tokens `json:"usage"`
}

// tokenCount follows a response, and is also repeated when nothing has been used.
type tokenCount struct {
	Info *struct {
		Total tokens `json:"total_token_usage"`
		Last  tokens `json:"last_token_usage"`
	} `json:"info"`
	// Limits are only those of a plan.
	Limits *struct {
		Plan    string    `json:"plan_type"`
		Primary *struct{} `json:"primary"`
	} `json:"rate_limits"`
}

// usage is what it takes to count each response of a rollout once.
type usage struct {
	model, tier string
	onPlan      bool
	total       tokens
	// answered says that the model has spoken in this file, and counted that any tokens have been written down.
	answered, counted bool
	// record is the one that the next count repeats.
	record *usageRecord
}

func (r *reader) useRecord(record *usageRecord) {
	record.ID = cmp.Or(record.ID, r.key())
	r.usage.record = record
	r.use(record)
}

func (r *reader) useCount(count *tokenCount) {
	u := &r.usage
	if count.Limits != nil {
		u.onPlan = count.Limits.Plan != "" || count.Limits.Primary != nil
	}
	if count.Info == nil || count.Info.Total == u.total {
		return
	}
	u.total = count.Info.Total
	switch {
	case u.record != nil:
		// Only now is it known whether a plan paid.
		r.use(u.record)
	case u.answered:
		// A count before any answer is the parent's last, which a fork inherits.
		r.use(&usageRecord{ID: fmt.Sprint(r.key(), u.total), Usage: count.Info.Last})
	}
	u.record = nil
}

func (r *reader) use(record *usageRecord) {
	if r.copies.going {
		r.usage.record = nil
		return
	}
	n := record.Usage
	response := checkpoint.Response{At: r.clock}
	response.Model = cmp.Or(record.Model, r.usage.model)
	response.Tokens = checkpoint.Tokens{
		Input: n.Input - n.CacheRead - n.CacheWrite, Output: n.Output, CacheRead: n.CacheRead, CacheWrite: n.CacheWrite,
	}
	response.Billing = checkpoint.Billing{Mode: modes[r.usage.tier], Subscription: r.usage.onPlan}
	r.usage.counted = true
	r.Use(record.ID, response)
}

// modes has the tiers of service that have a price of their own.
var modes = map[string]string{"fast": checkpoint.FastMode, "priority": checkpoint.FastMode, "flex": "flex"}

// endUsage says so if the rollout is from before Codex wrote tokens down.
func (r *reader) endUsage() {
	if r.usage.answered && !r.usage.counted && !r.hasEvents() {
		r.Session.Unrecorded("replies for which Codex wrote no tokens")
	}
}
