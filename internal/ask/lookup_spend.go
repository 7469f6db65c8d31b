package ask

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/cost"

	"egg-checkpoint/internal/ask/param"
	"egg-checkpoint/internal/config"
	"egg-checkpoint/internal/store"
	"egg-checkpoint/internal/text"
	"egg-checkpoint/output"
	"egg-checkpoint/remote"
)

// SpendLookup asks for the tokens that were really used. Pricing them is left to the asker.
type SpendLookup struct {
	// Selection's Status is that of the whole run: a failed run's commits are part of what it cost.
	// Its Since, Until and Branch go by each response. Package cost has the rules.
	Selection
	// By lists cost.Dimensions to group by; none is phase and agent.
	By []string
	// Zone is where days, weeks and months begin; nil is UTC.
	Zone *time.Location
	// SumSnapshots adds up the running totals as they stand, which counts early tokens again and again.
	SumSnapshots bool
	// Waiting are checkpoints that have not reached the store. They count as they will once they have.
	Waiting Waiting
	// Spans say which pull request each response was for, and whether it was merged. WithPulls sets them.
	Spans cost.Spans
}

// spendBody is what a request brings to a server besides its parameters.
type spendBody struct {
	Checkpoints []json.RawMessage `json:"checkpoints"`
	Spans       cost.Spans        `json:"spans,omitzero"`
}

func (l *SpendLookup) encodeBody() ([]byte, error) {
	if len(l.Waiting.contents)+len(l.Spans) == 0 {
		return nil, nil
	}
	return output.Marshal(spendBody{l.Waiting.contents, l.Spans})
}

// DecodeBody takes the waiting checkpoints and the spans from the body of a request.
func (l *SpendLookup) DecodeBody(body []byte) error {
	var sent spendBody
	err := checkpoint.Decode(body, &sent)
	if l.Spans = sent.Spans; !l.Spans.AreInOrder() {
		return errors.New("the spans are not in order")
	}
	for i := 0; i < len(sent.Checkpoints) && err == nil; i++ {
		var c *checkpoint.Checkpoint
		c, err = checkpoint.Parse(sent.Checkpoints[i])
		if err == nil {
			err = l.Waiting.Add(c)
		}
	}
	return err
}

// Params declares the request, apart from its zone, which each front has already.
func (l *SpendLookup) Params() []param.Param {
	return append([]param.Param{
		param.AnyOf(&l.By, "by", "Group by these (default phase,agent)", cost.Dimensions()),
		param.Switch(&l.SumSnapshots, "sum_snapshots", "Add up the running totals, as the Python tool did"),
	}, l.Selection.Params()...)
}

// ByCalendar reports whether the groups depend on the zone.
func (l *SpendLookup) ByCalendar() bool {
	return slices.ContainsFunc(l.By, cost.IsCalendar)
}

// Dimensions is By, or the default grouping.
func (l *SpendLookup) Dimensions() []string {
	if len(l.By) == 0 {
		return []string{"phase", "agent"}
	}
	return l.By
}

// Spending is the answer to a SpendLookup.
type Spending struct {
	cost.Spend
	// MayLack says that some of a pull request's work may not have been found. A warning says why.
	MayLack bool `json:"may_lack,omitzero"`
	Meta
}

// Spend puts a SpendLookup.
func (a Answerer) Spend(ctx context.Context, lookup SpendLookup) (*Spending, error) {
	return lookUp[*Spending](ctx, a, &lookup)
}

// Fetch implements Lookup.
func (l *SpendLookup) Fetch(ctx context.Context, server Server) (Answer, error) {
	params, zone, isNamed := l.Params(), "", true
	if l.ByCalendar() && l.Zone != nil {
		zone, isNamed = config.ZoneName(l.Zone)
		params = append(params, param.Text(&zone, "tz", "", ""))
	}
	body, err := l.encodeBody()
	if err != nil {
		return nil, err
	}
	hasKeys := func(groups []cost.Group, count int) bool {
		return !slices.ContainsFunc(groups, func(group cost.Group) bool { return len(group.Keys) != count })
	}
	spent, err := fetch(ctx, server, remote.CostRoute, params, body, func(spent *Spent) bool {
		spending := &spent.Spending
		return len(spending.By) > 0 && hasKeys(spending.Groups, len(spending.By)) && hasKeys(spending.ByStatus, 1)
	})
	if err != nil {
		return nil, err
	}
	if !isNamed {
		spent.Spending.Warn(Note,
			"this machine's time zone has no name to tell the server, so days begin at %s all year; name it with --tz", zone)
	}
	return &spent.Spending, nil
}

func (l *SpendLookup) from(ctx context.Context, r *reading) (Answer, error) {
	waiting, err := l.Waiting.joinWith(ctx, r)
	if err != nil {
		return nil, err
	}
	query, err := r.queryFor(ctx, l.Filter)
	if err != nil {
		return nil, err
	}
	spending := &Spending{}
	summed, err := l.fromSums(ctx, r, &spending.Spend)
	if err == nil && !summed {
		spending.Spend, err = l.count(ctx, r, query)
	}
	var undelivered cost.Spend
	if err == nil && len(waiting) > 0 {
		query.IDs = waiting
		undelivered, err = l.count(ctx, r, query)
	}
	spending.Meta = r.meta()
	spending.warnOfDoubts()
	for _, group := range undelivered.ByStatus {
		spending.Undelivered = append(spending.Undelivered, group.Models...)
	}
	if undelivered.Checkpoints > 0 {
		spending.Warn(Note, "this counts %s from this machine's spool; `egg-checkpoint capture flush` delivers what waits there",
			text.Plural(undelivered.Checkpoints, "checkpoint"))
	}
	return spending, err
}

