package cost

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"egg-checkpoint/checkpoint"
)

// Regrouper makes from the cells of Sums what a Counter would make from their steps.
type Regrouper struct {
	// NeedsOtherRepos says that the cells were settled together with another repository's, so they must not be taken without those.
	NeedsOtherRepos bool

	groups, byStatus *grouper
	spend            Spend
	zone             *time.Location
	// unit is the finest of day, week and month among the dimensions.
	unit    string
	byModel bool
	// boundaries has, for each UTC day, the quarters at which the zone's days begin.
	boundaries  map[int64][]int
	nanodollars int64
}

// NewRegrouper returns nil if Sums cannot be grouped by these dimensions.
func NewRegrouper(by []string, zone *time.Location) *Regrouper {
	r := &Regrouper{
		groups: newGrouper(by, zone), byStatus: newGrouper([]string{"status"}, nil), spend: Spend{By: by},
		zone: cmp.Or(zone, time.UTC), byModel: slices.Contains(by, "model"), boundaries: map[int64][]int{},
	}
	allowed := []string{"status", "repo", "phase", "agent", "role", "person", "program", "model"}
	if at := slices.IndexFunc(by, IsCalendar); at >= 0 {
		r.unit, allowed = by[at], []string{"status", "repo", by[at]}
	}
	if slices.ContainsFunc(by, func(name string) bool { return !slices.Contains(allowed, name) }) {
		return nil
	}
	return r
}

// Kinds lists the kinds of cell that it needs.
func (r *Regrouper) Kinds() []Kind {
	if r.unit == "" {
		return []Kind{Labelled, Counted, Lacking, Checked}
	}
	return []Kind{Timed, Continued, Counted, Lacking, Checked}
}

// NeedsSlots reports whether a cell's total is not enough, because the zone's days are not those of UTC.
func (r *Regrouper) NeedsSlots() bool {
	if r.unit == "" {
		return false
	}
	first := time.Unix(0, 0).In(r.zone)
	_, offset := first.Zone()
	_, change := first.ZoneBounds()
	return offset != 0 || !change.IsZero()
}

// Slot is one of a cell's Slots.
type Slot struct {
	Number int
	Numbers
}

// Add takes a cell with its slots in order. Unless NeedsSlots, its total as slot 0 will do.
func (r *Regrouper) Add(cell *Cell, slots []Slot) {
	switch cell.Kind {
	case Timed, Labelled:
		for len(slots) > 0 {
			var sum Numbers
			first, end := slots[0].Number, r.endOfDay(cell.Day, slots[0].Number)
			for ; len(slots) > 0 && slots[0].Number < end; slots = slots[1:] {
				sum.Add(slots[0].Numbers, 1)
			}
			r.addCharges(cell, timeOf(cell.Day, first), sum)
		}
	case Continued:
		for _, slot := range slots {
			r.addContinued(cell, slot)
		}
	default:
		for _, slot := range slots {
			r.addTotals(cell, slot.Numbers)
		}
	}
}

// AddSums takes the cells that it needs of some sums, which may be changes to what it has.
func (r *Regrouper) AddSums(sums Sums) {
	for cell, numbers := range sums {
		if !slices.Contains(r.Kinds(), cell.Kind) {
			continue
		}
		var slots []Slot
		for _, number := range slices.Sorted(maps.Keys(numbers)) {
			slots = append(slots, Slot{number, numbers[number]})
		}
		r.Add(&cell, slots)
	}
}

func timeOf(utcDay int64, quarter int) checkpoint.Time {
	return checkpoint.Time(utcDay)*Day + checkpoint.Time(quarter)*Quarter
}

// endOfDay returns the first later quarter of a UTC day that the zone has on another day.
func (r *Regrouper) endOfDay(utcDay int64, quarter int) int {
	if r.unit == "" {
		return quartersPerDay
	}
	boundaries, known := r.boundaries[utcDay]
	if !known {
		previous := timeOf(utcDay, 0).In(r.zone).YearDay()
		for next := 1; next < quartersPerDay; next++ {
			if now := timeOf(utcDay, next).In(r.zone).YearDay(); now != previous {
				boundaries, previous = append(boundaries, next), now
			}
		}
		boundaries = append(boundaries, quartersPerDay)
		r.boundaries[utcDay] = boundaries
	}
	after, _ := slices.BinarySearch(boundaries, quarter+1)
	return boundaries[min(after, len(boundaries)-1)]
}

