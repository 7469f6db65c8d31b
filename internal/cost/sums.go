package cost

import (
	"math"
	"slices"
	"strings"

	"egg-checkpoint/checkpoint"
)

// Sums is spend that was added up in advance, so that the total of a whole store does not take a look at each checkpoint.
// All its numbers are whole and additive: a run that changes is taken out as it was and put in as it is.
type Sums map[Cell]Slots

// Slots has a cell's numbers. A cell that is not of kind Timed or Continued has only slot 0.
type Slots map[int]Numbers

// Kind says what a cell holds.
type Kind int

// The kinds of cell.
const (
	// Timed holds charges by status, with a slot for each quarter of an hour of its day.
	Timed Kind = iota
	// Continued counts the checkpoints whose charges go on in a later quarter. Its slot has both quarters.
	Continued
	// Counted has the counts of checkpoints, Lacking those with one gap, and Checked the charges that an agent reported on.
	Counted
	Lacking
	Checked
	// Labelled holds a day's charges by all the labels that have few values.
	Labelled
)

// Cell is all that the charges in one sum have in common.
type Cell struct {
	Kind Kind
	Repo string
	// Day counts UTC days from 1970. EarlierDay is that of a Continued cell's first quarter.
	Day, EarlierDay                             int64
	Status, Phase, Agent, Role, Person, Program string
	// Model, PromptOver, Billing and AgentCost are as in a cost.Use.
	Model      string
	PromptOver int64
	checkpoint.Billing
	AgentCost AgentCost
	// ByCheckpoint marks charges without responses. Idle marks checkpoints that added nothing to their runs.
	ByCheckpoint, Idle bool
	Gap                string
}

// Numbers is some counts, by the places below.
type Numbers [9]int64

// The places in the Numbers of charges, after the five counts of tokens.
const (
	webSearches = iota + 5
	agentMicrodollars
	// firstOfStep counts the checkpoints whose first charge is here, and firstOfModel those whose first of this model is.
	firstOfStep
	firstOfModel
)

// The places in the Numbers of a Counted cell.
const (
	matched = iota
	withUsage
	overlapping
	// onOtherRepo counts the checkpoints whose spend depends on another repository's.
	onOtherRepo
	reportedRuns
	reportedNanodollars
)

// Add adds other to the sum, or with a sign of -1 takes it away.
func (s *Numbers) Add(other Numbers, sign int64) {
	for i, count := range other {
		s[i] += sign * count
	}
}

// Add adds to a slot, and removes one that comes to nothing.
func (s Slots) Add(slot int, more Numbers, sign int64) {
	sum := s[slot]
	sum.Add(more, sign)
	if sum == (Numbers{}) {
		delete(s, slot)
	} else {
		s[slot] = sum
	}
}

func (s Sums) add(cell Cell, slot int, sum Numbers, sign int64) {
	if s[cell] == nil {
		// The texts may be parts of large pages.
		for _, text := range cell.Texts() {
			*text = strings.Clone(*text)
		}
		s[cell] = Slots{}
	}
	s[cell].Add(slot, sum, sign)
}

// Texts returns the cell's fields of text, always in the same order.
func (c *Cell) Texts() [11]*string {
	return [...]*string{&c.Repo, &c.Status, &c.Phase, &c.Agent, &c.Role, &c.Person, &c.Program, &c.Model, &c.Mode, &c.Region, &c.Gap}
}

func dayAndQuarter(at checkpoint.Time) (int64, int) {
	sinceMidnight := (at%Day + Day) % Day
	return int64((at - sinceMidnight) / Day), int(sinceMidnight / Quarter)
}

// Count adds the wanted steps, or with a sign of -1 takes them away. The steps must be settled, and the wanted ones whole runs.
func (s Sums) Count(steps []*Step, wanted func(*Step) bool, ledger Ledger, sign int64) error {
	counter, sessions := NewCounter(nil, nil, &checkpoint.Filter{}, ledger), map[string][]*Step{}
	counter.grain = Quarter
	for _, step := range steps {
		sessions[step.SessionID] = append(sessions[step.SessionID], step)
	}
	for _, session := range sessions {
		spansRepos := slices.ContainsFunc(session, func(other *Step) bool { return repoOf(other) != repoOf(session[0]) })
		for _, step := range session {
			if !wanted(step) {
				continue
			}
			err := s.countStep(counter, step, spansRepos && dependsOnOtherRepo(step, session), sign)
			if err != nil {
				return err
			}
		}
	}
	return nil
}