// fromSums answers for a whole store or repository from what the store has added up in advance, if it has.
func (l *SpendLookup) fromSums(ctx context.Context, r *reading, into *cost.Spend) (summed bool, err error) {
	sums := cost.NewRegrouper(l.Dimensions(), l.Zone)
	if sums == nil || l.Filter != (checkpoint.Filter{Repo: l.Filter.Repo}) || l.Limit > 0 || l.SumSnapshots {
		return false, nil
	}
	var scope store.Scope
	if l.Filter.Repo != "" {
		scope = store.Scope{l.Filter.Repo}
	}
	summed, err = r.view.Sums(ctx, scope, sums)
	*into = sums.Spend()
	return summed, err
}

// count adds up the spend of a query's checkpoints, a page at a time.
func (l *SpendLookup) count(ctx context.Context, r *reading, query store.Query) (cost.Spend, error) {
	query.BySpend, query.Parts = true, store.SpendParts
	cursor, err := store.Select(ctx, r.view, query)
	if err != nil {
		return cost.Spend{}, err
	}
	var runs store.Runs
	//nolint:gocritic // A method value would keep the first page's runs.
	ledger := func(of *cost.Step, within cost.Period, grain cost.Grain, visit func(*cost.Charge)) error {
		return runs.Charges(of, within, grain, visit)
	}
	counter := cost.NewCounter(l.Dimensions(), l.Zone, &query.Filter, ledger)
	counter.SumSnapshots, counter.Limit, counter.Spans = l.SumSnapshots, l.Limit, l.Spans
	bySession, titles := slices.Index(l.By, "session"), map[string]string{}
	err = r.each(ctx, cursor, func() int { return l.wanted(counter.Matched()) }, func(page []*store.Record) (goOn bool, err error) {
		if len(page) == 0 {
			return true, nil
		}
		runs, err = settle(ctx, r, page)
		if err != nil {
			return false, err
		}
		for i := 0; i < len(page) && bySession >= 0; i++ {
			if session := page[i].SessionID; titles[session] == "" {
				titles[strings.Clone(session)] = strings.Clone(string(page[i].Facts.Title))
			}
		}
		goOn, err = counter.Add(runs.Steps[:len(page)])
		if err == nil && r.mostRows > 0 && counter.Groups() > r.mostRows {
			err = tooMany("groups", r.mostRows)
		}
		return goOn, err
	})
	spend := counter.Spend()
	for i := 0; i < len(spend.Groups) && bySession >= 0; i++ {
		spend.Groups[i].Title = titles[spend.Groups[i].Keys[bySession]]
	}
	return spend, err
}

// settle reads the rest of some records' runs: earlier checkpoints hold the totals to subtract,
// and later ones have the final responses and say how the run ended. The first steps are those of the records.
func settle(ctx context.Context, r *reading, records []*store.Record) (store.Runs, error) {
	others, err := store.All(ctx, r.view, store.Query{RunsOf: records, Want: store.Want{Parts: store.SpendParts}})
	if err != nil || len(others) == 0 {
		return store.Settle(records), err
	}
	isGiven := make(map[string]bool, len(records))
	for _, record := range records {
		isGiven[record.ID] = true
	}
	others = slices.DeleteFunc(others, func(record *store.Record) bool { return isGiven[record.ID] })
	runs, firstUnreadable := store.Settle(slices.Concat(records, others)), map[string]checkpoint.Time{}
	for _, other := range others {
		if !r.canRead(other) {
			firstUnreadable[other.SessionID] = other.CreatedAt
		}
	}
	// After an unreadable checkpoint, the growth of a running total may hold that one's too.
	for _, step := range runs.Steps {
		if at, found := firstUnreadable[step.SessionID]; found && at <= step.CreatedAt {
			step.Overlaps = true
		}
	}
	return runs, nil
}

// warnOfDoubts says why the spend may be wrong.
func (s *Spending) warnOfDoubts() {
	if s.Overlapping > 0 {
		s.Warn(Approximate, "the total is approximate, and may be too high: in %s, a run overlaps the one before it "+
			"or follows an unreadable checkpoint", text.Plural(s.Overlapping, "checkpoint"))
	}
	var lacking []string
	for _, gap := range slices.SortedStableFunc(slices.Values(s.Gaps), func(a, b cost.Gap) int { return b.Checkpoints - a.Checkpoints }) {
		lacking = append(lacking, fmt.Sprintf("%.200s (%s)", gap.What, text.Plural(gap.Checkpoints, "checkpoint")))
	}
	if len(lacking) > 0 {
		s.Warn(Approximate, lacksTokens+"%s", strings.Join(lacking, "; "))
	}
}

// Price puts dollars on the spend, and adds a warning if some model has no price.
func (s *Spending) Price(filter *checkpoint.Filter, prices *cost.Prices) *cost.Report {
	report := cost.ReportOf(s.Spend, filter, prices)
	s.WarnUnpriced(report.Unpriced)
	if report.LowerBound && len(report.Gaps) == 0 {
		s.Warn(Approximate, "the total is a lower bound, and may be too low: the agent itself reports $%.2f more than its transcripts hold",
			report.Uncounted)
	}
	report.LowerBound = report.LowerBound || s.MayLack
	report.Approximate, report.Incomplete = s.Has(Approximate), s.Incomplete()
	return report
}
