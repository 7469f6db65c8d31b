package copilotcli

import (
	"fmt"
	"maps"
	"slices"
	"sort"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/agent"
)

// run is what is known of one run of the program, from a start or a resume to its shutdown. The first of these that it has counts:
// a record of each response, its requests in session-store.db, the totals of its shutdown, or the output of each reply.
type run struct {
	records, replies, compactions []use
	// paid is how many of the replies have their share of the running cost. compacted is how many came before the last compaction.
	paid, compacted int
	// otherCost is what compactions have added to the running cost since it was last written down.
	otherCost nanoCredits
}

func (r *reader) useRecord(t *agent.Thread, e *event, d *data) {
	if d.Usage != nil {
		record := r.useOf(t, e, d.Usage)
		r.ownKey, r.run.records = d.Usage.OwnKey, append(r.run.records, record)
		r.count(record)
	}
}

func (r *reader) noteReply(t *agent.Thread, e *event, d *data) {
	reply := r.useOf(t, e, &usageRecord{Model: d.Model, tokens: tokens{Output: d.Output}})
	reply.isPartial = true
	r.run.replies = append(r.run.replies, reply)
}

func (r *reader) compact(t *agent.Thread, e *event, d *data) {
	t.Notice(d.Summary, e.ID, e.Timestamp)
	if d.Success {
		r.run.compacted = len(r.run.replies)
	}
	if d.Compaction != nil && d.Compaction.tokens != (tokens{}) {
		compaction := r.useOf(t, e, d.Compaction)
		r.run.compactions, r.run.otherCost = append(r.run.compactions, compaction), r.run.otherCost+compaction.cost
	} else if d.Success {
		t.Session.Unrecorded("the call that compacts a session")
	}
}

// noteCost shares the growth of Copilot CLI's running cost among the replies since the last figure, by their output.
func (r *reader) noteCost(t *agent.Thread, e *event, d *data) {
	growth := d.Cost
	if growth <= 0 {
		return
	} else if growth >= r.runningCost {
		growth -= r.runningCost
	}
	r.runningCost, r.ownCost = d.Cost, r.ownCost+growth
	t.Session.ReportCost(r.ownCost.dollars(), e.Timestamp)
	unpaid := r.run.replies[r.run.paid:]
	if output := outputOf(unpaid); output > 0 {
		for i := range unpaid {
			unpaid[i].cost = max(growth-r.run.otherCost, 0) * nanoCredits(unpaid[i].tokens.Output) / nanoCredits(output)
		}
	}
	r.run.paid, r.run.otherCost = len(r.run.replies), 0
}

func (r *reader) shutDown(t *agent.Thread, e *event, d *data) {
	r.noteCost(t, e, d)
	if len(d.Metrics) == 0 {
		return
	}
	totals := r.ownTotals(e, d.Metrics)
	r.earlier = d.Metrics
	r.endRun(e.Timestamp, totals)
}

// ownTotals returns what a shutdown says of its run alone.
func (r *reader) ownTotals(e *event, metrics map[string]modelTotals) (totals []checkpoint.Response) {
	goOn := r.goOnIn(metrics)
	for _, model := range slices.Sorted(maps.Keys(metrics)) {
		total := checkpoint.Response{At: e.Timestamp, Summed: true, AgentCost: metrics[model].Cost.dollars()}
		total.Model, total.Tokens, total.Subscription = model, metrics[model].Usage.billed(), !r.ownKey
		if before := r.earlier[model]; goOn {
			total.Tokens, _ = total.Since(before.Usage.billed())
			total.AgentCost = max(total.AgentCost-before.Cost.dollars(), 0)
		}
		totals = append(totals, total)
	}
	return totals
}

// goOnIn reports whether totals include those of the last shutdown, as only some versions' do. The count of requests tells.
func (r *reader) goOnIn(totals map[string]modelTotals) bool {
	var added int64
	for _, now := range totals {
		added += now.Requests.Count
	}
	for model, before := range r.earlier {
		if _, grew := totals[model].Usage.billed().Since(before.Usage.billed()); !grew {
			return false
		}
		added -= before.Requests.Count
	}
	return added >= int64(len(r.run.replies))
}

// endRun counts a run from the best source that it has. totals is nil for one that did not shut down.
func (r *reader) endRun(end checkpoint.Time, totals []checkpoint.Response) {
	var totalOutput int64
	for _, total := range totals {
		totalOutput += total.Output
	}
	switch requests := r.takeRequests(end); {
	case len(r.run.records) > 0:
		r.countCompactionsBeside(r.run.records)
	case len(requests) > 0 && outputOf(requests) >= totalOutput:
		r.count(requests...)
		r.countCompactionsBeside(requests)
		if outputOf(requests) < outputOf(r.run.replies) {
			r.own.Session.Unrecorded("requests that are missing from Copilot CLI's session-store.db")
		}
	case totals != nil:
		r.countTotals(totals, totalOutput)
	default:
		r.count(r.run.compactions...)
		r.countReplies(r.run.replies, "the input of a run that Copilot CLI had not shut down")
	}
	r.run = run{}
}

// takeRequests returns the requests in the database that no earlier run has taken, up to a time.
func (r *reader) takeRequests(end checkpoint.Time) []use {
	if len(r.run.records) > 0 || len(r.run.replies)+len(r.run.compactions) == 0 {
		r.taken = max(r.taken, end)
		return nil
	}
	all, from := r.requests(), r.taken
	r.taken = max(r.taken, end)
	first := sort.Search(len(all), func(i int) bool { return all[i].at > from })
	return all[first:sort.Search(len(all), func(i int) bool { return all[i].at > r.taken })]
}

// countCompactionsBeside counts those that are not among the run's other calls, which depends on the version.
func (r *reader) countCompactionsBeside(counted []use) {
	sizes := map[[2]int64]bool{}
	for _, u := range counted {
		sizes[[2]int64{u.tokens.Input, u.tokens.Output}] = true
	}
	for _, u := range r.run.compactions {
		if !sizes[[2]int64{u.tokens.Input, u.tokens.Output}] {
			r.count(u)
		}
	}
}

// countTotals holds the totals against the replies' output. In some versions they leave out a compaction, or start again after it.
func (r *reader) countTotals(totals []checkpoint.Response, output int64) {
	replied := outputOf(r.run.replies)
	for _, total := range totals {
		r.own.Use(fmt.Sprint(total.At, " ", total.Model), total)
	}
	if output < replied+outputOf(r.run.compactions) {
		r.count(r.run.compactions...)
	}
	if output < replied {
		r.countReplies(r.run.replies[:r.run.compacted], "the input of a run before it compacted itself")
	}
}

func (r *reader) countReplies(replies []use, missing string) {
	r.count(replies...)
	if len(replies) > 0 {
		r.own.Session.Unrecorded(missing)
	}
}