func repoOf(s *Step) string { return stepKeys["repo"](s) }

func dependsOnOtherRepo(s *Step, session []*Step) bool {
	return len(s.Usage) > 0 && slices.ContainsFunc(session, func(other *Step) bool {
		overlaps := other.StartedAt < s.StartedAt && other.SpentUntil(other.CreatedAt) > s.StartedAt
		return (other.StartedAt == s.StartedAt || overlaps) && repoOf(other) != repoOf(s)
	})
}

// SpentUntil returns when the run's counted tokens end at a checkpoint of some time, or 0 if it has none.
func (t *Totals) SpentUntil(createdAt checkpoint.Time) checkpoint.Time {
	switch {
	case len(t.Usage) == 0:
		return 0
	case t.EndedAt != 0:
		return t.EndedAt
	}
	return createdAt
}

func oneIf(condition bool) int64 {
	if condition {
		return 1
	}
	return 0
}

func (s Sums) countStep(counter *Counter, step *Step, dependsOnOtherRepo bool, sign int64) error {
	repo, hasUsage := repoOf(step), len(step.Usage) > 0
	counts := Numbers{matched: 1, withUsage: oneIf(hasUsage), overlapping: oneIf(hasUsage && step.Overlaps), onOtherRepo: oneIf(dependsOnOtherRepo)}
	if hasUsage {
		counter.spend = Spend{}
		counter.noteGaps(step.Last.Totals)
		err := counter.checkAgainstAgent(step)
		if err != nil {
			return err
		}
		for _, gap := range counter.spend.Gaps {
			s.add(Cell{Kind: Lacking, Repo: repo, Gap: gap.What}, 0, Numbers{int64(gap.Checkpoints)}, sign)
		}
		reported := counter.spend.Reported
		counts[reportedRuns], counts[reportedNanodollars] = int64(reported.Runs), int64(math.Round(max(min(reported.Dollars, 1e6), 0)*1e9))
		for _, use := range reported.Models {
			cell := Cell{Kind: Checked, Repo: repo, Model: use.Model, PromptOver: use.PromptOver, Billing: use.Billing}
			cell.AgentCost = use.AgentCost
			cell.Day, _ = dayAndQuarter(use.Date)
			s.add(cell, 0, sumOf(&use), sign)
		}
	}
	s.add(Cell{Kind: Counted, Repo: repo}, 0, counts, sign)
	if !hasUsage {
		return nil
	}
	return s.countCharges(counter, step, sign)
}

func sumOf(use *Use) Numbers {
	return Numbers{use.Input, use.Output, use.CacheRead, use.CacheWrite, use.CacheWrite1h, use.WebSearches, use.AgentMicrodollars}
}

func (s Sums) countCharges(counter *Counter, step *Step, sign int64) error {
	labelled := func(cell Cell) Cell {
		cell.Kind, cell.Repo, cell.Status = Labelled, repoOf(step), step.RunStatus
		cell.Phase, cell.Agent, cell.Role = string(step.Phase), step.AgentType, step.Role
		cell.Person, cell.Program = stepKeys["person"](step), step.Program
		return cell
	}
	var models []string
	var previousDay int64
	var previousQuarter int
	_, err := counter.each(step, func(charge *Charge) {
		cell := Cell{
			Kind: Timed, Repo: repoOf(step), Status: step.RunStatus, ByCheckpoint: step.Source == nil,
			Model: charge.Model, PromptOver: charge.PromptOver, Billing: charge.Billing, AgentCost: charge.AgentCost,
		}
		var quarter int
		cell.Day, quarter = dayAndQuarter(charge.At)
		sum, isFirst := sumOf(&charge.Use), len(models) == 0
		sum[firstOfStep] = oneIf(isFirst)
		if model := CanonicalModel(charge.Model); !slices.Contains(models, model) {
			models, sum[firstOfModel] = append(models, model), 1
		}
		s.add(cell, quarter, sum, sign)
		s.add(labelled(cell), 0, sum, sign)
		if !isFirst && (cell.Day != previousDay || quarter != previousQuarter) {
			continued := Cell{Kind: Continued, Repo: cell.Repo, Status: cell.Status, Day: cell.Day, EarlierDay: previousDay}
			s.add(continued, quarter*quartersPerDay+previousQuarter, Numbers{1}, sign)
		}
		previousDay, previousQuarter = cell.Day, quarter
	})
	if len(models) == 0 {
		s.add(labelled(Cell{Idle: true}), 0, Numbers{firstOfStep: 1}, sign)
	}
	return err
}
