package local

import (
	"context"
	"slices"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/analysis/cost"
	"egg-checkpoint/internal/base/human"
	"egg-checkpoint/internal/cache"
	"egg-checkpoint/internal/query"
)

// Spend implements query.Answerer.
func (a Answerer) Spend(ctx context.Context, request query.SpendRequest) (*query.Spending, error) {
	selected, err := a.spendCandidates(request.Filter)
	if err != nil {
		return nil, err
	}
	spending := &query.Spending{Spend: cost.Spend{By: request.Dimensions()}}
	if request.Limit > 0 && len(selected) > request.Limit && request.Filter.Status == "" && !needsDetails(&request.Filter) {
		selected, spending.More = selected[:request.Limit], true
	}
	var skipped skips
	steps, err := a.steps(ctx, selected, &request.Filter, &skipped)
	if err != nil {
		return nil, err
	}
	settle(steps)
	groups, byStatus := newGrouper(spending.By, request.Zone), newGrouper([]string{"status"}, nil)
	overlapping, undercounted := 0, 0
	for _, s := range steps {
		if !s.selected || request.Filter.Status != "" && s.runStatus != request.Filter.Status {
			continue
		}
		if request.Limit > 0 && spending.Matched == request.Limit {
			spending.More = true
			break
		}
		if spending.Matched++; len(s.spend) == 0 {
			continue
		}
		if request.SumSnapshots {
			s.spend = s.facts.Usage
		} else if s.overlaps || s.afterGap {
			overlapping++
		}
		if s.undercounted {
			undercounted++
		}
		spending.Checkpoints++
		groups.add(s)
		byStatus.add(s)
	}
	spending.Groups, spending.ByStatus, spending.Meta = groups.sorted(), byStatus.sorted(), a.meta(&skipped)
	if overlapping > 0 {
		spending.Warn(query.Approximate, "the total is approximate, and may be too high: in %s, a run overlaps the one before it or follows an unreadable checkpoint",
			human.Plural(overlapping, "checkpoint"))
	}
	if undercounted > 0 {
		spending.Warn(query.Approximate, "the total is approximate, and may be too low: for %s, a line of the transcript could not be read", human.Plural(undercounted, "checkpoint"))
	}
	return spending, skipped.nothingKnown()
}

// spendCandidates narrows a status down to the sessions that have it, since the run that it belongs to is not known yet.
func (a Answerer) spendCandidates(filter checkpoint.Filter) ([]int, error) {
	ending := checkpoint.Filter{Status: filter.Status}
	filter.Status = ""
	numbers, err := a.candidates(&filter)
	if err != nil || ending.Status == "" {
		return numbers, err
	}
	endings, err := a.candidates(&ending)
	if err != nil {
		return nil, err
	}
	rows, err := a.View.Rows(endings)
	if err != nil {
		return nil, err
	}
	inSessions, err := a.sessionRows(rows, func(int) bool { return true })
	return intersect(numbers, inSessions), err
}

func (a Answerer) sessionRows(rows []cache.Row, wanted func(i int) bool) ([]int, error) {
	var terms []cache.Term
	seen := map[string]bool{}
	for i := range rows {
		if session := rows[i].SessionID; !seen[session] && wanted(i) {
			seen[session] = true
			terms = append(terms, cache.SessionTerm(session))
		}
	}
	return a.View.Find(terms...)
}

// steps reads the selected rows, which come first, and the rest of their sessions: earlier
// checkpoints hold the totals to subtract, and later ones say how the run ended.
func (a Answerer) steps(ctx context.Context, selected []int, filter *checkpoint.Filter, skipped *skips) ([]*step, error) {
	chosen, err := a.View.Rows(selected)
	if err != nil {
		return nil, err
	}
	// Summaries nearly always tell which have usage, so one download is enough.
	rows, err := a.withSessions(chosen, selected, func(i int) bool { return chosen[i].TotalTokens > 0 })
	if err != nil {
		return nil, err
	}
	steps, err := a.readSteps(ctx, rows, len(chosen), filter, skipped)
	if err != nil {
		return nil, err
	}
	surprise := func(s *step) bool { return s.selected && len(s.facts.Usage) > 0 && s.row.TotalTokens <= 0 }
	if !slices.ContainsFunc(steps, surprise) {
		return steps, nil
	}
	withUsage := map[string]bool{}
	for _, s := range steps {
		withUsage[s.row.ID] = len(s.facts.Usage) > 0
	}
	if rows, err = a.withSessions(chosen, selected, func(i int) bool { return withUsage[chosen[i].ID] }); err != nil {
		return nil, err
	}
	return a.readSteps(ctx, rows, len(chosen), filter, skipped)
}

func (a Answerer) withSessions(chosen []cache.Row, selected []int, wanted func(i int) bool) ([]cache.Row, error) {
	if len(selected) == a.View.Len() {
		return chosen, nil
	}
	related, err := a.sessionRows(chosen, wanted)
	if err != nil {
		return nil, err
	}
	others, err := a.View.Rows(slices.DeleteFunc(related, func(number int) bool { return contains(selected, number) }))
	return slices.Concat(chosen, others), err
}

func (a Answerer) readSteps(ctx context.Context, rows []cache.Row, chosen int, filter *checkpoint.Filter, skipped *skips) ([]*step, error) {
	details, err := a.View.Load(ctx, rows)
	if err != nil {
		return nil, err
	}
	all, steps := make([]step, len(rows)), make([]*step, 0, len(rows))
	checkDetails, anyChosenRead := needsDetails(filter), false
	gaps := map[string]checkpoint.Time{}
	for i := chosen; i < len(rows); i++ {
		if details.Problem(i) != nil {
			gaps[rows[i].SessionID] = rows[i].CreatedAt
		}
	}
	for i := range rows {
		if !skipped.readable(rows[i].ID, details.Problem(i)) {
			continue
		}
		s := &all[i]
		s.row, s.selected = &rows[i], i < chosen
		gap, hasGap := gaps[s.row.SessionID]
		s.afterGap = hasGap && gap <= s.row.CreatedAt
		anyChosenRead = anyChosenRead || s.selected
		if s.facts, err = details.Facts(i); err == nil && s.selected && checkDetails {
			s.selected, err = fitsDetails(filter, s.row, details, i)
		}
		if err != nil {
			return nil, err
		}
		steps = append(steps, s)
	}
	skipped.anyRead = anyChosenRead
	return steps, nil
}
