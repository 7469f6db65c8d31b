package view

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/summary"
	"egg-checkpoint/internal/text"
	"egg-checkpoint/output"
)

// Timeline draws each run as a bar on the axis of its pipeline, or else of its day.
func Timeline(runs []summary.Run, zone *time.Location) output.Document[[]summary.Run] {
	return output.Document[[]summary.Run]{
		Value: runs,
		Records: func() [][]string {
			records := [][]string{{
				"session_id", "role", "pipeline_phase", "pipeline_id", "started_at", "ended_at", "duration_seconds", "session_status",
				"commit_count", "last_checkpoint_id", "title", "person", "program", "branch", "run_cost_usd",
			}}
			for _, r := range runs {
				records = append(records, []string{
					r.Session, r.Role, string(r.Phase), string(r.Pipeline), r.Start.String(), r.End.String(),
					strconv.FormatFloat(r.Seconds, 'f', -1, 64), string(r.Status), strconv.Itoa(len(r.Commits)), r.LastID,
					string(r.Title), string(r.Person), string(r.Program), string(r.Branch), dollarsRecord(r.Cost, r.Caveats),
				})
			}
			return records
		},
		Text: func(page *output.Page) {
			if len(runs) > 0 {
				drawLanes(page, runs, zone)
			}
		},
	}
}

// lanePeriod spells a lane's start and end, and the time between them.
func lanePeriod(lane summary.Lane, zone *time.Location) string {
	start, end := lane.Start.In(zone), lane.End.In(zone)
	endLayout := "15:04 MST"
	if start.Format(time.DateOnly) != end.Format(time.DateOnly) {
		endLayout = "2006-01-02 " + endLayout
	}
	return fmt.Sprintf("%s to %s, %s", start.Format("2006-01-02 15:04"), end.Format(endLayout), text.Age(end.Sub(start)))
}

// Took spells how long a run lasted.
func Took(run *summary.Run) string {
	return text.Age(time.Duration(run.Seconds * float64(time.Second)))
}

func drawLanes(page *output.Page, runs []summary.Run, zone *time.Location) {
	var days []summary.Lane
	roleWidth := 0
	for _, run := range runs {
		roleWidth = min(max(roleWidth, output.Width(output.Safe(run.Role))), 22)
	}
	for _, lane := range summary.Lanes(runs, zone) {
		if lane.Pipeline == "" {
			days = append(days, lane)
		} else {
			drawPipeline(page, lane, roleWidth, zone)
		}
	}
	drawDays(page, days, zone)
	page.Gap()
	page.Line(dim("● commit   ✗ failed   ! expired   > no end recorded"))
}

func drawPipeline(page *output.Page, lane summary.Lane, roleWidth int, zone *time.Location) {
	const besideBar = len("  ") + len("  ") + len(" 12h00m  ckpt-01234567")
	barWidth := min(max(cmp.Or(page.Width, 80)-roleWidth-besideBar, 10), 100)
	page.Heading(string(lane.Pipeline), dim("  "+lanePeriod(lane, zone)))
	for _, run := range lane.Runs {
		role := output.Truncate(output.Safe(run.Role), roleWidth)
		page.Line(output.S("  "+role+strings.Repeat(" ", roleWidth-output.Width(role)+2)),
			output.In(status(string(run.Status)).Style, drawBar(lane, &run, barWidth, " ")),
			output.S(fmt.Sprintf(" %6s  ", Took(&run))), id(page, run.LastID))
	}
}

// drawDays is one table with a heading for each day. Its bars are short, since a title says more.
func drawDays(page *output.Page, days []summary.Lane, zone *time.Location) {
	const barWidth = 12
	if len(days) == 0 {
		return
	}
	programs := map[checkpoint.Label]bool{}
	for _, day := range days {
		for _, run := range day.Runs {
			programs[run.Program] = true
		}
	}
	// A program's name stands in for a person only where it tells runs apart.
	who := func(run *summary.Run) string {
		if run.Who() == string(run.Program) && len(programs) == 1 {
			return ""
		}
		return output.Truncate(output.Safe(run.Who()), 14)
	}
	var cells [][]output.Span
	for _, day := range days {
		for _, run := range day.Runs {
			cells = append(cells, []output.Span{
				output.S(run.Start.In(zone).Format("15:04")), output.In(status(string(run.Status)).Style, drawBar(day, &run, barWidth, "·")),
				output.S(Took(&run)), output.S(who(&run)), output.S(string(run.Title)),
				output.S(string(run.Branch)), output.S(RunCost(run.Cost, run.Caveats)), id(page, run.LastID),
			})
		}
	}
	lines := page.TableLines(2, []output.Column{
		{Title: "START"}, {}, {Title: "TOOK", Right: true, Optional: true}, {Title: "WHO", Optional: true},
		{Title: "TITLE", Shrinks: true, Least: titleRoom}, {Title: "BRANCH", Optional: true}, {Title: "COST", Right: true}, {Title: "ID"},
	}, cells)
	page.Gap()
	page.Rendered(lines[0])
	lines = lines[1:]
	for _, day := range days {
		page.Line(output.In(output.Bold, day.Day), dim(day.Start.In(zone).Format("  Monday, MST")))
		for _, line := range lines[:len(day.Runs)] {
			page.Rendered(line)
		}
		lines = lines[len(day.Runs):]
	}
}

// drawBar puts the mark of a run's end just past its bar, where it hides no commit.
func drawBar(lane summary.Lane, run *summary.Run, width int, track string) string {
	cells := []rune(strings.Repeat(track, width))
	cell := func(at checkpoint.Time) int { return min(max(int(lane.Position(at)*float64(width-1)), 0), width-2) }
	for i := cell(run.Start); i <= cell(run.End); i++ {
		cells[i] = '━'
	}
	for _, commit := range run.Commits {
		cells[cell(commit.At)] = '●'
	}
	if mark, marked := map[checkpoint.Label]rune{checkpoint.StatusFailed: '✗', checkpoint.StatusExpired: '!', "": '>'}[run.Status]; marked {
		cells[cell(run.End)+1] = mark
	}
	return string(cells)
}
