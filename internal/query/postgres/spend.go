package postgres

import (
	"context"
	"math"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/analysis/spend"
	"egg-checkpoint/internal/base/fault"
	"egg-checkpoint/internal/base/human"
	"egg-checkpoint/internal/cache"
	"egg-checkpoint/internal/query"
	"egg-checkpoint/internal/store/database"
)

// Spend implements query.Answerer.
func (a Answerer) Spend(ctx context.Context, request query.SpendRequest) (*query.Spending, error) {
	return answer(ctx, a, func(l *lookup) (*query.Spending, error) {
		spending, err := l.fromSums(ctx, &request, a.Scope.Limited())
		if err != nil || spending != nil {
			return spending, err
		}
		return l.fromRuns(ctx, &request, a.MostRows)
	})
}

// fromSums answers for a whole store or repository, from what was added up in advance. It returns nil if that cannot tell.
func (l *lookup) fromSums(ctx context.Context, request *query.SpendRequest, limited bool) (*query.Spending, error) {
	repo, sums := request.Filter.Repo, spend.NewRegrouper(request.Dimensions(), request.Zone)
	if sums == nil || l.outdated || request.Filter != (checkpoint.Filter{Repo: repo}) || request.Limit > 0 || request.SumSnapshots {
		return nil, nil
	}
	err := l.EachCell(ctx, sums.Kinds(), repo, sums.NeedsSlots(), sums.Add)
	if err != nil || sums.Entangled && (limited || repo != "") {
		return nil, err
	}
	spending := &query.Spending{Spend: sums.Spend()}
	spending.WarnOfDoubts(sums.Overlapping)
	return spending, nil
}

// fromRuns settles the runs of the checkpoints that may match, a page at a time.
func (l *lookup) fromRuns(ctx context.Context, request *query.SpendRequest, mostGroups int) (*query.Spending, error) {
	// These go by the run or by the response, so the counter applies them.
	labels := request.Filter
	labels.Status, labels.Person, labels.Branch, labels.Until = "", "", "", 0
	selection, err := l.selection(ctx, &labels)
	if err == nil {
		selection, err = l.MayHaveSpent(ctx, selection, &request.Filter)
	}
	if err != nil {
		return nil, err
	}
	t := &tally{request: request}
	t.counter = spend.NewCounter(request.Dimensions(), request.Zone, &request.Filter, t.ledger)
	t.counter.SumSnapshots = request.SumSnapshots
	first, bundle := math.MaxInt32, cache.FactsBundle
	if request.Limit > 0 {
		first = min(request.Limit, first-1) + 1
	}
	if labels.File != "" {
		bundle = cache.DetailsBundle
	}
	err = l.Pages(ctx, selection, first, bundle, func(rows []database.Row) (bool, error) {
		rows, err := l.touching(ctx, rows, labels.File)
		if err == nil {
			err = t.add(ctx, l, rows)
		}
		if err == nil && mostGroups > 0 && t.counter.Groups() > mostGroups {
			err = fault.Usagef("there are more than %s groups, which is too many for one answer: use a filter", human.Count(mostGroups))
		}
		return !t.cut, err
	})
	spending := &query.Spending{Spend: t.counter.Spend()}
	spending.More = t.cut
	spending.WarnOfDoubts(t.overlapping)
	return spending, err
}

// tally is a count that goes on from page to page.
type tally struct {
	request     *query.SpendRequest
	counter     *spend.Counter
	steps       *database.Steps
	overlapping int
	// cut says that the limit left a matching checkpoint out.
	cut bool
}

func (t *tally) ledger(of *spend.Step, within spend.Period, visit func(*spend.Charge)) error {
	return t.steps.Ledger(of, within, visit)
}

func (t *tally) add(ctx context.Context, l *lookup, rows []database.Row) (err error) {
	t.steps, err = l.RunsOf(ctx, rows)
	if err != nil {
		return err
	}
	selected := make(map[string]bool, len(rows))
	for i := range rows {
		selected[rows[i].ID] = true
	}
	filter, err := &t.request.Filter, t.steps.Unreadable
	for i := 0; i < len(t.steps.All) && !t.cut && err == nil; i++ {
		s := t.steps.All[i]
		if !selected[s.ID] || filter.Status != "" && s.RunStatus != filter.Status || !filter.MatchesPerson(checkpoint.Label(s.Person)) {
			continue
		}
		if t.request.Limit > 0 && t.counter.Matched() == t.request.Limit {
			t.cut, err = t.counter.Matches(s)
			continue
		}
		var counted bool
		counted, err = t.counter.Add(s)
		if counted && !t.request.SumSnapshots && s.Overlaps {
			t.overlapping++
		}
	}
	return err
}
