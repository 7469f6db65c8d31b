package query

import (
	"slices"
	"strings"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/base/fault"
	"egg-checkpoint/internal/cache"
)

func checkListedAgent(agent string) error {
	if _, listed := checkpoint.StoredType(agent); agent != "" && !listed {
		return fault.Usagef("invalid agent_type %.80q: use one of: %s", agent, strings.Join(checkpoint.Agents(), ", "))
	}
	return nil
}

// finerRole returns the role that the filter asks for, if summaries alone cannot tell it.
func finerRole(filter *checkpoint.Filter) string {
	if storedType, listed := checkpoint.StoredType(filter.Agent); listed && storedType != filter.Agent {
		return filter.Agent
	}
	return ""
}

// candidates returns the numbers of the rows whose summaries fit the filter, newest first.
func (e Engine) candidates(filter *checkpoint.Filter) ([]int, error) {
	var sets [][]int
	if filter.Agent != "" {
		numbers, err := e.agentRows(filter)
		if err != nil {
			return nil, err
		}
		sets = append(sets, numbers)
	}
	if len(e.Repos) > 0 {
		numbers, err := e.visibleRows()
		if err != nil {
			return nil, err
		}
		sets = append(sets, numbers)
	}
	for _, term := range cache.FilterTerms(filter) {
		numbers, err := e.View.Find(term)
		if err != nil {
			return nil, err
		}
		sets = append(sets, numbers)
	}
	start, end, err := e.View.Between(filter.Since, filter.Until)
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

func (e Engine) visibleRows() ([]int, error) {
	var terms []cache.Term
	for _, repo := range e.Repos {
		terms = append(terms, cache.RepoTerm(repo))
	}
	return e.View.Find(terms...)
}

// Sees reports whether a repository's checkpoints are visible.
func (e Engine) Sees(repo checkpoint.Label) bool {
	return len(e.Repos) == 0 || slices.ContainsFunc(e.Repos, func(visible string) bool { return strings.EqualFold(visible, string(repo)) })
}

func contains(sorted []int, number int) bool {
	_, found := slices.BinarySearch(sorted, number)
	return found
}

// agentRows takes a type that is not in our list only if the store has it: otherwise it is a typing mistake.
func (e Engine) agentRows(filter *checkpoint.Filter) ([]int, error) {
	terms := []cache.Term{cache.AgentTerm(filter.Agent)}
	if role := finerRole(filter); role != "" {
		storedType, _ := checkpoint.StoredType(role)
		terms = append(terms, cache.AgentTerm(storedType))
	}
	numbers, err := e.View.Find(terms...)
	if err == nil && len(numbers) == 0 {
		err = checkListedAgent(filter.Agent)
	}
	return numbers, err
}

// needsDetails reports whether the filter asks for something that summaries do not hold.
func needsDetails(filter *checkpoint.Filter) bool {
	return filter.File != "" || finerRole(filter) != ""
}

// fitsDetails applies the rest of the filter to a readable row.
func fitsDetails(filter *checkpoint.Filter, row *cache.Row, details *cache.Details, i int) (bool, error) {
	if role := finerRole(filter); role != "" && checkpoint.Keyword(row.AgentType) != role {
		if facts, err := details.Facts(i); err != nil || checkpoint.Keyword(facts.Role) != role {
			return false, err
		}
	}
	if filter.File == "" {
		return true, nil
	}
	files, err := details.Files(i)
	return slices.ContainsFunc(files, func(file cache.File) bool { return filter.MatchesFile(file.Path, file.Relative, row.Repo) }), err
}
