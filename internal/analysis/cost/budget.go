package cost

import (
	"errors"
	"math"
	"strconv"
	"strings"
)

// ParseBudget reads an amount of dollars.
func ParseBudget(text string) (Dollars, error) {
	amount, err := strconv.ParseFloat(strings.TrimPrefix(strings.TrimSpace(text), "$"), 64)
	if err != nil || amount < 0 || math.IsNaN(amount) || math.IsInf(amount, 0) {
		return 0, errors.New("use an amount of dollars, such as 20 or 7.50")
	}
	return Dollars(amount), nil
}

// These refuse to pass a total that may be too low.
var (
	ErrCannotJudge = errors.New("the total is incomplete, so it cannot pass the budget")
	ErrLowerBound  = errors.New("the total is a lower bound, so with strict set it cannot pass the budget")
)

// Judge sets Budget and OverBudget. A part of the spend is enough to be over, but not to be under.
// A lower bound is judged as it stands unless strict is set, since most real transcripts lack something.
func (r *Report) Judge(budget Dollars, strict bool) error {
	r.Budget = &budget
	over := r.Total.Rounded() > float64(budget)
	if (!over || r.MayBeTooHigh) && (r.Incomplete || r.Cut) {
		return ErrCannotJudge
	}
	if !over && strict && r.LowerBound {
		return ErrLowerBound
	}
	r.OverBudget = &over
	return nil
}

// IsOver reports whether Judge found the spend over the budget.
func (r *Report) IsOver() bool { return r.OverBudget != nil && *r.OverBudget }
