package summary

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/cost"
	"egg-checkpoint/internal/failure"
	"egg-checkpoint/internal/session"
	"egg-checkpoint/internal/text"
)

// recentSessions is how many of the newest sessions are told in more than a line.
const recentSessions = 3

// personalSession is a person's own session, as the checkpoint with an id has it.
type personalSession struct {
	session.Digest
	id  string
	run *Run
	// failing are its checks that nobody was seen to pass, newest first.
	failing []session.Failure
}

// personalSessions returns those among some runs, newest first.
func personalSessions(runs []Run, unfixed [][]session.Failure) (sessions []personalSession) {
	for i := range slices.Backward(runs) {
		if run := &runs[i]; run.IsPersonal() {
			gist, id := run.LatestDigest()
			failing := slices.DeleteFunc(session.ByUrgency(unfixed[i]), func(f session.Failure) bool { return isProbe(f, gist.State.Tests) })
			sessions = append(sessions, personalSession{gist, id, run, failing})
		}
	}
	slices.SortStableFunc(sessions, func(a, b personalSession) int { return cmp.Compare(b.run.End, a.run.End) })
	return sessions
}

// isProbe reports whether a failure was a one-off: no check, or one that a passing run of tests left behind.
// That leaves a failed test open, unless its command was a script or first changed the code, to try something.
func isProbe(failed session.Failure, results []session.TestResult) bool {
	if failed.Kind != failure.Check {
		return true
	}
	passesLater := func(result session.TestResult) bool {
		return result.At > failed.At && result.Outcome == checkpoint.Passed
	}
	if !slices.ContainsFunc(results, passesLater) {
		return false
	}
	isScript := strings.Contains(failed.Subject, "\n") || strings.HasSuffix(failed.Subject, "…")
	return isScript || failure.ChangesBeforeCheck(failed.Subject) || !namesFault(failed.Result)
}

var placeInCode = text.LazyRegexp(`\.[a-z]{1,4}[:(]\d+`)

// namesFault reports whether a failure names a test or a place in the code, which a wrong folder or a sandbox's refusal does not.
func namesFault(excerpt string) bool {
	return len(failure.TestRun{Excerpt: excerpt}.FailedTests()) > 0 || placeInCode().MatchString(failure.Headline(excerpt))
}

// commits returns those that its commands made, and those that a hook recorded.
func (s *personalSession) commits() (commits []session.Commit) {
	for _, row := range s.run.Rows {
		if row.CommitSHA != "" {
			commits = append(commits, session.Commit{SHA: string(row.CommitSHA), At: row.CreatedAt})
		}
	}
	for _, row := range slices.Backward(s.run.Rows) {
		if row.Run != nil && len(row.Run.Commits) > 0 {
			return append(commits, row.Run.Commits...)
		}
	}
	return commits
}

// addLessons gives what the person corrected or forbade, and what the agent gave up.
func (c *itemCollector) addLessons(sessions []personalSession) {
	// Past the newest few of each kind, they count for no more than history.
	const few = 6
	addSection := func(section string, sessions []personalSession, addOf func(sectionWriter, *personalSession)) {
		first := len(c.items)
		for age := range sessions {
			addOf(c.sectionWriter(section, age), &sessions[age])
		}
		for place := range min(len(c.items)-first, few) {
			c.items[first+place].priority, c.items[first+place].age = lessonPriority, place
		}
	}
	addSection("Corrected or forbidden", sessions, addObjections)
	addSection("Tried and given up", c.recentWork(sessions), addGivenUp)
}

func addObjections(add sectionWriter, s *personalSession) {
	add.corrections(lowPriority, s.id, slices.DeleteFunc(slices.Clone(s.Corrections), func(correction session.Correction) bool {
		said := correction.Said
		return !session.SaysSomething(said) || correction.Tool == "" && (session.GoesAhead(said) || session.OnlyAgreesOrAsks(said))
	}))
	for _, said := range slices.Backward(s.State.Objections) {
		add(lowPriority, s.id, "The person said "+quoteSlot, said)
	}
}

func addGivenUp(add sectionWriter, s *personalSession) {
	for _, said := range slices.Backward(s.State.GivenUp) {
		add(lowPriority, s.id, "The agent said "+quoteSlot, said)
	}
	for _, step := range s.State.Steps.Dropped {
		add(lowPriority, s.id, "Cancelled step: "+quoteSlot, step)
	}
}

// addHistory gives each session a line, and says more of the newest and the dearest.
func (c *itemCollector) addHistory(sessions []personalSession) {
	const section = "History, newest first"
	dearest := slices.MaxFunc(sessions, func(a, b personalSession) int {
		return cmp.Or(cmp.Compare(a.dollars(), b.dollars()), cmp.Compare(a.lastRow().TotalTokens, b.lastRow().TotalTokens))
	})
	for age := range sessions {
		s := &sessions[age]
		line := briefItem{section: section, priority: normalPriority, age: age, sourceIDs: s.id}
		line.format, line.quotes = c.heading(s)+": "+quoteSlot, []string{cmp.Or(string(s.run.Title), s.Task)}
		if s.run == dearest.run {
			line.priority, line.age = statePriority, dearestRank
		}
		c.add(line)
		first := len(c.items)
		add := c.sectionWriter(section, age)
		add.unfixed(normalPriority, s.id, s.failing)
		if age < recentSessions || s.run == dearest.run {
			s.addDetails(add, age)
		}
		add.anchors(s.run)
		for i := first; i < len(c.items); i++ {
			c.items[i].priority, c.items[i].isNested = lowPriority, true
		}
		c.addMessages(s.run, "Messages between agents", age)
	}
}

func (s *personalSession) addDetails(add sectionWriter, age int) {
	const mostFiles = 12
	for _, asked := range s.FollowUps[max(len(s.FollowUps)-mostListed, 0):] {
		if !slices.Contains(s.State.Objections, asked) && (age > 0 || asked != s.State.LastAsked) {
			add(lowPriority, s.id, "Then asked: "+quoteSlot, asked)
		}
	}
	if age > 0 {
		add(lowPriority, s.id, "Last word: "+quoteSlot, cmp.Or(s.State.LastSaid, s.LastWord))
	}
	inside, _ := session.SplitOutside(s.Changed)
	add.changed(lowPriority, s.id, inside[:min(len(inside), mostFiles)])
}

// heading says when a session ended, whose it was, what it cost and how much it did.
func (c *itemCollector) heading(s *personalSession) string {
	heading := c.day(s.run.End) + ", " + quoteIfOdd(s.run.Who())
	if s.dollars() > 0 {
		atLeast := ""
		if s.run.LowerBound || len(s.run.Unpriced) > 0 {
			atLeast = "at least "
		}
		heading += ", " + atLeast + text.Money(s.dollars())
	}
	if inside, _ := session.SplitOutside(s.Changed); len(inside) > 0 {
		heading += ", changed " + text.Plural(len(inside), "file")
	}
	if s.run.Unfinished() {
		heading += ", " + quoteIfOdd(string(s.run.Status))
	}
	return heading
}

func (s *personalSession) dollars() cost.Dollars { return *cmp.Or(s.run.Cost, new(cost.Dollars)) }

func (s *personalSession) lastRow() *Row { return &s.run.Rows[len(s.run.Rows)-1] }

func (c *itemCollector) day(at checkpoint.Time) string { return at.In(c.zone).Format(time.DateOnly) }

func (c *itemCollector) minute(at checkpoint.Time) string {
	return at.In(c.zone).Format("2006-01-02 15:04")
}
