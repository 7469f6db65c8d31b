package brief

import (
	"cmp"
	"fmt"
	"time"

	"egg-checkpoint/internal/analysis/digest"
	"egg-checkpoint/internal/analysis/prompt"
	"egg-checkpoint/internal/analysis/timeline"
)

// recentSessions is how many of a person's newest sessions have a claim ahead of other work.
const recentSessions = 4

// addSession adds a person's own session: its goal, their corrections, what changed, and what was not seen to pass.
// The first session's task and the newest one's last word are kept longest, as they say what the work is for and where it stands.
func (c *collector) addSession(run *timeline.Run, unfixed []digest.Failure, age int, isFirst bool) {
	section := fmt.Sprintf("%s, %s, session %s", run.End.In(c.zone).Format(time.DateOnly), name(run.Who()), name(run.Session))
	add := c.adder(section, age)
	urgent, useful := failure, sharedFile
	if age >= recentSessions {
		urgent, useful = otherWork, otherWork
	}
	taskTier, wordTier := urgent, useful
	if isFirst || age == 0 {
		taskTier = failedOutcome
	}
	if age == 0 {
		wordTier = failedOutcome
	}
	gist, id := run.Gist()
	if run.Unfinished() {
		add(urgent, run.LastID, "Outcome: "+placeholder, string(run.Status))
		add(urgent, id, "Transcript cut short: "+placeholder, gist.Truncated)
	}
	if prompt.Line(gist.Task) != string(run.Title) {
		add(taskTier, id, "Title: "+placeholder, string(run.Title))
	}
	add(taskTier, id, "Task: "+placeholder, cmp.Or(gist.Task, string(run.Title)))
	add.corrections(urgent, id, gist.Corrections)
	for _, text := range gist.FollowUps {
		tier := otherWork
		if prompt.Corrects(text) {
			tier = urgent
		}
		add(tier, id, "Then asked: "+placeholder, text)
	}
	add.changed(useful, id, gist.Changed)
	add.unfixed(urgent, id, unfixed)
	add(wordTier, id, "Last word: "+placeholder, gist.LastWord)
	add.anchors(run)
	c.addMessages(run, section, age)
}
