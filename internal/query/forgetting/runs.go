package forgetting

import (
	"cmp"
	"slices"
	"strings"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/analysis/summary"
	"egg-checkpoint/internal/store/tenant"
)

// runKey tells a session's runs apart. The checkpoints that cannot be read are one run, with the start 0.
type runKey struct {
	startedAt checkpoint.Time
	owner     string
}

// matchingRuns gathers a session's rows into runs, and returns those that have a matched id. Markers are not counted.
func matchingRuns(session string, rows []summary.Row, matched map[string]bool) (matching []*Run) {
	rows = slices.DeleteFunc(rows, func(row summary.Row) bool { return row.SessionID != session })
	owners := ownersOf(rows)
	runs, counted := map[runKey]*Run{}, map[string]bool{}
	for i := range rows {
		row := &rows[i]
		key := runKey{owner: owners[repoOf(row)]}
		if row.Run != nil {
			key.startedAt = row.Run.StartedAt
		}
		if runs[key] == nil {
			runs[key] = &Run{Session: session, StartedAt: key.startedAt, within: scopeOf(key.owner, owners)}
		}
		run := runs[key]
		run.LastAt = max(run.LastAt, row.CreatedAt)
		if !row.IsMarker() && !counted[row.ID] {
			run.Title, run.Person = cmp.Or(run.Title, row.Title), cmp.Or(run.Person, row.Person)
			run.Checkpoints++
			counted[row.ID] = true
		}
		if matched[row.ID] && !slices.Contains(matching, run) {
			matching = append(matching, run)
		}
	}
	return matching
}

func repoOf(row *summary.Row) string { return strings.ToLower(string(row.Repo)) }

// ownersOf says whose a session is in each of its repositories: a limited token's, or "". A run may span repositories, but such
// a token chooses its session ids freely, and must not get another's run forgotten with its own, or spared.
func ownersOf(rows []summary.Row) map[string]string {
	owners := map[string]string{}
	for i := range rows {
		repo, sender := repoOf(&rows[i]), ""
		if rows[i].Run != nil {
			sender = rows[i].Run.DeliveredBy
		}
		owners[repo] = max(owners[repo], sender)
	}
	return owners
}

// scopeOf returns an owner's repositories, or the whole store if no limited token has the session.
func scopeOf(owner string, owners map[string]string) (scope tenant.Scope) {
	for repo, its := range owners {
		if its == owner {
			scope = append(scope, repo)
		}
	}
	if owner == "" && len(scope) == len(owners) {
		return nil
	}
	return scope
}
