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

// ErrCannotJudge refuses to pass a total that may be too low.
var ErrCannotJudge = errors.New("the total is incomplete, so it cannot pass the budget")

// Judge sets Budget and OverBudget. A part of the spend is enough to be over, but not to be under.
func (r *Report) Judge(budget Dollars) error {
	r.Budget = &budget
	over := r.Total.Rounded() > float64(budget)
	if (!over || r.Approximate) && (r.Incomplete || r.Cut) {
		return ErrCannotJudge
	}
	r.OverBudget = &over
	return nil
}

// IsOver reports whether Judge found the spend over the budget.
func (r *Report) IsOver() bool { return r.OverBudget != nil && *r.OverBudget }
