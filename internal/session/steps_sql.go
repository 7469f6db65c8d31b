package session

import (
	"slices"
	"strings"

	"egg-checkpoint/internal/text"
)

// Copilot CLI keeps its to-do list in a table, todos, which its model changes with SQL.

const sqlString = `'(?:[^']|'')*'`

var (
	sqlStatement = text.LazyRegexp(`(?:` + sqlString + `|[^;'])+`)
	sqlInsert    = text.LazyRegexp(`(?is)^\s*insert\s+(?:or\s+\w+\s+)?into\s+todos\s*\(([^)]*)\)\s*values(.*)`)
	sqlChange    = text.LazyRegexp(`(?is)^\s*(?:delete\s+from\s+todos\b|update\s+todos\s+set\b.*?\bstatus\s*=\s*'(\w+)')(.*)`)
	sqlRow       = text.LazyRegexp(`\(((?:` + sqlString + `|\([^()]*\)|[^()'])*)\)`)
	sqlValue     = text.LazyRegexp(`(?:` + sqlString + `|[^,'])+`)
	sqlLiteral   = text.LazyRegexp(sqlString)
	sqlWhere     = text.LazyRegexp(`(?is)\bwhere\b(.*)`)
	sqlByID      = text.LazyRegexp(`(?i)^\s*id\s*(?:=|in\b)`)
)

func (l *todoList) followSQL(query string) (isAbout bool) {
	for _, statement := range sqlStatement().FindAllString(query, -1) {
		if insert := sqlInsert().FindStringSubmatch(statement); insert != nil {
			l.insertRows(sqlValues(strings.ToLower(insert[1])), insert[2])
			isAbout = true
		} else if change := sqlChange().FindStringSubmatch(statement); change != nil {
			l.setStatus(change[1], change[2])
			isAbout = true
		}
	}
	return isAbout
}

func (l *todoList) insertRows(columns []string, rows string) {
	for _, row := range sqlRow().FindAllStringSubmatch(rows, -1) {
		values := sqlValues(row[1])
		valueOf := func(column string) string {
			if at := slices.Index(columns, column); at >= 0 && at < len(values) {
				return values[at]
			}
			return ""
		}
		if replaced := l.byID[valueOf("id")]; replaced != nil {
			replaced.Status = "deleted"
		}
		l.add(valueOf("id"), step{Title: valueOf("title"), Status: valueOf("status")})
	}
}

// setStatus changes the steps that the rest of a statement names by id. A status of "" deletes them.
// After any other condition it is not known which steps are left, so the list is forgotten.
func (l *todoList) setStatus(status, rest string) {
	condition := sqlWhere().FindStringSubmatch(rest)
	if condition == nil || !sqlByID().MatchString(condition[1]) {
		l.steps = nil
		return
	}
	if status == "" {
		status = "deleted"
	}
	for _, id := range sqlLiteral().FindAllString(condition[1], -1) {
		if known := l.byID[sqlText(id)]; known != nil {
			known.Status = status
		}
	}
}

func sqlValues(list string) (values []string) {
	for _, value := range sqlValue().FindAllString(list, -1) {
		values = append(values, sqlText(value))
	}
	return values
}

func sqlText(value string) string {
	value = strings.TrimSuffix(strings.TrimPrefix(strings.TrimSpace(value), "'"), "'")
	return strings.ReplaceAll(value, "''", "'")
}
