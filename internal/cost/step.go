package cost

import (
	"math"
	"slices"

	"egg-checkpoint/checkpoint"
)

// This file works out what each checkpoint of a run spent, and adds that up in groups. Every answerer counts by its rules.
//
// Token counts are running totals, and so is the list of responses that `capture` stores. Settle gives each checkpoint
// its part of them. A Counter then adds up the parts.

// Totals is what a checkpoint says of its run so far, apart from the responses themselves.
type Totals struct {
	StartedAt, EndedAt checkpoint.Time
	// Usage is empty for a stub.
	Usage []checkpoint.ModelTokens
	// WithCopies is set for a fork: it is Usage and what was copied from another session.
	WithCopies []checkpoint.ModelTokens
	// Detailed says that the checkpoint has its responses.
	Detailed bool
	// Times are those of the responses, oldest first. They are kept only where the agent may delete some.
	Times []checkpoint.Time
	// Undercounted says that some of the run's tokens could not be read when it was captured.
	Undercounted bool
	// Unrecorded names what the agent did not write down.
	Unrecorded []string
	// Reported is zero unless the agent keeps a cost of its own.
	Reported checkpoint.ReportedCost
	// DeliveredBy is set for a checkpoint that a limited token delivered.
	DeliveredBy string
}

// TotalsOf returns a checkpoint's totals.
func TotalsOf(c *checkpoint.Checkpoint) Totals {
	totals := Totals{StartedAt: c.Session.StartedAt, EndedAt: c.Session.EndedAt, Usage: c.TokensByModel(), DeliveredBy: c.DeliveredBy}
	if c.Usage == nil {
		return totals
	}
	totals.WithCopies, totals.Detailed = c.Usage.WithCopies, len(c.Responses()) > 0
	totals.Undercounted, totals.Unrecorded = c.Usage.UnreadLines > 0, c.Usage.Unrecorded
	if slices.ContainsFunc(totals.Usage, func(part checkpoint.ModelTokens) bool { return part.Model == reviewModel }) {
		totals.Unrecorded = append(slices.Clip(totals.Unrecorded), reviewGap)
	}
	if c.Usage.Deletable {
		for _, response := range c.Responses() {
			totals.Times = append(totals.Times, response.At)
		}
	}
	if c.Usage.Reported != nil {
		totals.Reported = *c.Usage.Reported
	}
	return totals
}

// IsLowerBound reports whether the run is known to have used more than was counted.
func (t *Totals) IsLowerBound() bool { return t.Undercounted || len(t.Unrecorded) > 0 }

// Step is one checkpoint of a run.
type Step struct {
	*checkpoint.Header
	*Totals
	// Written is its place in the store, which breaks ties in time.
	Written int
	// Role, Person and Program are known from the whole checkpoint, even where its header lacks them.
	Role, Person, Program string
	// Number is the caller's own, to find the step's checkpoint by.
	Number int

	// Settle fills in the rest.

	// Source is the step, of the same run, whose responses within Part are what this one spent.
	// If it is nil, this one spent Growth, at its own time and on its own branch.
	Source *Step
	Part   Period
	Growth []checkpoint.ModelTokens
	// Last is the run's last step with usage. It says what is missing: a line that was half written at a commit may be whole by then.
	Last *Step
	// RunStatus is how the run ended.
	RunStatus string
	// Overlaps says that the run began before the previous one of its session ended, so it may repeat that one's tokens.
	Overlaps bool

	// isCounted says that a Counter has added the step's usage.
	isCounted bool
	// takesParts is the step that combine last gave parts of this one's responses.
	takesParts *Step
}

// Period is a span of time with both its ends.
type Period struct{ First, Last checkpoint.Time }

// Always is the period that holds every response.
var Always = Period{0, math.MaxInt64}

// PeriodOf returns the period of a filter.
func PeriodOf(filter *checkpoint.Filter) Period {
	if filter.Until == 0 {
		return Period{filter.Since, Always.Last}
	}
	return Period{filter.Since, filter.Until}
}

// Holds reports whether an instant is in the period.
func (p Period) Holds(at checkpoint.Time) bool { return p.First <= at && at <= p.Last }

// Within returns the part of p that is also in other, which may hold nothing.
func (p Period) Within(other Period) Period {
	return Period{max(p.First, other.First), min(p.Last, other.Last)}
}

// Charge is one response, or the sum of several on one branch, on the same terms and in one Grain.
type Charge struct {
	At     checkpoint.Time
	Branch string
	Use
}

// Grain is a length of time within which responses may be added up.
type Grain = checkpoint.Time

const (
	// Quarter is a quarter of an hour. Every time zone's days begin at a whole one, so a sum within one has a single day.
	Quarter Grain = 15 * 60 * 1e6
	// Day is a UTC day. Prices change only between those.
	Day = quartersPerDay * Quarter

	quartersPerDay = 96
)

// ChargesOf returns the responses that a checkpoint's run has paid for, oldest first.
func ChargesOf(c *checkpoint.Checkpoint) []Charge {
	responses := c.Responses()
	charges := make([]Charge, 0, len(responses))
	for i := range responses {
		if r := &responses[i]; !r.Copied {
			charges = append(charges, Charge{r.At, r.Branch, UseOf(r)})
		}
	}
	return charges
}

// UsesOf returns all that a checkpoint's run has used so far, by what its price depends on.
func UsesOf(c *checkpoint.Checkpoint) (uses []Use) {
	if len(c.Responses()) == 0 {
		return UsesOfTokens(c.TokensByModel(), c.CreatedAt)
	}
	for _, charge := range ChargesOf(c) {
		uses = AddUse(uses, &charge.Use)
	}
	return uses
}

// Sum adds up the tokens of several models.
func Sum(parts []checkpoint.ModelTokens) (total checkpoint.Tokens) {
	for _, part := range parts {
		total = total.Plus(part.Tokens)
	}
	return total
}
