package copilotcli

import (
	"cmp"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/agent"
)

// tokens are as Copilot CLI counts them: the input has the cache in it, and the output has the reasoning.
type tokens struct {
	Input      int64 `json:"inputTokens"`
	Output     int64 `json:"outputTokens"`
	CacheRead  int64 `json:"cacheReadTokens"`
	CacheWrite int64 `json:"cacheWriteTokens"`
}

func (n tokens) billed() checkpoint.Tokens {
	return checkpoint.Tokens{Input: n.Input - n.CacheRead - n.CacheWrite, Output: n.Output, CacheRead: n.CacheRead, CacheWrite: n.CacheWrite}
}

// nanoCredits is Copilot's own measure of cost, in billionths of a credit. A credit is a cent.
type nanoCredits float64

func (n nanoCredits) dollars() float64 { return float64(n) / 1e11 }

// usageRecord is what one call of a model used.
type usageRecord struct {
	tokens
	Model string `json:"model"`
	// OwnKey says that the person's own key with a provider paid, and not a Copilot plan.
	OwnKey     bool `json:"isByok"`
	Accounting struct {
		ID string `json:"usageId"`
	} `json:"accounting"`
	Bill struct {
		Cost  nanoCredits `json:"totalNanoAiu"`
		Items []struct {
			Kind  string `json:"tokenType"`
			Count int64  `json:"tokenCount"`
		} `json:"tokenDetails"`
	} `json:"copilotUsage"`
}

type modelTotals struct {
	Requests struct {
		Count int64 `json:"count"`
	} `json:"requests"`
	Usage tokens      `json:"usage"`
	Cost  nanoCredits `json:"totalNanoAiu"`
}

// use is a call of a model, from any of the places where Copilot CLI writes one down.
type use struct {
	id, model string
	at        checkpoint.Time
	tokens    tokens
	cost      nanoCredits
	// isPartial says that only its output is known.
	isSubagents, isPartial bool
}

func outputOf(uses []use) (sum int64) {
	for _, u := range uses {
		sum += u.tokens.Output
	}
	return sum
}

func (r *reader) useOf(t *agent.Thread, e *event, record *usageRecord) use {
	u := use{
		id: cmp.Or(record.Accounting.ID, e.ID), model: cmp.Or(record.Model, r.model), at: e.Timestamp,
		tokens: record.tokens, cost: record.Bill.Cost, isSubagents: t.Subagent,
	}
	// A compaction's writes to the cache are only in its bill.
	for _, item := range record.Bill.Items {
		if item.Kind == "cache_write" {
			u.tokens.CacheWrite = cmp.Or(u.tokens.CacheWrite, item.Count)
		}
	}
	return u
}

func (r *reader) count(uses ...use) {
	for _, u := range uses {
		response := checkpoint.Response{At: u.at, AgentCost: u.cost.dollars(), Partial: u.isPartial && u.cost > 0}
		response.Model, response.Tokens, response.Subscription = u.model, u.tokens.billed(), !r.ownKey
		switch {
		case r.own.IsLate(u.at):
		case u.isSubagents:
			r.subagent.Use(u.id, response)
		default:
			r.own.Use(u.id, response)
		}
	}
}
