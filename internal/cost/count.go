package cost

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"egg-checkpoint/checkpoint"
)

// Ledger passes on the charges of a detailed step's checkpoint within a period, in sums no coarser than a grain.
// A charge lasts only until visit returns. It must be safe for concurrent use.
type Ledger func(of *Step, within Period, grain Grain, visit func(*Charge)) error

// Counter adds up settled steps.
type Counter struct {
	// SumSnapshots counts each step's running total as it stands.
	SumSnapshots bool
	// Limit is the most steps that count, unless it is 0.
	Limit int
	// Spans split the spend of their sessions.
	Spans Spans

	filter           *checkpoint.Filter
	zone             *time.Location
	period           Period
	grain            Grain
	ledger           Ledger
	groups, byStatus *grouper
	spend            Spend
	// uses, whole and total are room for the sums of the step that is being added.
	uses         []Use
	whole, total Charge
	// checked has the last checkpoint of each run that was set beside its agent's own figure.
	checked map[string]bool
}

// NewCounter groups by some cost.Dimensions. Of the filter it applies the period and the branch, which go by each response,
// and the status and the person, which are those of the whole run.
func NewCounter(by []string, zone *time.Location, filter *checkpoint.Filter, ledger Ledger) *Counter {
	grain := Day
	if slices.ContainsFunc(by, IsCalendar) {
		grain = Quarter
	}
	return &Counter{
		filter: filter, zone: zone, period: PeriodOf(filter), grain: grain, ledger: ledger, checked: map[string]bool{},
		groups: newGrouper(by, zone), byStatus: newGrouper([]string{"status"}, nil), spend: Spend{By: by},
	}
}

func (c *Counter) allows(at checkpoint.Time, branch string) bool {
	return c.period.Holds(at) && (c.filter.Branch == "" || c.filter.Branch == branch)
}

// each passes on the step's charges that the filter allows. It reports whether the step matches the filter:
// by those, or else by its own time and branch.
func (c *Counter) each(s *Step, visit func(*Charge)) (matches bool, err error) {
	c.groups.span = spanAt(c.spansOf(s), s.CreatedAt)
	matches = c.allows(s.CreatedAt, string(s.Branch)) && !c.groups.span.LeftOut
	if s.Source != nil && !c.SumSnapshots {
		return matches, c.eachResponse(s, visit)
	}
	if !matches {
		return false, nil
	}
	totals := s.Growth
	if c.SumSnapshots {
		totals = s.Usage
	}
	c.total = Charge{At: s.CreatedAt, Branch: string(s.Branch), Use: Use{Terms: Terms{Date: DateOf(s.CreatedAt)}}}
	for _, c.total.ModelTokens = range totals {
		visit(&c.total)
	}
	return true, nil
}

func (c *Counter) eachResponse(s *Step, visit func(*Charge)) error {
	part := s.Part.Within(c.period)
	if part.First > part.Last {
		return nil
	}
	onBranch := func(charge *Charge) {
		if c.filter.Branch == "" || c.filter.Branch == charge.Branch {
			visit(charge)
		}
	}
	spans := c.spansOf(s)
	if len(spans) == 0 {
		return c.ledger(s.Source, part, c.grain, onBranch)
	}
	for i := range spans {
		within := part.Within(periodOfSpan(spans, i))
		if spans[i].LeftOut || within.First > within.Last {
			continue
		}
		c.groups.span = &spans[i]
		if err := c.ledger(s.Source, within, c.grain, onBranch); err != nil {
			return err
		}
	}
	return nil
}

// spansOf has none for a pipeline's step that was chosen by its number, since all of that counts.
func (c *Counter) spansOf(s *Step) []Span {
	if c.filter.PR != 0 && c.filter.Work != nil && s.InPipeline() {
		return nil
	}
	return c.Spans[s.SessionID]
}

// Add counts what the filter allows of some steps, newest first. It reports false once the limit has left a matching step out.
func (c *Counter) Add(steps []*Step) (goOn bool, err error) {
	c.combine(steps)
	if c.Limit == 0 && len(steps) >= worthTwoThreads {
		err = c.addInHalves(steps)
	} else {
		err = c.addEach(steps)
	}
	for i := 0; i < len(steps) && err == nil; i++ {
		if steps[i].isCounted {
			err = c.checkAgainstAgent(steps[i])
		}
	}
	return !c.spend.More, err
}

// worthTwoThreads is how many steps take longer to add than two sets of groups take to merge.
const worthTwoThreads = 1000

func (c *Counter) addInHalves(steps []*Step) error {
	older := NewCounter(c.spend.By, c.zone, c.filter, c.ledger)
	older.SumSnapshots, older.Spans = c.SumSnapshots, c.Spans
	var adding errgroup.Group
	adding.Go(func() error { return older.addEach(steps[len(steps)/2:]) })
	err := cmp.Or(c.addEach(steps[:len(steps)/2]), adding.Wait())
	c.groups.merge(older.groups)
	c.byStatus.merge(older.byStatus)
	c.spend.Checkpoints += older.spend.Checkpoints
	c.spend.Matched += older.spend.Matched
	c.spend.Overlapping += older.spend.Overlapping
	c.spend.ByCheckpoint = addUses(c.spend.ByCheckpoint, older.spend.ByCheckpoint)
	for _, gap := range older.spend.Gaps {
		c.spend.AddGap(gap.What, gap.Checkpoints)
	}
	return err
}