func (c *Cell) use(at checkpoint.Time, sum Numbers) Use {
	use := Use{Terms: Terms{Date: DateOf(at), PromptOver: c.PromptOver, Billing: c.Billing, AgentCost: c.AgentCost}}
	use.WebSearches, use.AgentMicrodollars = sum[webSearches], sum[agentMicrodollars]
	use.Model, use.Tokens = c.Model, checkpoint.Tokens{
		Input: sum[0], Output: sum[1], CacheRead: sum[2], CacheWrite: sum[3], CacheWrite1h: sum[4],
	}
	return use
}

// step returns a step that falls in the same groups as the cell's.
func (c *Cell) step() *Step {
	header := &checkpoint.Header{Repo: checkpoint.Label(c.Repo), Phase: checkpoint.Label(c.Phase), AgentType: c.Agent}
	return &Step{Header: header, RunStatus: c.Status, Role: c.Role, Person: c.Person, Program: c.Program}
}

func (g *grouper) addSum(s *Step, charge *Charge, checkpoints int64) {
	group := g.groupOf(s, charge)
	group.Checkpoints += int(checkpoints)
	group.Models = AddUse(group.Models, &charge.Use)
}

func (r *Regrouper) addCharges(cell *Cell, at checkpoint.Time, sum Numbers) {
	step, checkpoints := cell.step(), sum[firstOfStep]
	if cell.Idle {
		if !r.groups.splitsSteps() {
			r.groups.addSum(step, &Charge{}, checkpoints)
		}
		return
	}
	charge := &Charge{At: at, Use: cell.use(at, sum)}
	r.byStatus.addSum(step, charge, checkpoints)
	if r.byModel {
		checkpoints = sum[firstOfModel]
	}
	r.groups.addSum(step, charge, checkpoints)
	if cell.ByCheckpoint {
		r.spend.ByCheckpoint = AddUse(r.spend.ByCheckpoint, &charge.Use)
	}
}

// addContinued counts checkpoints again where their charges cross into another day, week or month.
func (r *Regrouper) addContinued(cell *Cell, slot Slot) {
	quarter, earlierQuarter := slot.Number/quartersPerDay, slot.Number%quartersPerDay
	if cell.Day == cell.EarlierDay && quarter < r.endOfDay(cell.Day, earlierQuarter) {
		return
	}
	at, earlier := timeOf(cell.Day, quarter), timeOf(cell.EarlierDay, earlierQuarter)
	if CalendarKey(r.unit, at.In(r.zone)) != CalendarKey(r.unit, earlier.In(r.zone)) {
		r.groups.groupOf(cell.step(), &Charge{At: at}).Checkpoints += int(slot.Numbers[0])
	}
}

func (r *Regrouper) addTotals(cell *Cell, sum Numbers) {
	switch cell.Kind {
	case Lacking:
		r.spend.AddGap(cell.Gap, int(sum[0]))
	case Checked:
		use := cell.use(timeOf(cell.Day, 0), sum)
		r.spend.Reported.Models = AddUse(r.spend.Reported.Models, &use)
	default:
		r.spend.Matched += int(sum[matched])
		r.spend.Checkpoints += int(sum[withUsage])
		r.spend.Reported.Runs += int(sum[reportedRuns])
		r.nanodollars += sum[reportedNanodollars]
		r.spend.Overlapping += int(sum[overlapping])
		r.NeedsOtherRepos = r.NeedsOtherRepos || sum[onOtherRepo] > 0
	}
}

// Spend returns the sums.
func (r *Regrouper) Spend() Spend {
	// A change may have taken away all that a group or a gap had.
	isEmpty := func(group Group) bool { return group.Checkpoints == 0 }
	r.spend.Groups = slices.DeleteFunc(r.groups.sorted(), isEmpty)
	r.spend.ByStatus = slices.DeleteFunc(r.byStatus.sorted(), isEmpty)
	r.spend.Gaps = slices.DeleteFunc(r.spend.Gaps, func(gap Gap) bool { return gap.Checkpoints == 0 })
	r.spend.Reported.Dollars = float64(r.nanodollars) / 1e9
	r.spend.sortUses()
	return r.spend
}
