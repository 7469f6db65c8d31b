package cmd

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"egg-checkpoint/internal/ask"
	"egg-checkpoint/internal/text"
	"egg-checkpoint/internal/view"
	"egg-checkpoint/output"
)

func newCost(a *app) *cobra.Command {
	asked := ask.Cost
	asked.Answer = func(ctx context.Context, env *ask.Env, r *ask.CostRequest) (*ask.Spent, error) {
		r.ForScripts = a.printer.Format != output.Table
		return ask.Cost.Answer(ctx, env, r)
	}
	return commandOf(a, asked, cobra.Command{
		Long: "With --budget, it exits 3 if the spend is over, and 1 if that cannot be told.",
		Example: `egg-checkpoint --demo cost --by pr
egg-checkpoint --demo cost --by day,person
egg-checkpoint --demo cost --pipeline issue-43 --budget 20`,
	}, func(ctx context.Context, _ *ask.CostRequest, spent *ask.Spent) error {
		err := respond(ctx, a, &spent.Meta, view.Cost(&spent.Report))
		if err == nil && spent.IsOver() {
			over := fmt.Errorf("the spend of %s is over the budget of %s", text.Money(spent.Total), text.Money(*spent.Budget))
			return exitError{exitOverBudget, over}
		}
		return cmp.Or(err, spent.Failure())
	})
}
