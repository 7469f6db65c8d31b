package cmd

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"egg-checkpoint/internal/base/fault"
	"egg-checkpoint/internal/capture"
	"egg-checkpoint/internal/capture/agent"
	"egg-checkpoint/internal/query"
	"egg-checkpoint/internal/query/question"
	"egg-checkpoint/internal/query/undelivered"
	"egg-checkpoint/internal/ui/text"
	"egg-checkpoint/output"
)

func newCost(a *app) *cobra.Command {
	asked := question.Cost
	asked.Answer = func(ctx context.Context, env *question.Env, r *question.CostRequest) (*question.Spent, error) {
		r.ForPeople = a.printer.Format == output.Table
		return question.Cost.Answer(ctx, env, r)
	}
	return commandOf(a, asked, cobra.Command{
		Long: "With --budget, it exits 3 if the spend is over, and 1 if that cannot be told.\n" +
			"Spend cannot pass if the agents' own figures put it over, or if tokens could not\n" +
			"be read. With --strict too, no total that is a lower bound can pass.",
		Example: `egg-checkpoint --demo cost --pipeline issue-42
egg-checkpoint --demo cost --by issue,status
egg-checkpoint --demo cost --by person,branch
egg-checkpoint --demo cost --pipeline issue-43 --budget 20`,
	}, func(ctx context.Context, _ *question.CostRequest, spent *question.Spent) error {
		err := respond(ctx, a, &spent.Meta, text.Cost(&spent.Report))
		if err == nil && spent.IsOver() {
			over := fmt.Errorf("the spend of %s is over the budget of %s", text.Money(spent.Total), text.Money(*spent.Budget))
			return exitError{exitOverBudget, over}
		}
		return cmp.Or(err, spent.Failure())
	})
}

func (m machine) SpendWithUndelivered(ctx context.Context) question.SpendFunc {
	spool, _ := spoolOf(m.settings)
	recorder := &capture.Recorder{Opener: m.store.Opener, Spool: spool, Formats: agent.Formats()}
	waiting := &undelivered.Set{}
	waiting.Unread = recorder.Pending(ctx, waiting.Add)
	return func(ctx context.Context, request query.SpendRequest) (*query.Spending, error) {
		spending, err := waiting.SpendWith(ctx, m.store, request)
		if err != nil {
			return nil, err
		}
		whole, err := waiting.SpendWith(ctx, query.NoStore{}, request)
		if fault.IsUsage(err) {
			// The filter names an agent type that only the store has.
			return spending, nil
		} else if err != nil {
			return nil, err
		}
		spending.WaitingRuns = &whole.Spend
		return spending, nil
	}
}
