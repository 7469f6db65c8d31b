package summary

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/failure"
	"egg-checkpoint/internal/session"
	"egg-checkpoint/internal/text"
)

// Standing is what git and the pull requests say of some work. The zero value says nothing.
type Standing struct {
	// Commits are the last ones, whoever made them.
	Commits []session.Commit
	// IsDefault says that the work is on the default branch. Otherwise Default names that, if git told what was merged into it.
	IsDefault bool
	Default   string
	// MayLackMerge says that git was not read far enough to rule out a merge, and MayLackCommits that reading it failed.
	MayLackMerge, MayLackCommits bool
	// Number and Title are those of the work's pull request, if it has one. MergedAt is 0 unless it is known to be merged.
	Number   checkpoint.Number
	Title    string
	MergedAt checkpoint.Time
}

// Ranks say which lines of the state survive a tight bound, first to last.
const (
	goalRank = iota
	stepRank
	commitRank
	failingRank
	mergeRank
	testRank
	dearestRank
	lastWordRank
	planRank
	resumeRank
)

// mostListed is how many commits, runs of tests and failures the state has.
const mostListed = 3

// addState says where people's work stands. Sessions come newest first.
func (c *itemCollector) addState(sessions []personalSession) {
	current := c.currentWork(sessions)
	c.addGoal(current)
	c.addSteps(current)
	c.addMerge(sessions)
	lastCommit := c.addCommits(sessions)
	edited := slices.MaxFunc(sessions, func(a, b personalSession) int { return cmp.Compare(a.State.EditedAt, b.State.EditedAt) })
	if at := edited.State.EditedAt; isAfter(at, max(lastCommit, c.request.Standing.MergedAt)) && !c.request.Standing.MayLackCommits {
		c.state(mergeRank, edited.id, "Files were edited on "+c.minute(at)+", and no later commit is known")
	}
	c.addTests(c.recentWork(sessions), edited.State.EditedAt)
	c.addLastTurn(&sessions[0])
}

// isAfter compares whole seconds, which are all that git's dates have.
func isAfter(edited, committed checkpoint.Time) bool {
	const second = 1e6
	return edited/second > committed/second
}

// state adds a line to the state. One whose rank is negative is kept only after the person's corrections.
func (c *itemCollector) state(rank int, id, format string, quotes ...string) {
	item := briefItem{section: "State", priority: statePriority, age: rank, format: format, quotes: quotes, sourceIDs: id, mayBeLong: true}
	if rank < 0 {
		item.priority = filePriority
	}
	c.add(item)
}

// rankOf gives a rank to the first few lines of a list.
func rankOf(place, few, rank int) int {
	if place < few {
		return rank
	}
	return -1
}

var lastingBranches = []string{"main", "master", "trunk", "develop", "development", "dev", "next", "staging"}

// IsOneWork reports whether all that a brief is about serves one goal, which the sessions of a lasting branch do not.
func (r *BriefRequest) IsOneWork() bool {
	filter := &r.Filter
	lasts := r.Standing.IsDefault || slices.Contains(lastingBranches, filter.Branch)
	return filter.Branch != "" && !lasts || filter.PR != 0 || filter.Issue != 0 || filter.Session != ""
}

// currentWork returns the sessions that serve the present goal: all, or else those since the newest that has a goal or a plan.
func (c *itemCollector) currentWork(sessions []personalSession) []personalSession {
	if c.request.IsOneWork() {
		return sessions
	}
	startsWork := func(s personalSession) bool { return s.State.Goal != "" || s.State.Plan.Text != "" }
	return sessions[:max(slices.IndexFunc(sessions, startsWork), 0)+1]
}

// recentWork is currentWork with at least the newest few sessions.
func (c *itemCollector) recentWork(sessions []personalSession) []personalSession {
	return sessions[:max(len(c.currentWork(sessions)), min(len(sessions), recentSessions))]
}

