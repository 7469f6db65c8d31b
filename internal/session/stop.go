package session

import (
	"slices"
	"strings"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/failure"
)

// Stop says how a conversation breaks off before the agent has finished its turn. It is "" if the agent finished.
type Stop string

// The ways in which a conversation breaks off.
const (
	StoppedInCall   Stop = "in a call that has no result"
	StoppedByPerson Stop = "by the person"
	StoppedUnheard  Stop = "before the agent answered"
)

// closingTools are those with which an agent ends its turn, in place of an answer.
var closingTools = []string{"StructuredOutput", "task_complete", "complete_task"}

// StopOf tells how a captured session breaks off. Of egg's recordings it says nothing, since their recorder knows how they ended.
func StopOf(c *checkpoint.Checkpoint) (stop Stop) {
	if c.Transcript == nil || len(c.FirstMessages()) == 0 || c.Trigger != checkpoint.TriggerSessionEnd {
		return ""
	}
	var last checkpoint.Time
	messages := c.Transcript.Messages
	for i, message := range slices.Backward(messages) {
		switch {
		case message.Role == "system" && failure.IsInterruption(message.Text()):
			stop = StoppedByPerson
		case roleOf(messages, i) == "user" && !strings.HasPrefix(message.Text(), "/"):
			stop = StoppedUnheard
		case message.Role != "assistant":
			continue
		}
		last = message.Timestamp
		break
	}
	for _, call := range slices.Backward(c.ToolCalls) {
		if call.Timestamp < last || call.Timestamp == last && stop == StoppedByPerson {
			break
		}
		switch {
		case call.Subagent:
		case call.Success == nil:
			return StoppedInCall
		case call.Outcome.ByPerson():
			return StoppedByPerson
		case call.Timestamp == last || slices.Contains(closingTools, call.Name):
			return ""
		default:
			return unlessAnswered(c, call.Timestamp)
		}
	}
	return stop
}

// unlessAnswered allows for a last response that has no text.
func unlessAnswered(c *checkpoint.Checkpoint, call checkpoint.Time) Stop {
	if slices.ContainsFunc(c.Responses(), func(r checkpoint.Response) bool { return r.At > call }) {
		return ""
	}
	return StoppedUnheard
}
