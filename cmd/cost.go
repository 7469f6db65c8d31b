package cmd

import (
	"context"

	"github.com/spf13/cobra"

	"egg-checkpoint/internal/cost"
	"egg-checkpoint/internal/price"
	"egg-checkpoint/internal/query"
	"egg-checkpoint/internal/reader"
	"egg-checkpoint/internal/spell"
	"egg-checkpoint/internal/view"
)

type costOptions struct {
	selection
	request query.SpendRequest
}

func newCost(a *app) *cobra.Command {
	var options costOptions
	command := &cobra.Command{
		Use:   "cost",
		Short: "Add up what agents spent",
		Long:  "Each token counts once, however many checkpoints its run has. Here --status is\nhow the whole run ended, so a failed run's commits count as failed.",
		Example: `egg-checkpoint --demo cost --pipeline issue-42
egg-checkpoint --demo cost --status failed --jq .total_cost_usd`,
		Args: takes(),
		RunE: a.action(func(ctx context.Context, _ []string) error { return options.run(ctx, a) }),
	}
	command.Flags().BoolVar(&options.request.SumSnapshots, "sum-snapshots", false, "Add up the running totals, as the Python tool did")
	options.addFlags(a, command, 0)
	return command
}

func (o *costOptions) run(ctx context.Context, a *app) (err error) {
	if o.request.Filter, err = o.filter(a); err != nil {
		return err
	}
	o.request.Limit, o.request.Zone = o.limit, a.settings.Zone
	prices, err := price.Load(a.settings.Prices)
	if err != nil {
		return err
	}
	spending, err := read(a, func(r *reader.Reader) (*query.Spending, error) { return r.Spend(ctx, o.request) })
	if err != nil {
		return err
	}
	report := cost.Price(spending, &o.request.Filter, prices)
	if err := respond(ctx, a, &spending.Meta, view.Cost(report)); err != nil {
		return err
	}
	switch {
	case spending.Matched == 0:
		a.streams.Notef("%s", spending.WhyEmpty(&o.request.Filter, ""))
	case spending.Checkpoints == 0:
		a.streams.Notef("No usage is recorded in the %s found in %s.", spell.Plural(spending.Matched, "checkpoint"), spending.Store)
	}
	if spending.More {
		a.streams.Notef("Counting only the newest %s; more match. Use --limit 0 for all.", spell.Plural(o.limit, "checkpoint"))
	}
	return nil
}
