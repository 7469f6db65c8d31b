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

	searches int64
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
	// hasRecords says that this version writes one for every response, also for a compaction that OpenAI makes.
	hasRecords, compactedRemotely bool
	// searches counts those of the web since the last response was counted.
	searches int64
}

func (r *reader) useRecord(record *usageRecord) {
	record.ID = cmp.Or(record.ID, r.key())
	r.usage.record, r.usage.hasRecords = record, true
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
	if r.copies.isCopy() {
		r.usage.record = nil
		return
	}
	n := record.Usage
	record.searches, r.usage.searches = record.searches+r.usage.searches, 0
	response := checkpoint.Response{At: r.clock, WebSearches: record.searches}
	response.Model = cmp.Or(record.Model, r.usage.model)
	response.Tokens = checkpoint.Tokens{
		Input: n.Input - n.CacheRead - n.CacheWrite, Output: n.Output, CacheRead: n.CacheRead, CacheWrite: n.CacheWrite,
	}
	response.Billing = checkpoint.Billing{Mode: checkpoint.ModeOf(r.usage.tier), Subscription: r.usage.onPlan}
	r.usage.counted = true
	r.Use(record.ID, response)
}

// endUsage names what older versions of Codex did not write down.
func (r *reader) endUsage() {
	if r.usage.compactedRemotely && !r.usage.hasRecords {
		r.Session.Unrecorded("compactions for which Codex wrote no tokens")
	}
	if r.usage.answered && !r.usage.counted && !r.hasEvents() {
		r.Session.Unrecorded("replies for which Codex wrote no tokens")
	}
}
