package cmd

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"egg-checkpoint/completions"
	"egg-checkpoint/internal/analysis/cost"
	"egg-checkpoint/internal/analysis/price"
	"egg-checkpoint/internal/base/human"
	"egg-checkpoint/internal/query"
	"egg-checkpoint/internal/query/reader"
	"egg-checkpoint/internal/ui/text"
)

type costOptions struct {
	selection
	request    query.SpendRequest
	by, budget string
}

func newCost(a *app) *cobra.Command {
	var options costOptions
	command := &cobra.Command{
		Use:   "cost",
		Short: "Add up what agents spent",
		Long:  "Each token counts once, however many checkpoints its run has. Here --status is\nhow the whole run ended, so a failed run's commits count as failed.",
		Example: `egg-checkpoint --demo cost --pipeline issue-42
egg-checkpoint --demo cost --by issue,status
egg-checkpoint --demo cost --pipeline issue-43 --budget 20`,
		Args: takes(),
		RunE: a.action(func(ctx context.Context, _ []string) error { return options.run(ctx, a) }),
	}
	command.Flags().StringVar(&options.by, "by", "", "Group by this `LIST` (default phase,agent): "+strings.Join(cost.Dimensions(), ", "))
	completions.Values(command, "by", cost.Dimensions())
	command.Flags().StringVar(&options.budget, "budget", "", "Exit 3 if the spend is over this many `USD`, and 1 if it is incomplete")
	completions.Values(command, "budget", nil)
	command.Flags().BoolVar(&options.request.SumSnapshots, "sum-snapshots", false, "Add up the running totals, as the Python tool did")
	options.addFlags(a, command, 0)
	return command
}

func (o *costOptions) run(ctx context.Context, a *app) (err error) {
	if o.request.Filter, err = o.filter(a); err != nil {
		return err
	}
	o.request.Limit, o.request.Zone = o.limit, a.settings.Zone
	if o.flags.Changed("by") {
		if o.request.By, err = query.ParseDimensions(o.by); err != nil {
			return invalidFlag("by", o.by, err)
		}
	}
	budget, err := cost.ParseBudget(o.budget)
	if err != nil && o.flags.Changed("budget") {
		return invalidFlag("budget", o.budget, err)
	}
	prices, err := price.Load(a.settings.Prices)
	if err != nil {
		return err
	}
	spending, err := read(a, func(r *reader.Reader) (*query.Spending, error) { return r.Spend(ctx, o.request) })
	if err != nil {
		return err
	}
	report := spending.Price(&o.request.Filter, prices)
	var verdict error
	if o.flags.Changed("budget") {
		if verdict = report.Judge(budget); report.IsOver() {
			verdict = exitError{exitOverBudget, fmt.Errorf("the spend of %s is over the budget of %s", text.Money(report.Total), text.Money(budget))}
		}
	}
	if err := respond(ctx, a, &spending.Meta, text.Cost(report)); err != nil {
		return err
	}
	o.noteExtent(a, spending)
	return verdict
}

func (o *costOptions) noteExtent(a *app, spending *query.Spending) {
	switch {
	case spending.Matched == 0:
		a.streams.Notef("%s", spending.WhyEmpty(&o.request.Filter, ""))
	case spending.Checkpoints == 0:
		a.streams.Notef("No usage is recorded in the %s found in %s.", human.Plural(spending.Matched, "checkpoint"), spending.Store)
	}
	if spending.More {
		a.streams.Notef("Counting only the newest %s; more match. Use --limit 0 for all.", human.Plural(o.limit, "checkpoint"))
	}
}