// addGoal gives the first session's task, the newest one's if that is another, and the newest plan.
func (c *itemCollector) addGoal(sessions []personalSession) {
	given := map[string]bool{"": true}
	give := func(rank int, id, label, quote string) {
		if !given[quote] {
			given[quote] = true
			c.state(rank, id, label+": "+quoteSlot, quote)
		}
	}
	giveTask := func(rank int, label string, s *personalSession) {
		// A title that is not the start of the task says what the agent or its commits made of it.
		title, label := string(s.run.Title), label+authorNotes[s.State.GoalAuthor]
		switch {
		case title == "" || title == session.TitleLine(s.Task):
			give(rank, s.id, label, cmp.Or(s.State.Goal, s.Task))
		case s.State.Goal == "":
			give(rank, s.id, label+", by its session's title", title)
		case !given[s.State.Goal]:
			given[s.State.Goal], given[title] = true, true
			c.state(rank, s.id, label+": "+quoteSlot+", in the session "+quoteSlot, s.State.Goal, title)
		}
	}
	// A session that only looked around says less of the work than the first that changed something.
	first := &sessions[len(sessions)-1]
	for i := range sessions {
		if sessions[i].State.EditedAt != 0 && c.request.IsOneWork() {
			first = &sessions[i]
		}
	}
	giveTask(goalRank, "Goal", first)
	giveTask(planRank, "Latest task", &sessions[0])
	if at := slices.IndexFunc(sessions, func(s personalSession) bool { return s.State.Plan.Text != "" }); at >= 0 {
		plan := sessions[at].State.Plan
		give(planRank, sessions[at].id, "Plan accepted on "+c.day(plan.At), plan.Text)
	}
}

// authorNotes keep others' words from passing for the person's.
var authorNotes = map[session.Author]string{session.ByAgent: ", from the accepted plan", session.ByProgram: ", from a program"}

// addSteps gives the newest to-do list.
func (c *itemCollector) addSteps(sessions []personalSession) {
	at := slices.IndexFunc(sessions, func(s personalSession) bool { return len(s.State.Steps.Left)+s.State.Steps.Done > 0 })
	if at < 0 {
		return
	}
	steps, id := sessions[at].State.Steps, sessions[at].id
	summary := fmt.Sprintf("To-do list of %s: %d of %d done", c.minute(steps.At), steps.Done, steps.Done+len(steps.Left))
	if at > 0 && len(steps.Left) > 0 {
		summary += ", before " + text.Plural(at, "later session")
	}
	c.state(rankOf(0, len(steps.Left), stepRank), id, summary)
	for place, step := range steps.Left {
		c.state(rankOf(place, mostListed, stepRank), id, "Left to do: "+quoteSlot, step)
	}
}

// addCommits gives the last commits that git or the sessions know of, and returns the time of the last.
func (c *itemCollector) addCommits(sessions []personalSession) (last checkpoint.Time) {
	type cited struct {
		session.Commit
		source string
	}
	var commits []cited
	// A rebase or an amend gives a commit another SHA, so they are told apart by subject. Git's is the one that still exists.
	listed := map[string]bool{"": true}
	add := func(commit session.Commit, source string) {
		name := cmp.Or(commit.Subject, commit.SHA)
		if short := fmt.Sprintf("%.7s", commit.SHA); !listed[name] && (short == "" || !listed[short]) {
			commits, listed[name], listed[short] = append(commits, cited{commit, source}), true, true
		}
	}
	for _, commit := range c.request.Standing.Commits {
		add(commit, "git")
	}
	for i := range sessions {
		for _, commit := range slices.Backward(sessions[i].commits()) {
			if branch := c.request.Filter.Branch; branch == "" || commit.Branch == "" || commit.Branch == branch {
				add(commit, sessions[i].id)
			}
		}
	}
	slices.SortStableFunc(commits, func(a, b cited) int { return cmp.Compare(b.At, a.At) })
	for place, commit := range commits[:min(len(commits), mostListed)] {
		label := "Commit"
		if place == 0 {
			label, last = "Last commit", commit.At
		}
		if commit.SHA != "" {
			label += " " + quoteIfOdd(fmt.Sprintf("%.7s", commit.SHA))
		}
		if label += " on " + c.minute(commit.At); commit.Subject == "" {
			c.state(rankOf(place, 1, commitRank), commit.source, label)
		} else {
			c.state(rankOf(place, 1, commitRank), commit.source, label+": "+quoteSlot, commit.Subject)
		}
	}
	return last
}

