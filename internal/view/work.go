package view

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/summary"
	"egg-checkpoint/output"
)

// GroupedRow is a row with the name of the work that it belongs to, such as "#58" or a branch.
type GroupedRow struct {
	summary.Row
	Group string `json:"group"`
}

// ByWork groups checkpoints by pull request, or else by pipeline, issue or branch. Scripts get them in the order given.
func ByWork(rows []summary.Row, zone *time.Location) output.Document[[]GroupedRow] {
	groupOf := workNamer(rows)
	grouped := make([]GroupedRow, len(rows))
	for i := range rows {
		grouped[i] = GroupedRow{rows[i], groupOf(&rows[i])}
	}
	plain := rowsDocument(rows, "", func(page *output.Page, rows []summary.Row) {
		groupedTable(page, groupBy(rows, groupOf), zone, rowCells.ofWork, func(group []summary.Row) {
			workHeading(page, groupOf(&group[0]), group)
		}, func([]summary.Row) {})
	})
	return output.Document[[]GroupedRow]{Value: grouped, Text: plain.Text, Records: func() [][]string {
		records := plain.Records()
		records[0] = append(records[0], "group")
		for i := range grouped {
			records[i+1] = append(records[i+1], grouped[i].Group)
		}
		return records
	}}
}

// workNamer returns a function that names a row's group.
// The name starts with the repository if the rows have several, since each has a #1 and a main.
func workNamer(rows []summary.Row) func(*summary.Row) string {
	repoOf := func(r *summary.Row) string { return strings.ToLower(string(r.Repo)) }
	repos, pullOfPipeline := map[string]bool{"": true}, map[[2]string]checkpoint.Number{}
	for i := range rows {
		row := &rows[i]
		repos[repoOf(row)] = true
		// A pipeline's early phases come before its pull request, and belong to it all the same.
		if pipeline := [2]string{repoOf(row), string(row.Pipeline)}; row.Pipeline != "" {
			pullOfPipeline[pipeline] = cmp.Or(pullOfPipeline[pipeline], row.PR)
		}
	}
	return func(row *summary.Row) string {
		number := cmp.Or(row.PR, pullOfPipeline[[2]string{repoOf(row), string(row.Pipeline)}])
		name := cmp.Or(labelled("#", number.String()), string(row.Pipeline), labelled("issue ", row.Issue.String()),
			string(row.Branch), "(no branch)")
		if len(repos) > 2 && row.Repo != "" {
			return repoOf(row) + " " + name
		}
		return name
	}
}

// workHeading adds the pull request's title, or else the pipeline or branch of the group's newest row, unless that is its name.
func workHeading(page *output.Page, name string, group []summary.Row) {
	about := work(&group[0].Header)
	if at := slices.IndexFunc(group, func(r summary.Row) bool { return r.PRTitle != "" }); at >= 0 {
		about = group[at].PRTitle
	} else if strings.HasSuffix(name, strings.TrimPrefix(about, "#")) {
		about = ""
	}
	heading := output.Safe(name + labelled("  ", about))
	if page.Width > 0 {
		heading = output.Truncate(heading, page.Width)
	}
	page.Line(output.In(output.Bold, heading))
}

// ofWork says who did what, since a heading says what for.
func (c rowCells) ofWork() []rowColumn {
	return []rowColumn{c.id(), c.created(), c.who(), c.program(), c.phase(), c.title(), c.outcome(), c.cost()}
}
