package summary

import (
	"time"

	"egg-checkpoint/checkpoint"
)

// Lane is the runs that share an axis of time: those of one pipeline, or those without a pipeline that started on one day.
type Lane struct {
	Pipeline checkpoint.Label
	// Day is set where Pipeline is not, as 2006-01-02.
	Day        string
	Start, End checkpoint.Time
	Runs       []Run
}

// Lanes keeps pipelines and days apart: on one axis, the time between them would squeeze every bar to a dot.
func Lanes(runs []Run, zone *time.Location) (lanes []Lane) {
	places := map[[2]string]int{}
	for _, run := range runs {
		start := run.Start.In(zone)
		end := run.End
		day := ""
		if run.Pipeline == "" {
			// A session that is resumed days later must not stretch its day's axis.
			midnight := time.Date(start.Year(), start.Month(), start.Day()+1, 0, 0, 0, 0, zone)
			day = start.Format(time.DateOnly)
			end = min(end, checkpoint.At(midnight))
		}
		key := [2]string{string(run.Pipeline), day}
		place, seen := places[key]
		if !seen {
			place = len(lanes)
			places[key] = len(lanes)
			lanes = append(lanes, Lane{Pipeline: run.Pipeline, Day: day, Start: run.Start})
		}
		lanes[place].End = max(lanes[place].End, end)
		lanes[place].Runs = append(lanes[place].Runs, run)
	}
	return lanes
}

// Position is where an instant lies on the lane's axis, from 0 to 1.
func (l Lane) Position(at checkpoint.Time) float64 {
	return min(float64(at-l.Start)/float64(max(l.End-l.Start, 1)), 1)
}
