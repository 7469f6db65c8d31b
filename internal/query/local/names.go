package local

import (
	"strings"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/cache"
	"egg-checkpoint/internal/query"
)

// looselyNamed returns a set of rows for each filter that takes more than one spelling.
func (a Answerer) looselyNamed(filter *checkpoint.Filter) (sets [][]int, err error) {
	if filter.Session != "" {
		numbers, err := a.sessionNamed(filter.Session)
		if err != nil {
			return nil, err
		}
		sets = append(sets, numbers)
	}
	var terms []cache.Term
	if filter.Person != "" {
		terms = append(terms, cache.PersonTerm(filter.Person))
	}
	if filter.Program != "" {
		terms = append(terms, cache.ProgramTerm(filter.Program))
	}
	for _, term := range terms {
		// A summary without a program was written by egg or by an older server. Only its checkpoint can tell.
		numbers, err := a.View.Find(term, cache.ProgramTerm(""))
		if err != nil {
			return nil, err
		}
		sets = append(sets, numbers)
	}
	return sets, nil
}

// sessionNamed returns the rows of the session with an id, or else of the only one whose long id starts that way.
func (a Answerer) sessionNamed(name string) ([]int, error) {
	exact, err := a.View.Find(cache.SessionTerm(name))
	if err != nil || len(exact) > 0 || len(name) < cache.PrefixDigits {
		return exact, err
	}
	similar, err := a.View.Find(cache.SessionPrefixTerm(name))
	if err != nil {
		return nil, err
	}
	rows, err := a.View.Rows(similar)
	if err != nil {
		return nil, err
	}
	var numbers []int
	var sessions []string
	for i := range rows {
		if id := rows[i].SessionID; strings.HasPrefix(id, name) {
			numbers, sessions = append(numbers, similar[i]), append(sessions, id)
		}
	}
	return numbers, query.CheckOneSession(name, sessions)
}
