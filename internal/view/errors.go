package view

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/incident"
	"egg-checkpoint/internal/text"
	"egg-checkpoint/output"
)

// Errors lists groups of failures, each with what preceded a pass. All its steps are shown only if inFull is set.
func Errors(groups []incident.Group, inFull bool, zone *time.Location) output.Document[[]incident.Group] {
	return output.Document[[]incident.Group]{
		Value: groups,
		Text: func(page *output.Page) {
			for i := range groups {
				showGroup(page, &groups[i], inFull, zone)
			}
		},
		Records: func() [][]string { return groupRecords(groups) },
	}
}

func showGroup(page *output.Page, group *incident.Group, inFull bool, zone *time.Location) {
	page.Heading(text.Plural(group.Count, "failure")+" in "+text.Plural(len(group.SessionIDs), "session"),
		dim("  "+join(somePeople(group.People), "last "+when(page, group.LastAt, zone))))
	page.Quote("  ", group.Error)
	shown := group.Passed
	if shown == nil {
		shown = &group.Last
	}
	page.Line(dim("  failed   "), id(page, shown.ID), dim(" #"+strconv.Itoa(shown.Entry)+"  "), output.S(callOf(shown)))
	if shown.Pass == nil {
		page.Line(output.In(output.Red, "  No later run was seen to pass."))
		return
	}
	showPass(page, shown.Pass, inFull)
}

func callOf(failed *incident.Incident) string {
	if failed.Subject == "" {
		return failed.Tool
	}
	return inOneLine(failed.Subject)
}

// inOneLine marks where a command's lines end. Joined by a space, they would read as a command that nobody ran.
func inOneLine(command string) string {
	return strings.ReplaceAll(strings.TrimSpace(command), "\n", " ↵ ")
}

func showPass(page *output.Page, pass *incident.Pass, inFull bool) {
	const briefly = 4
	steps := pass.Steps
	if !inFull {
		steps = steps[:min(len(steps), briefly)]
	}
	if len(steps) > 0 {
		page.Line(dim("  What preceded the pass:"))
	}
	for _, step := range steps {
		if step.Kind == incident.Ran {
			step.Text = inOneLine(step.Text)
		}
		page.Line(dim(fmt.Sprintf("    %-7s", step.Kind)), output.S(strings.Join(strings.Fields(step.Text), " ")))
		if inFull {
			showChange(page, step.Removed, step.Added)
		}
	}
	if more := len(pass.Steps) - len(steps) + pass.MoreSteps; more > 0 {
		page.Line(dim("    and " + text.Plural(more, "more step")))
	}
	remark := ""
	switch {
	case pass.Reworded:
		remark = "(reworded) "
	case len(steps) == 0 && pass.MoreSteps == 0 && pass.Removed+pass.Added == "":
		remark = "(nothing was changed in between) "
	}
	page.Line(output.In(output.Green, "  passed   "), dim("#"+strconv.Itoa(pass.Entry)+"  "+remark), output.S(inOneLine(pass.Subject)))
	showChange(page, pass.Removed, pass.Added)
}

func showChange(page *output.Page, removed, added string) {
	if removed != "" {
		page.Line(output.In(output.Red, "           - "+removed))
	}
	if added != "" {
		page.Line(output.In(output.Green, "           + "+added))
	}
}

func somePeople(people []string) string {
	const named = 3
	var names []string
	for _, person := range people[:min(len(people), named)] {
		names = append(names, checkpoint.PersonName(checkpoint.Label(person)))
	}
	if more := len(people) - named; more > 0 {
		names = append(names, fmt.Sprintf("%d more", more))
	}
	return join(names...)
}

func groupRecords(groups []incident.Group) [][]string {
	records := [][]string{{"error", "count", "passed_count", "session_count", "people", "last_at", "last_id", "passed_id", "preceded_by"}}
	for _, group := range groups {
		var passedID string
		var steps []string
		if group.Passed != nil && group.Passed.Pass != nil {
			passedID = group.Passed.ID
			for _, step := range group.Passed.Pass.Steps {
				steps = append(steps, step.Kind+" "+step.Text)
			}
		}
		records = append(records, []string{
			group.Error, strconv.Itoa(group.Count), strconv.Itoa(group.PassedCount), strconv.Itoa(len(group.SessionIDs)),
			strings.Join(group.People, "; "), group.LastAt.String(), group.Last.ID, passedID, strings.Join(steps, "\n"),
		})
	}
	return records
}
