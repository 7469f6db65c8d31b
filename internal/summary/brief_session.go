package summary

import (
	"cmp"
	"fmt"
	"time"

	"egg-checkpoint/internal/session"
)

// recentSessions is how many of a person's newest sessions come before other work.
const recentSessions = 4

// addSession adds a person's own session: its goal, their corrections, what changed, and what was not seen to pass.
// The first session's task and the newest one's last word are kept longest, as they say what the work is for and where it stands.
func (c *itemCollector) addSession(run *Run, unfixed []session.Failure, age int, isFirst bool) {
	section := fmt.Sprintf("%s, %s, session %s", run.End.In(c.zone).Format(time.DateOnly), quoteIfOdd(run.Who()), quoteIfOdd(run.Session))
	add := c.sectionWriter(section, age)
	urgent, useful := failurePriority, filePriority
	if age >= recentSessions {
		urgent, useful = normalPriority, normalPriority
	}
	forTask, forLastWord := urgent, useful
	if isFirst || age == 0 {
		forTask = outcomePriority
	}
	if age == 0 {
		forLastWord = outcomePriority
	}
	gist, id := run.LatestDigest()
	if run.Unfinished() {
		add(urgent, run.LastID, "Outcome: "+quoteSlot, string(run.Status))
		add(urgent, id, "Transcript cut short: "+quoteSlot, gist.Truncated)
	}
	if session.TitleLine(gist.Task) != string(run.Title) {
		add(forTask, id, "Title: "+quoteSlot, string(run.Title))
	}
	add(forTask, id, "Task: "+quoteSlot, cmp.Or(gist.Task, string(run.Title)))
	add.corrections(urgent, id, gist.Corrections)
	for _, text := range gist.FollowUps {
		priority := normalPriority
		if session.Corrects(text) {
			priority = urgent
		}
		add(priority, id, "Then asked: "+quoteSlot, text)
	}
	add.changed(useful, id, gist.Changed)
	add.unfixed(urgent, id, unfixed)
	add(forLastWord, id, "Last word: "+quoteSlot, gist.LastWord)
	add.anchors(run)
	c.addMessages(run, section, age)
}
