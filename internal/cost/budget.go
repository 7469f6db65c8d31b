package cost

import (
	"errors"
	"fmt"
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
	ErrAgentIsOver = errors.New("the agents' own figures put the spend over the budget, so it cannot pass")
	ErrUnread      = errors.New("the tokens in a damaged line of a transcript could not be read, so the total cannot pass the budget")
	ErrNoUsage     = errors.New("none of the matching checkpoints records its tokens, so they cannot pass the budget")
	ErrLowerBound  = errors.New("the total is a lower bound, so with strict set it cannot pass the budget")
)

// Judge sets Budget and OverBudget. A part of the spend is enough to be over, but not to be under.
func (r *Report) Judge(budget Dollars, strict bool) error {
	r.Budget = &budget
	over := r.Total.Rounded() > float64(budget)
	if err := r.doubt(over, strict); err != nil {
		return err
	}
	r.OverBudget = &over
	return nil
}

// doubt returns why the total's side of the budget may be the wrong one.
// What agents never write down is a doubt only if strict is set, since most real transcripts lack something.
func (r *Report) doubt(over, strict bool) error {
	switch {
	case (!over || r.MayBeTooHigh) && (r.Incomplete || r.Cut):
		return ErrCannotJudge
	case over:
		return nil
	case (r.Total + r.Uncounted).Rounded() > float64(*r.Budget):
		return fmt.Errorf("%w: they report $%.2f more than the $%.2f counted", ErrAgentIsOver, r.Uncounted, r.Total)
	case r.Unread:
		return ErrUnread
	case r.NoUsage:
		return ErrNoUsage
	case strict && r.LowerBound:
		return ErrLowerBound
	}
	return nil
}

// IsOver reports whether Judge found the spend over the budget.
func (r *Report) IsOver() bool { return r.OverBudget != nil && *r.OverBudget }
