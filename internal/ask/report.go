package ask

import (
	"context"
	"slices"

	"egg-checkpoint/internal/cost"
	"egg-checkpoint/internal/summary"
)

// Overview is the answer of Report. Its list carries the warnings of both lookups.
type Overview struct {
	*CheckpointList
	// Costs has the same spend in several groupings.
	Costs []*cost.Report
}

// Report gathers all that the HTML page shows. It is not among All, since only the command line writes files.
var Report = Declaration[*Selection, *Overview]{
	Description: Description{
		Name:    "report",
		Summary: "Write one HTML page with timeline, cost, failures and transcripts",
		Detail: "The page needs no network. It holds transcripts, so share it with care.\n" +
			"Tool output is cut as far as it takes to keep the page under 10 MB.\n" +
			"The cost is that of all that matches. The limit cuts only the runs shown.",
	},
	Defaults: func() *Selection { return &Selection{Limit: 500} },
	Answer:   answerReport,
}

func answerReport(ctx context.Context, env *Env, selection *Selection) (*Overview, error) {
	prices, err := env.Prices()
	if err != nil {
		return nil, err
	}
	found, err := list(ctx, env, ListLookup{Selection: *selection, Include: []string{WithDigest, WithTranscript}})
	if err != nil {
		return nil, err
	}
	priceRows(env, found)
	// The limit bounds the page's size, and not its total.
	request := SpendLookup{Selection: Selection{Filter: selection.Filter}, By: usefulGroupings(found.Rows), Zone: env.Now.Location()}
	spending, err := env.Store.Spend(ctx, request)
	if err != nil {
		return nil, err
	}
	overview := &Overview{CheckpointList: found}
	for _, dimension := range spending.By {
		narrower := Spending{Spend: spending.Only(dimension), Meta: spending.Meta}
		overview.Costs = append(overview.Costs, narrower.Price(&selection.Filter, prices))
		found.Absorb(narrower.Meta)
	}
	return overview, nil
}

// usefulGroupings is by phase and role where a pipeline ran, and by person, branch and day where people worked.
func usefulGroupings(rows []summary.Row) (by []string) {
	isPersonal := func(row summary.Row) bool { return summary.IsPersonal(&row.Header) }
	if slices.ContainsFunc(rows, func(row summary.Row) bool { return !isPersonal(row) }) {
		by = append(by, "phase", "role")
	}
	if slices.ContainsFunc(rows, func(row summary.Row) bool { return isPersonal(row) && row.Person != "" }) {
		by = append(by, "person")
	}
	if slices.ContainsFunc(rows, isPersonal) {
		by = append(by, "branch", "day")
	}
	return append(by, "model")
}
