package index

import (
	"reflect"
	"testing"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/cost"
	"egg-checkpoint/internal/testkit"
)

func TestTheAgentsCostOutlastsRecordsMarkersAndSums(t *testing.T) {
	c := &checkpoint.Checkpoint{Usage: &checkpoint.Usage{}}
	c.CreatedAt = 10
	for i, dollars := range []float64{0.25, 0, 0.5} {
		response := checkpoint.Response{At: checkpoint.Time(i + 1), AgentCost: dollars}
		response.Model, response.Output = "heron", 7
		c.Usage.Responses = append(c.Usage.Responses, response)
	}
	c.Usage.AddUpResponses()
	var record Record
	testkit.Check(t, record.Derive(c.Marker(11), Basics, nil))
	prices := testkit.Must(cost.LoadPrices(""))
	expect := func(where string, uses []cost.Use, want cost.Caveats) {
		if got := cost.LineOf(uses, prices); got.Cost != want.ByAgent || !reflect.DeepEqual(got.Caveats, want) {
			t.Errorf("%s: got %+v", where, got)
		}
	}
	whole := cost.Caveats{ByAgent: 0.75, Unpriced: []string{"heron"}}
	expect("the record", testkit.Must(record.Uses()), whole)

	var last []cost.Use
	testkit.Check(t, record.Charges(cost.Period{First: 3, Last: 10}, cost.Day, func(charge *cost.Charge) {
		last = append(last, charge.Use)
	}))
	expect("a part of a block", last, cost.Caveats{ByAgent: 0.5})

	steps, sums := []*cost.Step{{Header: &c.Header, Totals: &record.Facts.Totals}}, cost.Sums{}
	cost.Settle(steps)
	ledger := func(_ *cost.Step, within cost.Period, grain cost.Grain, visit func(*cost.Charge)) error {
		return record.Charges(within, grain, visit)
	}
	testkit.Check(t, sums.Count(steps, func(*cost.Step) bool { return true }, ledger, 1))
	regrouper := cost.NewRegrouper([]string{"model"}, nil)
	regrouper.AddSums(sums)
	expect("the sums", regrouper.Spend().Groups[0].Models, whole)
}
