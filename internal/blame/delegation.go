package blame

import (
	"cmp"
	"slices"
	"time"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/session"
)

// delegatingTools give a subagent a task, or a further one.
var delegatingTools = []string{
	"Agent", "Task", "task", "subagent", "spawn_agent", "send_input", "followup_task", "invoke_agent", "delegate_to_agent",
}

// launchTime is the longest that a call takes which only starts a subagent in the background.
const launchTime = 5 * time.Second

// addDelegation finds the task of the subagent that made the edit. A checkpoint does not say which subagent made a call,
// so of several that may have been at work it takes the one whose task and report have most to do with the line.
func (s *Story) addDelegation(c *checkpoint.Checkpoint, entries []session.Entry, topic Topic) {
	calls := slices.DeleteFunc(slices.Clone(entries[:s.Edit.Number]), func(e session.Entry) bool { return e.Role != session.RoleTool })
	s.BySubagent = s.Edit.Role == session.RoleTool && c.ToolCalls[len(calls)-1].Subagent
	if !s.BySubagent {
		return
	}
	s.Task = nil
	answers, best := answerTimes(c), -1
	for i, entry := range calls {
		task := taskOf(c.ToolCalls[i])
		if task == "" || entry.Failed || hadEnded(entry, answers[entry.Text], s.Edit.At) {
			continue
		}
		switch score := topic.closeness(task) + topic.closeness(entry.Text); {
		case score > best || score == best && topic.isNamedIn(task):
			entry.Text = task
			s.Task, best = topic.quote(entry), score
		case score == best:
			s.Task = nil
		}
	}
}

// answerTimes returns when each result of a tool came.
func answerTimes(c *checkpoint.Checkpoint) map[string][]checkpoint.Time {
	times := map[string][]checkpoint.Time{}
	for _, message := range c.DistinctMessages() {
		if message.Role == "tool_result" {
			times[message.Text()] = append(times[message.Text()], message.Timestamp)
		}
	}
	return times
}

// hadEnded reports whether a subagent is known to have given its report before a time.
func hadEnded(call session.Entry, answers []checkpoint.Time, at checkpoint.Time) bool {
	own, _ := slices.BinarySearch(answers, call.At)
	return own < len(answers) && answers[own] < at && answers[own] > call.At+microseconds(launchTime)
}

func taskOf(call checkpoint.ToolCall) string {
	var given struct {
		Prompt    string `json:"prompt"`
		Message   string `json:"message"`
		Task      string `json:"task"`
		Objective string `json:"objective"`
	}
	if !slices.Contains(delegatingTools, call.Name) || checkpoint.Decode(call.Parameters, &given) != nil {
		return ""
	}
	return cmp.Or(given.Prompt, given.Message, given.Task, given.Objective)
}
