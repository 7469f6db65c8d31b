package cmd

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"egg-checkpoint/internal/query/question"
	"egg-checkpoint/internal/ui/text"
)

func newCost(a *app) *cobra.Command {
	return commandOf(a, question.Cost, cobra.Command{
		Long: "With --budget, it exits 3 if the spend is over, and 1 if that cannot be told.",
		Example: `egg-checkpoint --demo cost --pipeline issue-42
egg-checkpoint --demo cost --by issue,status
egg-checkpoint --demo cost --pipeline issue-43 --budget 20`,
	}, func(ctx context.Context, _ *question.CostRequest, spent *question.Spent) error {
		err := respond(ctx, a, &spent.Meta, text.Cost(&spent.Report))
		if err == nil && spent.IsOver() {
			return exitError{exitOverBudget, fmt.Errorf("the spend of %s is over the budget of %s", text.Money(spent.Total), text.Money(*spent.Budget))}
		}
		return cmp.Or(err, spent.Failure())
	})
}
