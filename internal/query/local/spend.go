package local

import (
	"context"
	"slices"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/analysis/spend"
	"egg-checkpoint/internal/cache"
	"egg-checkpoint/internal/query"
)

// step is a readable checkpoint of a run.
type step struct {
	spend.Step
	totals   spend.Totals
	selected bool
	// afterGap says that an earlier checkpoint of its session is unreadable, so its growth may hold that one's too.
	afterGap bool
}

// runs has the steps that a question selects, newest first, and then the rest of their sessions.
type runs struct {
	steps   []step
	details *cache.Details
}

func (r runs) settle() {
	steps := make([]*spend.Step, len(r.steps))
	for i := range r.steps {
		steps[i] = &r.steps[i].Step
	}
	spend.Settle(steps)
}

func (r runs) charges(of *spend.Step, within spend.Period, visit func(*spend.Charge)) error {
	return r.details.Charges(of.Number, within, visit)
}

// Spend implements query.Answerer.
func (a Answerer) Spend(ctx context.Context, request query.SpendRequest) (*query.Spending, error) {
	filter := &request.Filter
	selected, allMatch, err := a.spendCandidates(*filter)
	if err != nil {
		return nil, err
	}
	more := allMatch && request.Limit > 0 && len(selected) > request.Limit
	if more {
		selected = selected[:request.Limit]
	}
	var skipped skips
	read, err := a.runsOf(ctx, selected, filter, &skipped)
	if err != nil {
		return nil, err
	}
	read.settle()
	counter := spend.NewCounter(request.Dimensions(), request.Zone, filter, read.charges)
	counter.SumSnapshots = request.SumSnapshots
	overlapping, cut, err := read.count(counter, &request)
	if err != nil {
		return nil, err
	}
	spending := &query.Spending{Spend: counter.Spend(), Meta: a.meta(&skipped)}
	spending.More = more || cut
	spending.WarnOfDoubts(overlapping)
	return spending, skipped.nothingKnown()
}

// count adds the selected steps to the counter, up to the request's limit.
func (r runs) count(counter *spend.Counter, request *query.SpendRequest) (overlapping int, cut bool, err error) {
	filter := &request.Filter
	for i := 0; i < len(r.steps) && !cut && err == nil; i++ {
		s := &r.steps[i]
		if !s.selected || filter.Status != "" && s.RunStatus != filter.Status || !filter.MatchesPerson(checkpoint.Label(s.Person)) {
			continue
		}
		if request.Limit > 0 && counter.Matched() == request.Limit {
			cut, err = counter.Matches(&s.Step)
			continue
		}
		var counted bool
		counted, err = counter.Add(&s.Step)
		if counted && !request.SumSnapshots && (s.Overlaps || s.afterGap) {
			overlapping++
		}
	}
	return overlapping, cut, err
}

// spendCandidates returns the rows that may have spend within the filter. allMatch says that their summaries leave no doubt.
func (a Answerer) spendCandidates(filter checkpoint.Filter) (numbers []int, allMatch bool, err error) {
	ending := checkpoint.Filter{Status: filter.Status}
	filter.Status = ""
	numbers, err = a.candidates(&filter)
	if err != nil {
		return nil, false, err
	}
	others, err := a.mayHaveResponsesIn(filter)
	if err != nil {
		return nil, false, err
	}
	if len(others) > 0 {
		numbers = slices.Compact(slices.Sorted(slices.Values(append(others, numbers...))))
	}
	if ending.Status == "" {
		return numbers, len(others) == 0 && !needsDetails(&filter), nil
	}
	// The run that a status belongs to is not known yet, so it is narrowed down to the sessions that have it.
	endings, err := a.candidates(&ending)
	if err != nil {
		return nil, false, err
	}
	inSessions, err := a.sessionsOf(endings)
	return intersect(numbers, inSessions), false, err
}

