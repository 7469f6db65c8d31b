package index

import (
	"egg-checkpoint/internal/blame"
	"egg-checkpoint/internal/review"
	"egg-checkpoint/internal/session"
)

func (d *Derived) addActivity(c *session.Conversation, work blame.Work) {
	activity := review.ActivityOf(c, work)
	put(d, WithActivity, activity)
	if c.Pipeline != "" {
		d.Keys = append(d.Keys, PipelineKey(string(c.Pipeline)))
	}
	for i, event := range activity.Events {
		if event.Branch != "" && (i == 0 || event.Branch != activity.Events[i-1].Branch) {
			d.Keys = append(d.Keys, BranchKey(event.Branch))
		}
	}
}

// Activity returns the edits, test runs and commits of the checkpoint's run, in order.
func (r *Record) Activity() (review.Activity, error) {
	return decodePart[review.Activity](r, WithActivity)
}
