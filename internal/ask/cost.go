package ask

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/ask/param"
	"egg-checkpoint/internal/base/fault"
	"egg-checkpoint/internal/cost"
	"egg-checkpoint/internal/summary"
	"egg-checkpoint/internal/text"
	"egg-checkpoint/remote"
)

// CostRequest is the request of Cost.
type CostRequest struct {
	SpendLookup
	Budget *cost.Dollars
	// ForScripts keeps the default grouping, as a route does. For people and agents it gives way to the calendar where it tells nothing.
	ForScripts bool
}

// Params implements Request.
func (r *CostRequest) Params() []param.Param {
	budget := param.Param{
		Name: "budget", Placeholder: "USD", Type: param.Number,
		Usage: "Judge the spend against this many dollars; an incomplete total cannot pass",
		Set: func(value string, _ time.Time) error {
			amount, err := cost.ParseBudget(value)
			r.Budget = &amount
			return err
		},
		Get: func() string {
			if r.Budget == nil {
				return ""
			}
			return strconv.FormatFloat(float64(*r.Budget), 'f', -1, 64)
		},
	}
	return slices.Insert(r.SpendLookup.Params(), 1, budget)
}

// Priced is spend in dollars.
type Priced struct {
	cost.Report
	Meta
}

// Spent is the answer of Cost: a report at the answerer's prices, and the tokens for a client to price itself.
type Spent struct {
	Priced
	Spending Spending `json:"spending"`

	unjudged error
}

// Condense implements Condensed.
func (s *Spent) Condense(*Env) (Answer, error) { return &s.Priced, nil }

// Failure implements Judged.
func (s *Spent) Failure() error { return s.unjudged }

// Cost adds up and prices spend.
var Cost = Declaration[*CostRequest, *Spent]{
	Description: Description{
		Name: "cost", Route: remote.CostRoute, Paged: []string{"breakdown"},
		Summary: "Add up what agents spent",
		Detail: "Each token counts once. Here status is how the whole run ended, and dates and\n" +
			"branches go by each response.",
	},
	Defaults: func() *CostRequest { return &CostRequest{} },
	Answer:   answerCost,
}

func answerCost(ctx context.Context, env *Env, r *CostRequest) (*Spent, error) {
	prices, err := env.Prices()
	if err != nil {
		return nil, err
	}
	r.Zone = env.Now.Location()
	var unread error
	if env.Machine != nil && env.Machine.HasUndelivered() {
		// The spool is read before the store, so that a checkpoint which is delivered meanwhile cannot be missed by both.
		unread = env.Machine.EachUndelivered(ctx, r.Waiting.Add)
	}
	mayRegroup := env.Machine != nil && !r.ForScripts && len(r.By) == 0
	spending, err := env.Store.Spend(ctx, r.SpendLookup)
	if err == nil && mayRegroup && hasNoPipeline(spending) {
		spending, err = spendByCalendar(ctx, env.Store, r.SpendLookup)
	}
	if err != nil {
		return nil, err
	}
	if unread != nil {
		spending.Warn(Skipped, "the answer is incomplete: part of the spool cannot be read: %v", unread)
	}
	lacksTranscripts := warnOfUncaptured(ctx, env, &r.Filter, &spending.Meta)
	// The tokens are copied before they are priced: a model that has no price here may have one at the client.
	spent := &Spent{Spending: *spending}
	spending.Warnings = slices.Clone(spending.Warnings)
	spent.Report = *spending.Price(&r.Filter, prices)
	spent.Meta, spent.LowerBound = spending.Meta, spent.LowerBound || lacksTranscripts
	spent.Notes = costNotes(spending, r)
	if mayRegroup && slices.ContainsFunc(spending.Groups, isOutsidePipelines) {
		spent.Notes = append(spent.Notes, "The agent `unknown` is the sessions outside any pipeline. Use --by person to tell them apart.")
	}
	if r.Budget == nil {
		return spent, nil
	}
	refusal := spent.Judge(*r.Budget, env.Strict)
	switch {
	case refusal == nil:
	case env.Machine == nil:
		// A route answers all the same, so the reason must be in the answer.
		spent.unjudged = refusal
		spent.Warn(Note, "%v", refusal)
	default:
		spent.unjudged = fault.WithNext(refusal, "%s", stepAfter(ctx, env, refusal, r.Filter))
	}
	return spent, nil
}

