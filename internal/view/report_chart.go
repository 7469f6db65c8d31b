package view

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/cost"
	"egg-checkpoint/internal/summary"
	"egg-checkpoint/internal/text"
)

// chart is spend over time. Places and sizes are in percent of the plot.
type chart struct {
	// Period names the first column and the last.
	Unit, Period string
	// Dates label the horizontal axis, and Amounts the vertical one from its top.
	Dates   []tick
	Amounts []string
	Splits  []split
}

type tick struct {
	At    float64
	Label string
}

// split is all of the spend, divided by one dimension.
type split struct {
	By     string
	Series []series
	Bars   []stackedBar
}

type series struct {
	cost.Line
	Name, Colour string
}

type stackedBar struct {
	X, Y, Width, Height float64
	Colour, Tip         string
}

// colours is how many the style sheet has. Further series share a grey.
const colours = 6

// calendar places the days, weeks or months that a report has spend in on one axis.
type calendar struct {
	unit string
	// columns has the first day of each, with or without spend. places finds one by its key.
	columns []time.Time
	places  map[string]int
}

func newCalendar(report *cost.Report) *calendar {
	c := &calendar{unit: report.By[0], places: map[string]int{}}
	first, last := report.Breakdown[0].Keys[0], report.Breakdown[len(report.Breakdown)-1].Keys[0]
	var year int
	_, _ = fmt.Sscanf(first, "%d", &year)
	// A week may begin in the year before its own.
	for day := time.Date(year, 1, -7, 0, 0, 0, 0, time.UTC); day.Year() <= 9999; day = day.AddDate(0, 0, 1) {
		key := cost.CalendarKey(c.unit, day)
		if key > last {
			break
		} else if _, known := c.places[key]; !known && key >= first {
			c.places[key], c.columns = len(c.columns), append(c.columns, day)
		}
	}
	return c
}

func (c *calendar) name(column int) string {
	layouts := map[string]string{"day": "Mon 2 January 2006", "week": "the week of 2 January 2006", "month": "January 2006"}
	return c.columns[column].Format(layouts[c.unit])
}

// ticks are few enough not to collide, and a narrow page shows every other one. Days are labelled a whole number of weeks apart.
func (c *calendar) ticks() (ticks []tick) {
	const most = 8
	step, layout := (len(c.columns)+most-1)/most, "2 Jan"
	if c.unit == "day" && step > 4 {
		step = (step + 6) / 7 * 7
	} else if c.unit == "month" || len(c.columns) > 52 && c.unit == "week" {
		layout = "Jan 2006"
	}
	for i := 0; i < len(c.columns); i += step {
		ticks = append(ticks, tick{100 * (float64(i) + 0.5) / float64(len(c.columns)), c.columns[i].Format(layout)})
	}
	return ticks
}

// newChart returns nil where nothing has a price.
func newChart(report *cost.Report) *chart {
	if report.Total <= 0 {
		return nil
	}
	axis := newCalendar(report)
	if len(axis.columns) == 0 {
		return nil
	}
	totals := make([]cost.Dollars, len(axis.columns))
	for _, line := range report.Breakdown {
		totals[axis.places[line.Keys[0]]] += line.Cost
	}
	c := &chart{Unit: axis.unit, Period: axis.name(0), Dates: axis.ticks()}
	if len(totals) > 1 {
		c.Period += " to " + axis.name(len(totals)-1)
	}
	step := roundUp(float64(slices.Max(totals)) / 5)
	steps := max(math.Ceil(float64(slices.Max(totals))/step), 1)
	for i := steps; i >= 0; i-- {
		c.Amounts = append(c.Amounts, strings.TrimSuffix(text.Money(cost.Dollars(i*step)), ".00"))
	}
	for dimension := 1; dimension < len(report.By); dimension++ {
		s := newSplit(report, dimension, axis, totals, steps*step)
		if s.By == "model" || len(s.Series) > 1 || s.Series[0].Colour != "none" {
			c.Splits = append(c.Splits, s)
		}
	}
	return c
}

