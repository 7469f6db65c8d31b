// Package verify sends an agent back when it stops with edits that it has not tested. The verdict is that of package review.
// It knows no agent's program: a hook gives it what the session did since its last stop, and turns its text into a reply.
package verify

import (
	"context"
	"slices"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/agent"
	"egg-checkpoint/internal/blame"
	"egg-checkpoint/internal/review"
	"egg-checkpoint/internal/session"
)

// Verifier answers the stops of one session.
type Verifier struct {
	// Recent returns what the session did after a time, or nil if that is nothing.
	Recent func(since checkpoint.Time) (*checkpoint.Checkpoint, error)
	// Earlier returns what the repository's other sessions did, newest first.
	Earlier  func(context.Context) []review.Activity
	Checkout Checkout
	// MemoryFile keeps a little of the session from one stop to the next.
	MemoryFile string
	Now        checkpoint.Time
}

// Answer returns the text with which to send the agent back, or "" to let it stop.
// An edit is judged only at the first stop after it, and the stop that follows being sent back always goes through.
func (v Verifier) Answer(ctx context.Context, stop agent.Stop) (string, error) {
	if stop.AwaitsSubagent {
		// The work is not done, and the agent stops again when it is.
		return "", nil
	}
	kept := readMemory(v.MemoryFile)
	recent, err := v.Recent(kept.Until)
	if recent == nil {
		return "", err
	}
	conversation := session.ConversationOf(recent)
	activity := review.ActivityOf(conversation, blame.WorkOf(conversation))
	activity.Events = slices.DeleteFunc(activity.Events, func(e review.Event) bool { return e.At <= kept.Until })
	// Not every program says that a hook has sent its agent back.
	isAgain := stop.IsAgain || kept.SentBack && !slices.ContainsFunc(activity.Events, isPrompt)
	var file string
	if !isAgain {
		if file, err = v.untestedFile(ctx, activity); err != nil {
			return "", err
		}
	}
	kept.Commands.learn(activity.Events)
	// A line that is dated in the future must not hide all that follows it.
	kept.Until, kept.SentBack = min(max(kept.Until, recent.Session.EndedAt), v.Now), file != ""
	// Only what is remembered is said, or it could be said at every stop.
	if err := kept.write(v.MemoryFile); err != nil || file == "" {
		return "", err
	}
	return messageOf(file, v.adviceFor(ctx, file, kept.Commands)), nil
}

func isPrompt(e review.Event) bool { return e.Kind == review.Prompted }

// untestedFile returns the last file of code that was edited with no test run after it, or "".
// A run that failed counts too: the agent has seen that, and may have its reasons to stop.
func (v Verifier) untestedFile(ctx context.Context, activity review.Activity) (string, error) {
	for i, event := range slices.Backward(activity.Events) {
		if event.Kind == review.Tested {
			activity.Events = activity.Events[i+1:]
			break
		}
	}
	timeline := review.NewTimeline([]review.Session{{Session: blame.Session{SessionID: "stopping"}, Activity: activity}})
	change := review.Change{Commits: timeline.Recorded(func(*review.Session, *review.Event) bool { return true })}
	// Most stops end here, without a call of git.
	if untestedIn(timeline.Judge(change)) == "" {
		return "", nil
	}
	var err error
	if change.Commits, err = v.Checkout.confirm(ctx, change.Commits); err != nil {
		return "", err
	}
	return untestedIn(timeline.Judge(change)), nil
}

func untestedIn(judged review.Review) string {
	for _, finding := range judged.Findings {
		if finding.Kind == review.NotRun {
			return finding.Path
		}
	}
	return ""
}
