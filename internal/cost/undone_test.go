package cost

import (
	"testing"

	"egg-checkpoint/checkpoint"
)

func TestATurnThatWasUndoneStaysPaidFor(t *testing.T) {
	// Each response has as many tokens as its time says.
	step := func(times ...checkpoint.Time) *Step {
		c := &checkpoint.Checkpoint{Usage: &checkpoint.Usage{Deletable: true}}
		c.SessionID, c.CreatedAt = "s", times[len(times)-1]
		for _, at := range times {
			response := checkpoint.Response{At: at}
			response.Model, response.Output = "m", int64(at)
			c.Usage.Responses = append(c.Usage.Responses, response)
		}
		c.Usage.AddUpResponses()
		return &Step{Header: &c.Header, Totals: new(TotalsOf(c))}
	}
	before, undone, after := step(10, 20), step(10, 30), step(10, 30, 40)
	Settle([]*Step{before, undone, after})
	if before.Source != before || undone.Source != after || undone.Part != (Period{21, 30}) {
		t.Errorf("got %+v and %+v", before, undone)
	}
}
