package view

import (
	"cmp"
	"strings"
	"time"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/summary"
)

// heading says in words what a filter selects, such as "Work on branch main by Sam since 2 March 2026".
func heading(filter *checkpoint.Filter, rows []summary.Row, zone *time.Location) string {
	if *filter == (checkpoint.Filter{Pipeline: filter.Pipeline}) && filter.Pipeline != "" {
		return filter.Pipeline
	}
	words := []string{"Agents' work"}
	for _, part := range [][2]string{
		{"in", cmp.Or(filter.Repo, onlyRepo(rows))}, {"in pipeline", filter.Pipeline}, {"on issue", filter.Issue.String()},
		{"on pull request", filter.PR.String()}, {"on branch", filter.Branch}, {"on", filter.File}, {"in session", filter.Session},
		{"in phase", filter.Phase}, {"as", filter.Agent}, {"by", filter.Person}, {"with", filter.Program},
		{"that", filter.Status}, {"recorded at", strings.ReplaceAll(filter.Trigger, "_", " ")},
		{"since", spellBound(filter.Since, zone, "00:00")}, {"until", spellBound(filter.Until, zone, "23:59")},
	} {
		if part[1] != "" {
			words = append(words, part[0], part[1])
		}
	}
	return strings.Join(words, " ")
}

// spellBound leaves out the time of day if it is that of a whole day's bound.
func spellBound(at checkpoint.Time, zone *time.Location, wholeDay string) string {
	if at == 0 {
		return ""
	}
	return strings.TrimSuffix(at.In(zone).Format("2 January 2006, 15:04"), ", "+wholeDay)
}

// onlyRepo returns the repository of the rows that name one, or "" if they name several.
func onlyRepo(rows []summary.Row) (only string) {
	for _, row := range rows {
		if row.Repo != "" && only != "" && string(row.Repo) != only {
			return ""
		}
		only = cmp.Or(only, string(row.Repo))
	}
	return only
}