// combine gives the newest of a run's neighbouring steps in one group the others' responses, which are then read once.
func (c *Counter) combine(steps []*Step) {
	if c.period != Always || c.filter.Branch+c.filter.Person != "" || c.Limit > 0 || c.SumSnapshots || c.groups.splitsSteps() {
		return
	}
	for _, s := range steps {
		if s.Source == nil || len(c.spansOf(s)) > 1 {
			continue
		}
		newer, span := s.Source.takesParts, spanAt(c.spansOf(s), 0)
		isNext := newer != nil && newer.Part.First == s.Part.Last+1 && s.Part.First <= s.Part.Last
		if isNext && span == spanAt(c.spansOf(newer), 0) && c.groups.areTogether(s, newer, span) {
			newer.Part.First, s.Part.First = s.Part.First, s.Part.Last+1
		} else {
			s.Source.takesParts = s
		}
	}
}

func (c *Counter) addEach(steps []*Step) (err error) {
	for i := 0; i < len(steps) && err == nil && !c.spend.More; i++ {
		switch s := steps[i]; {
		case c.filter.Status != "" && s.RunStatus != c.filter.Status, !c.filter.MatchesPerson(checkpoint.Label(s.Person)):
		case c.Limit == 0 || c.spend.Matched < c.Limit:
			err = c.add(s)
		default:
			var matches bool
			matches, err = c.each(s, func(*Charge) { c.spend.More = true })
			c.spend.More = c.spend.More || matches
		}
	}
	return err
}

func (c *Counter) add(s *Step) error {
	splits := c.groups.splitsSteps() || len(c.spansOf(s)) > 1
	c.uses = c.uses[:0]
	matches, err := c.each(s, func(charge *Charge) {
		c.uses = AddUse(c.uses, &charge.Use)
		if splits {
			c.groups.add(s, charge)
		}
	})
	if err != nil || !matches && len(c.uses) == 0 {
		return err
	}
	c.addWhole(s, splits)
	c.spend.Matched++
	if len(s.Usage) == 0 {
		return nil
	}
	if s.Overlaps && !c.SumSnapshots {
		c.spend.Overlapping++
	}
	if len(c.uses) == 0 && !c.groups.splitsSteps() {
		// It added nothing to its run, but is one of its group's checkpoints.
		c.whole = Charge{}
		c.groups.add(s, &c.whole)
		c.byStatus.add(s, &c.whole)
	}
	c.spend.Checkpoints++
	c.noteGaps(s.Last.Totals)
	s.isCounted = true
	return nil
}

// addWhole adds the step's uses wherever their times and branches do not matter. They are far fewer than its charges.
func (c *Counter) addWhole(s *Step, isGrouped bool) {
	if !isGrouped && len(c.uses) > 0 {
		c.groups.reserve(s, len(c.uses))
	}
	for _, c.whole.Use = range c.uses {
		c.byStatus.add(s, &c.whole)
		if !isGrouped {
			c.groups.add(s, &c.whole)
		}
		if s.Source == nil || c.SumSnapshots {
			c.spend.ByCheckpoint = AddUse(c.spend.ByCheckpoint, &c.whole.Use)
		}
	}
}

func (c *Counter) noteGaps(run *Totals) {
	if run.Undercounted {
		c.spend.AddGap(UnreadLine, 1)
	}
	for _, what := range run.Unrecorded {
		c.spend.AddGap(what, 1)
	}
}

// checkAgainstAgent sets a run's responses beside the agent's own figure. That is of the whole run, whatever the filter takes of it.
func (c *Counter) checkAgainstAgent(s *Step) error {
	run := s.Last
	if run.Reported.At == 0 || run.Source != run || c.checked[run.ID] {
		return nil
	}
	c.checked[strings.Clone(run.ID)] = true
	check := &c.spend.Reported
	check.Runs, check.Dollars = check.Runs+1, check.Dollars+run.Reported.Dollars
	return c.ledger(run, Period{0, run.Reported.At}, c.grain, func(charge *Charge) { check.Models = AddUse(check.Models, &charge.Use) })
}

// Matched is how many steps have matched so far.
func (c *Counter) Matched() int { return c.spend.Matched }

// Groups is how many groups there are so far.
func (c *Counter) Groups() int { return len(c.groups.groups) }

// Spend returns the sums.
func (c *Counter) Spend() Spend {
	c.spend.Groups, c.spend.ByStatus = c.groups.sorted(), c.byStatus.sorted()
	c.spend.sortUses()
	return c.spend
}