// warnOfUncaptured reports whether the spend may lack a session that is on this machine and in no store.
func warnOfUncaptured(ctx context.Context, env *Env, filter *checkpoint.Filter, meta *Meta) (lacksAny bool) {
	if env.Machine == nil || filter.Session != "" {
		return false
	}
	for _, missing := range env.Machine.Uncaptured(ctx) {
		if filter.Program == "" || filter.Program == missing.Program {
			lacksAny = true
			meta.Warn(Approximate, "the total is a lower bound: %s", missing.Why)
		}
	}
	return lacksAny
}

// stepAfter says what to do about a budget that could not be judged.
func stepAfter(ctx context.Context, env *Env, refusal error, filter checkpoint.Filter) string {
	switch {
	case errors.Is(refusal, cost.ErrLowerBound):
		return "Leave strict out to judge what is known."
	case errors.Is(refusal, cost.ErrCannotJudge):
		return "Ask again without the budget to see what is missing."
	case errors.Is(refusal, cost.ErrUnread):
		if sessions := damagedSessions(ctx, env, filter); len(sessions) > 0 {
			return fmt.Sprintf("Check these sessions against the provider's bill, or use a filter that leaves them out: %.80q", sessions)
		}
	}
	return "Check the spend against the provider's bill, or use a narrower filter."
}

// damagedSessions names the newest few sessions with tokens that could not be read, or none if they cannot be looked up.
func damagedSessions(ctx context.Context, env *Env, filter checkpoint.Filter) (sessions []string) {
	const mostRead, mostNamed = 1000, 5
	request := ListLookup{Selection: Selection{Filter: filter, Limit: mostRead}, Include: []string{WithRun}}
	found, err := env.Store.List(ctx, request)
	if err != nil {
		return nil
	}
	for _, row := range summary.LastRows(found.Rows) {
		if row.Run != nil && row.Run.Undercounted && len(sessions) < mostNamed {
			sessions = append(sessions, row.SessionID)
		}
	}
	return sessions
}

// hasNoPipeline reports whether the default grouping found neither a phase nor a role.
func hasNoPipeline(spending *Spending) bool {
	return len(spending.Groups) == 1 && isOutsidePipelines(spending.Groups[0])
}

func isOutsidePipelines(group cost.Group) bool {
	return slices.Equal(group.Keys, []string{cost.None, checkpoint.UnknownAgent})
}

// spendByCalendar groups by the finest of day, week and month that fits a screen.
func spendByCalendar(ctx context.Context, store Answerer, request SpendLookup) (spending *Spending, err error) {
	const screen = 31
	for _, unit := range []string{"day", "week", "month"} {
		request.By = []string{unit}
		spending, err = store.Spend(ctx, request)
		if err != nil || len(spending.Groups) <= screen {
			break
		}
	}
	return spending, err
}

func costNotes(spending *Spending, r *CostRequest) (notes []string) {
	switch {
	case spending.Matched == 0:
		notes = append(notes, spending.WhyEmpty(&r.Filter, ""))
	case spending.Checkpoints == 0:
		notes = append(notes, fmt.Sprintf("No usage is recorded in the %s found in %s.",
			text.Plural(spending.Matched, "checkpoint"), spending.Store))
	}
	if spending.More {
		notes = append(notes, fmt.Sprintf("Counting only the newest %s; more match. Use --limit 0 for all.", text.Plural(r.Limit, "checkpoint")))
	}
	return notes
}
