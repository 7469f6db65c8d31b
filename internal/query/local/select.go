package local

import (
	"slices"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/analysis/summary"
	"egg-checkpoint/internal/cache"
	"egg-checkpoint/internal/query"
)

// finerRole returns the role that the filter asks for, if summaries alone cannot tell it.
func finerRole(filter *checkpoint.Filter) string {
	if storedType, listed := checkpoint.StoredType(filter.Agent); listed && storedType != filter.Agent {
		return filter.Agent
	}
	return ""
}

// candidates returns the numbers of the rows whose summaries fit the filter, newest first.
func (a Answerer) candidates(filter *checkpoint.Filter) ([]int, error) {
	var sets [][]int
	if filter.Agent != "" {
		numbers, err := a.agentRows(filter)
		if err != nil {
			return nil, err
		}
		sets = append(sets, numbers)
	}
	loose, err := a.looselyNamed(filter)
	if err != nil {
		return nil, err
	}
	sets = append(sets, loose...)
	for _, term := range cache.FilterTerms(filter) {
		numbers, err := a.View.Find(term)
		if err != nil {
			return nil, err
		}
		sets = append(sets, numbers)
	}
	start, end, err := a.View.Between(filter.Since, filter.Until)
	if err != nil {
		return nil, err
	}
	if len(sets) == 0 {
		numbers := make([]int, end-start)
		for i := range numbers {
			numbers[i] = start + i
		}
		return numbers, nil
	}
	first, _ := slices.BinarySearch(sets[0], start)
	last, _ := slices.BinarySearch(sets[0], end)
	numbers := sets[0][first:last]
	for _, set := range sets[1:] {
		numbers = intersect(numbers, set)
	}
	return numbers, nil
}

// intersect walks two sorted lists side by side, and reuses the first.
func intersect(numbers, others []int) []int {
	common := numbers[:0]
	for _, number := range numbers {
		for len(others) > 0 && others[0] < number {
			others = others[1:]
		}
		if len(others) > 0 && others[0] == number {
			common = append(common, number)
		}
	}
	return common
}

func contains(sorted []int, number int) bool {
	_, found := slices.BinarySearch(sorted, number)
	return found
}

// agentRows takes a type that is not in our list only if the store has it: otherwise it is a typing mistake.
func (a Answerer) agentRows(filter *checkpoint.Filter) ([]int, error) {
	terms := []cache.Term{cache.AgentTerm(filter.Agent)}
	if role := finerRole(filter); role != "" {
		storedType, _ := checkpoint.StoredType(role)
		terms = append(terms, cache.AgentTerm(storedType))
	}
	numbers, err := a.View.Find(terms...)
	if err == nil && len(numbers) == 0 {
		err = query.CheckListedAgent(filter.Agent)
	}
	return numbers, err
}

// needsDetails reports whether the filter asks for something that summaries do not hold.
func needsDetails(filter *checkpoint.Filter) bool {
	return filter.File != "" || finerRole(filter) != "" || filter.Person != "" || filter.Program != ""
}

// fitsDetails applies the rest of the filter to a readable row.
func fitsDetails(filter *checkpoint.Filter, row *cache.Row, details *cache.Details, i int) (bool, error) {
	if role := finerRole(filter); role != "" && checkpoint.Keyword(row.AgentType) != role {
		if facts, err := details.Facts(i); err != nil || checkpoint.Keyword(facts.Role) != role {
			return false, err
		}
	}
	if row.Program == "" && filter.Person+filter.Program != "" {
		facts, err := details.Facts(i)
		if err != nil || !filter.MatchesPerson(checkpoint.Label(facts.Person)) || filter.Program != "" && filter.Program != facts.Program {
			return false, err
		}
	}
	if filter.File == "" {
		return true, nil
	}
	files, err := details.Files(i)
	placed := row.Program != ""
	return slices.ContainsFunc(files, func(file summary.File) bool { return file.Matches(filter, row.Repo, placed) }), err
}
