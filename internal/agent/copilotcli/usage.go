package copilotcli

import (
	"cmp"
	"maps"
	"slices"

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

type usageRecord struct {
	tokens
	Model string `json:"model"`
	// OwnKey says that the person's own key with a provider paid, and not a Copilot plan.
	OwnKey     bool `json:"isByok"`
	Accounting struct {
		ID string `json:"usageId"`
	} `json:"accounting"`
}

type modelTotals struct {
	Requests struct {
		Count int64 `json:"count"`
	} `json:"requests"`
	Usage tokens `json:"usage"`
}

// spend follows one run of the program, from a start or a resume to its shutdown.
// Newer versions record each response. Older ones write only totals, as they shut down.
type spend struct {
	replies  int64
	recorded bool
	// earlier has the totals of the last shutdown.
	earlier map[string]modelTotals
}

// pass notes the totals that a fork inherits.
func (s *spend) pass(totals map[string]modelTotals) {
	if totals != nil {
		s.earlier = totals
	}
}

func (r *reader) useRecord(t *agent.Thread, e *event, d *data) {
	record := d.Usage
	if record == nil {
		return
	}
	r.spend.recorded = true
	response := checkpoint.Response{At: e.Timestamp, Billing: checkpoint.Billing{Subscription: !record.OwnKey}}
	response.Model, response.Tokens = record.Model, record.billed()
	t.Use(cmp.Or(record.Accounting.ID, e.ID), response)
}

func (r *reader) useTotals(t *agent.Thread, e *event, d *data) {
	run := r.spend
	if len(d.Metrics) == 0 {
		return
	}
	r.spend = spend{earlier: d.Metrics}
	if run.recorded {
		return
	}
	goOn := run.goOnIn(d.Metrics)
	for _, model := range slices.Sorted(maps.Keys(d.Metrics)) {
		response := checkpoint.Response{At: e.Timestamp, Summed: true, Billing: checkpoint.Billing{Subscription: true}}
		response.Model, response.Tokens = model, d.Metrics[model].Usage.billed()
		if goOn {
			response.Tokens, _ = response.Since(run.earlier[model].Usage.billed())
		}
		t.Use(e.ID+" "+model, response)
	}
}

// goOnIn reports whether totals include those of the last shutdown, as only some versions' do. The count of requests tells.
func (s spend) goOnIn(totals map[string]modelTotals) bool {
	var added int64
	for _, now := range totals {
		added += now.Requests.Count
	}
	for model, before := range s.earlier {
		if _, grew := totals[model].Usage.billed().Since(before.Usage.billed()); !grew {
			return false
		}
		added -= before.Requests.Count
	}
	return added >= s.replies
}

// endRun says so if a run left no tokens behind.
func (r *reader) endRun() {
	if r.spend.replies > 0 && !r.spend.recorded {
		r.own.Session.Unrecorded("the replies of a run that Copilot CLI had not shut down")
	}
	r.spend = spend{earlier: r.spend.earlier}
}