// roundUp returns the next 1, 2 or 5 times a power of ten, and at least a cent.
func roundUp(amount float64) float64 {
	power := math.Pow(10, math.Floor(math.Log10(max(amount, 0.01))))
	for _, factor := range []float64{1, 2, 5} {
		if factor*power >= amount {
			return factor * power
		}
	}
	return 10 * power
}

func newSplit(report *cost.Report, dimension int, axis *calendar, totals []cost.Dollars, top float64) split {
	s, sums := split{By: report.By[dimension]}, map[string]cost.Line{}
	keyOf := func(line cost.Line) string { return cmp.Or(knownRole(line.Keys[dimension]), cost.None) }
	for _, line := range report.Breakdown {
		sum := sums[keyOf(line)]
		sum.Add(line)
		sums[keyOf(line)] = sum
	}
	none, hasNone := sums[cost.None]
	delete(sums, cost.None)
	places := map[string]int{}
	for i, key := range slices.SortedFunc(maps.Keys(sums), func(a, b string) int {
		return cmp.Or(cmp.Compare(sums[b].Cost, sums[a].Cost), cmp.Compare(a, b))
	}) {
		if i < colours {
			s.Series = append(s.Series, series{Name: key, Colour: strconv.Itoa(i)})
		} else if i == colours {
			s.Series = append(s.Series, series{Name: text.Plural(len(sums)-colours, "other"), Colour: "others"})
		}
		places[key] = len(s.Series) - 1
		s.Series[places[key]].Add(sums[key])
	}
	if hasNone {
		places[cost.None], s.Series = len(s.Series), append(s.Series, series{none, "No " + s.By + " recorded", "none"})
	}
	amounts := make([][colours + 2]cost.Dollars, len(totals))
	for _, line := range report.Breakdown {
		amounts[axis.places[line.Keys[0]]][places[keyOf(line)]] += line.Cost
	}
	slot := 100 / float64(len(totals))
	width := min(0.78*slot, 8)
	for column := range amounts {
		y := 100.0
		for i, amount := range amounts[column] {
			if amount > 0 {
				height := 100 * float64(amount) / top
				y -= height
				tip := fmt.Sprintf("%s: %s of %s, %s", text.Clip(s.Series[i].Name, 60), text.Money(amount), text.Money(totals[column]), axis.name(column))
				s.Bars = append(s.Bars, stackedBar{slot*(float64(column)+0.5) - width/2, y, width, height, s.Series[i].Colour, tip})
			}
		}
	}
	return s
}

// timeAxis widens a lane to four equal steps between round times, which it labels. A day's lane gets the whole day.
func timeAxis(lane *summary.Lane, zone *time.Location) (labels []string) {
	const steps, day = 4, 24 * time.Hour
	start, end := lane.Start.In(zone), lane.End.In(zone)
	from := time.Date(start.Year(), start.Month(), start.Day(), 0, 0, 0, 0, zone)
	step, layout := from.AddDate(0, 0, 1).Sub(from)/steps, "15:04"
	if lane.Pipeline != "" {
		midnight := from
		for _, minutes := range []time.Duration{1, 2, 5, 10, 15, 20, 30, 60, 120, 180, 360} {
			step = minutes * time.Minute
			if from = midnight.Add(start.Sub(midnight).Truncate(step)); end.Sub(from) <= steps*step {
				break
			}
		}
		if end.Sub(from) > steps*step {
			from, step, layout = midnight, (end.Sub(midnight)/steps).Truncate(day)+day, "2 Jan"
		}
	}
	lane.Start = checkpoint.At(from)
	for range steps + 1 {
		labels, lane.End = append(labels, from.Format(layout)), checkpoint.At(from)
		from = from.Add(step)
	}
	if lane.Pipeline == "" {
		labels[steps] = "24:00"
	}
	return labels
}
