package index

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
	"time"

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

func TestSumsByDayAreThoseOfTheResponses(t *testing.T) {
	c, random := &checkpoint.Checkpoint{Usage: &checkpoint.Usage{}}, rand.New(rand.NewPCG(1, 1))
	// After the price list was made, each day is priced apart.
	c.CreatedAt = checkpoint.At(time.Date(2100, time.January, 1, 0, 0, 0, 0, time.UTC))
	for range 200 {
		c.CreatedAt += checkpoint.Time(random.Int64N(int64(4 * cost.Quarter)))
		response := checkpoint.Response{At: c.CreatedAt}
		response.Model, response.Output = []string{"heron", "wren"}[random.IntN(2)], random.Int64N(1000)
		c.Usage.Responses = append(c.Usage.Responses, response)
	}
	c.Usage.AddUpResponses()
	var record Record
	testkit.Check(t, record.Derive(c, Basics, nil))
	want := cost.UsesOf(c)
	if got := testkit.Must(record.Uses()); !slices.Equal(got, want) || len(want) < 8 {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
