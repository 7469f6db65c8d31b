package cost

import (
	"errors"
	"testing"
)

func TestABudgetCannotPassByNotLooking(t *testing.T) {
	for name, c := range map[string]struct {
		report       Report
		strict, over bool
		refusal      error
	}{
		"at the budget":              {report: Report{Total: 10}, strict: true},
		"over":                       {report: Report{Total: 10.01}, over: true},
		"incomplete":                 {report: Report{Total: 1, Incomplete: true}, refusal: ErrCannotJudge},
		"cut":                        {report: Report{Total: 1, Cut: true}, refusal: ErrCannotJudge},
		"incomplete and over":        {report: Report{Total: 11, Incomplete: true, LowerBound: true}, over: true},
		"in doubt both ways":         {report: Report{Total: 11, Incomplete: true, MayBeTooHigh: true}, refusal: ErrCannotJudge},
		"a lower bound":              {report: Report{Total: 1, LowerBound: true}},
		"a lower bound, strictly":    {report: Report{Total: 1, LowerBound: true}, strict: true, refusal: ErrLowerBound},
		"a lower bound that is over": {report: Report{Total: 11, LowerBound: true}, strict: true, over: true},
		"over by the agent's figure": {report: Report{Total: 6, Uncounted: 4.01}, refusal: ErrAgentIsOver},
		"within it by both figures":  {report: Report{Total: 6, Uncounted: 4, LowerBound: true}},
		"a damaged line":             {report: Report{Total: 1, Unread: true}, refusal: ErrUnread},
		"a damaged line, and over":   {report: Report{Total: 11, Unread: true}, over: true},
		"no usage":                   {report: Report{NoUsage: true}, refusal: ErrNoUsage},
	} {
		err := c.report.Judge(10, c.strict)
		if !errors.Is(err, c.refusal) || c.report.IsOver() != c.over || (c.report.OverBudget == nil) != (err != nil) {
			t.Errorf("%s: got %v, and over is %v", name, err, c.report.IsOver())
		}
	}
}