// mayHaveResponsesIn returns the rows that may have responses on the filter's branch and before its end, whatever their own
// branch and time. Only captured sessions have responses. Their summaries name a program, or, if an older server wrote them,
// mostly no agent type.
func (a Answerer) mayHaveResponsesIn(filter checkpoint.Filter) ([]int, error) {
	if filter.Branch == "" && filter.Until == 0 {
		return nil, nil
	}
	terms := []cache.Term{cache.AgentTerm(checkpoint.UnknownAgent)}
	for _, program := range checkpoint.Programs() {
		terms = append(terms, cache.ProgramTerm(program))
	}
	captured, err := a.View.Find(terms...)
	if err != nil || len(captured) == 0 {
		return nil, err
	}
	filter.Branch, filter.Until = "", 0
	numbers, err := a.candidates(&filter)
	if err != nil || len(captured) == a.View.Len() {
		return numbers, err
	}
	inSessions, err := a.sessionsOf(captured)
	return intersect(numbers, inSessions), err
}

// sessionsOf returns all the rows of the sessions of some rows.
func (a Answerer) sessionsOf(numbers []int) ([]int, error) {
	rows, err := a.View.Rows(numbers)
	if err != nil {
		return nil, err
	}
	return a.sessionRows(rows, func(int) bool { return true })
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

// runsOf reads the selected rows and the rest of their sessions: earlier checkpoints hold the totals to subtract,
// and later ones have the final responses and say how the run ended.
func (a Answerer) runsOf(ctx context.Context, selected []int, filter *checkpoint.Filter, skipped *skips) (runs, error) {
	chosen, err := a.View.Rows(selected)
	if err != nil {
		return runs{}, err
	}
	// Summaries nearly always tell which have usage, so one download is enough.
	rows, err := a.withSessions(chosen, selected, func(i int) bool { return chosen[i].TotalTokens > 0 })
	if err != nil {
		return runs{}, err
	}
	read, err := a.readSteps(ctx, rows, len(chosen), *filter, skipped)
	surprise := func(s step) bool { return s.selected && len(s.Usage) > 0 && rows[s.Number].TotalTokens <= 0 }
	if err != nil || !slices.ContainsFunc(read.steps, surprise) {
		return read, err
	}
	withUsage := make([]bool, len(rows))
	for i := range read.steps {
		withUsage[read.steps[i].Number] = len(read.steps[i].Usage) > 0
	}
	rows, err = a.withSessions(chosen, selected, func(i int) bool { return withUsage[i] })
	if err != nil {
		return runs{}, err
	}
	return a.readSteps(ctx, rows, len(chosen), *filter, skipped)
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

func (a Answerer) readSteps(ctx context.Context, rows []cache.Row, chosen int, filter checkpoint.Filter, skipped *skips) (runs, error) {
	details, err := a.View.Load(ctx, rows)
	if err != nil {
		return runs{}, err
	}
	// A checkpoint without a person takes that of its run, which is known only when that is settled.
	filter.Person = ""
	checkDetails, anyChosenRead := needsDetails(&filter), false
	gaps := map[string]checkpoint.Time{}
	for i := chosen; i < len(rows); i++ {
		if details.Problem(i) != nil {
			gaps[rows[i].SessionID] = rows[i].CreatedAt
		}
	}
	steps := make([]step, 0, len(rows))
	for i := range rows {
		row := &rows[i]
		if !skipped.readable(row.ID, details.Problem(i)) {
			continue
		}
		facts, err := details.SpendFacts(i)
		selected := i < chosen
		anyChosenRead = anyChosenRead || selected
		if err == nil && selected && checkDetails {
			selected, err = fitsDetails(&filter, row, details, i)
		}
		if err != nil {
			return runs{}, err
		}
		gap, hasGap := gaps[row.SessionID]
		steps = append(steps, step{totals: facts.Totals, selected: selected, afterGap: hasGap && gap <= row.CreatedAt})
		s := &steps[len(steps)-1]
		s.Step = spend.Step{
			Header: &row.Header, Totals: &s.totals, Written: row.Written, Number: i,
			Role: facts.Role, Person: facts.Person, Program: facts.Program,
		}
	}
	skipped.anyRead = anyChosenRead
	return runs{steps, details}, nil
}