// addTests gives the checks that still fail, and the last runs of tests.
func (c *itemCollector) addTests(sessions []personalSession, editedAt checkpoint.Time) {
	given, listed := map[checkpoint.Time]bool{}, 0
	at := slices.IndexFunc(sessions, func(s personalSession) bool { return len(s.State.Tests) > 0 })
	// What failed before the last session that tested is history.
	for i := 0; i < len(sessions) && (at < 0 || i <= at); i++ {
		s := &sessions[i]
		s.failing = slices.DeleteFunc(s.failing, func(failed session.Failure) bool {
			if listed == mostListed || failed.At < c.request.Standing.MergedAt {
				return false
			}
			format := "Not seen to pass since " + c.minute(failed.At) + ": " + quoteSlot + " gave " + quoteSlot
			c.state(rankOf(listed, 1, failingRank), s.id, format, text.Clip(failed.Subject, tightQuote), failure.Headline(failed.Result))
			given[failed.At] = true
			listed++
			return true
		})
	}
	if at < 0 {
		c.state(testRank, sessions[0].id, "No run of tests was seen")
		return
	}
	results := sessions[at].State.Tests
	for place, result := range results[:min(len(results), mostListed)] {
		format := "Tests on " + c.minute(result.At) + ": "
		if strings.HasPrefix(result.Command, "git ") {
			format += "the hooks of "
		}
		format += quoteSlot + " " + outcomeWords[result.Outcome]
		if place == 0 && result.At < editedAt {
			format += ", and files were edited since"
		}
		// A failure that is not open was mended by a later run.
		if !given[result.At] && (place == 0 || result.Outcome != checkpoint.Failed) {
			c.state(rankOf(place, 1, testRank), sessions[at].id, format, text.Clip(result.Command, tightQuote))
		}
	}
}

var outcomeWords = map[checkpoint.Outcome]string{
	checkpoint.Passed: "passed", checkpoint.Failed: "failed", checkpoint.Unclear: "ran, with no result seen",
}

func (c *itemCollector) addMerge(sessions []personalSession) {
	standing := &c.request.Standing
	var format string
	var quotes []string
	// Sessions that only reviewed a branch leave nothing by which to know it in the history.
	isTraceable := standing.Number != 0 || c.request.Filter.Branch != "" && (len(standing.Commits) > 0 ||
		slices.ContainsFunc(sessions, func(s personalSession) bool { return s.State.EditedAt != 0 || len(s.commits()) > 0 }))
	switch into := quoteIfOdd(standing.Default); {
	case standing.MergedAt != 0 && standing.Number == 0:
		format = "Its work last reached " + into + " on " + c.minute(standing.MergedAt)
	case standing.MergedAt != 0:
		format = "Merged into " + into + " on " + c.minute(standing.MergedAt)
	case standing.Default != "" && !standing.MayLackMerge && isTraceable:
		format = "No merge is seen in this checkout's " + into
	case standing.Number != 0:
		format = "Not known to be merged"
	default:
		return
	}
	if standing.Number != 0 {
		format += ": pull request #" + standing.Number.String()
	}
	if standing.Title != "" {
		format, quotes = format+" "+quoteSlot, []string{standing.Title}
	}
	editedSince := func(s personalSession) bool { return isAfter(s.State.EditedAt, standing.MergedAt) }
	if standing.MergedAt != 0 && slices.ContainsFunc(sessions, editedSince) {
		format += ", and files were edited since"
	}
	c.state(mergeRank, "git", format, quotes...)
}

// addLastTurn says how the newest session ended.
func (c *itemCollector) addLastTurn(s *personalSession) {
	if asked := s.State.LastAsked; session.SaysSomething(asked) && !strings.HasPrefix(s.Task, strings.TrimSuffix(asked, "…")) {
		c.state(planRank, s.id, "Last asked: "+quoteSlot, asked)
	}
	if said := cmp.Or(s.State.LastSaid, s.LastWord); said != "" {
		c.state(lastWordRank, s.id, "The agent's last word, on "+c.minute(s.run.End)+": "+quoteSlot, said)
	}
	if s.run.Unfinished() {
		c.state(mergeRank, s.run.LastID, "The last session did not finish: "+quoteIfOdd(string(s.run.Status)))
	}
	if s.Truncated != "" {
		c.state(mergeRank, s.id, "Transcript cut short: "+quoteSlot, s.Truncated)
	}
}
