package store

import (
	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/cost"
	"egg-checkpoint/internal/index"
)

// SpendParts are the parts that Settle needs.
const SpendParts = index.WithFacts | index.Charges

// Runs is some records, with what each of them spent.
type Runs struct {
	// Steps has one for each record that could be read, in the same order. A step's Number is its record's place.
	Steps   []*cost.Step
	records []*Record
}

// Settle works out what each record spent. It needs all that Query.RunsOf gives for them.
func Settle(records []*Record) Runs {
	runs := Runs{Steps: make([]*cost.Step, 0, len(records)), records: records}
	steps := make([]cost.Step, len(records))
	for i, r := range records {
		if r.Problem != nil {
			continue
		}
		steps[i] = cost.Step{
			Header: &r.Header, Totals: &r.Facts.Totals, Written: int(r.Written), Number: i,
			Role: r.Facts.Role, Person: string(r.Facts.Person), Program: string(r.Facts.Program),
		}
		runs.Steps = append(runs.Steps, &steps[i])
	}
	cost.Settle(runs.Steps)
	return runs
}

// Charges is the cost.Ledger of the steps.
func (r Runs) Charges(of *cost.Step, within cost.Period, grain cost.Grain, visit func(*cost.Charge)) error {
	return r.records[of.Number].Charges(within, grain, visit)
}

// RunsOf returns the run of each record. They must have their facts, and be all of their sessions.
// The checkpoints of a session that cannot be read are one run, without a start.
func RunsOf(records []*Record) []checkpoint.RunID {
	senders, runs := checkpoint.Senders{}, make([]checkpoint.RunID, len(records))
	for _, r := range records {
		if r.Facts != nil {
			senders.Note(&r.Header, r.Facts.DeliveredBy)
		}
	}
	for i, r := range records {
		var startedAt checkpoint.Time
		if r.Facts != nil {
			startedAt = r.Facts.StartedAt
		}
		runs[i] = senders.RunOf(&r.Header, startedAt)
	}
	return runs
}
