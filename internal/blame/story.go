package blame

import (
	"slices"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/session"
)

// Story is the part of a conversation that led to an edit. Each text is cut to a few paragraphs.
type Story struct {
	// Asked has what the person last said before the edit. If that says little by itself, it starts with what they said before.
	Asked []session.Entry `json:"asked"`
	// Offered is what the agent had said before the last of those, if that leans on it, as "do 1 and 3" does.
	Offered *session.Entry `json:"offered,omitzero"`
	// Plan is the accepted plan that the edit follows: its start, and what it says of the line.
	Plan *session.Plan `json:"plan,omitzero"`
	// Task is what a subagent that made the edit was told, or what a program asked of the agent.
	Task *session.Entry `json:"task,omitzero"`
	// Said has the agent's last words before the edit.
	Said []session.Entry `json:"said"`
	Edit session.Entry   `json:"edit"`
	// BySubagent says that a subagent made the edit. Without a Task, it is not known which.
	BySubagent bool `json:"by_subagent,omitzero"`
	// Reported is what the agent said as it ended that turn.
	Reported *session.Entry `json:"reported,omitzero"`
}

const (
	// shortRequest is the length under which a request, such as "yes, do that", leans on an earlier one.
	shortRequest = 60
	maxRequests  = 3
	// shortRemark is the same for the agent, whose "Now the tests:" says little.
	shortRemark = 120
	maxRemarks  = 2
)

// StoryOf tells what led to an entry of a checkpoint's conversation, which wrote a line. It returns nil if there is no such entry.
func StoryOf(c *checkpoint.Checkpoint, number int, topic Topic) *Story {
	entries := session.Entries(c)
	if number < 1 || number > len(entries) {
		return nil
	}
	story := &Story{Edit: entries[number-1], Asked: []session.Entry{}, Said: []session.Entry{}}
	story.Edit.Text = ""
	story.addRequests(entries[:number-1], topic)
	story.addRemarks(entries[:number-1], topic)
	story.addPlan(session.AcceptedPlans(c, c.DistinctMessages()), topic)
	story.addDelegation(c, entries, topic)
	story.addReport(entries[number:], topic)
	return story
}

// FirstWriting returns the entry in which a line's session first wrote the stretch around it, or 0 if it has no session.
// An agent writes the same lines again when it splits a commit or rewrites a file, and the reason came with the first time.
func FirstWriting(lines []Line, writers []SessionWork, line int) int {
	around := func(writers []SessionWork) Stretch {
		stretches := TraceFile(lines, writers)
		return stretches[slices.IndexFunc(stretches, func(s Stretch) bool { return s.End >= line })]
	}
	last := around(writers)
	by := slices.IndexFunc(writers, func(w SessionWork) bool { return w.CheckpointID == string(last.CheckpointID) })
	if by < 0 {
		return int(last.Entry)
	}
	earlier := writers[by]
	earlier.Edits = slices.DeleteFunc(slices.Clone(earlier.Edits), func(edit Edit) bool { return edit.Entry >= int(last.Entry) })
	if first := around([]SessionWork{earlier}); first.Link == ByContent && first.Start <= last.Start && first.End >= last.End {
		return int(first.Entry)
	}
	return int(last.Entry)
}

// addRequests goes back through the requests until one stands by itself.
func (s *Story) addRequests(before []session.Entry, topic Topic) {
	for _, entry := range slices.Backward(before) {
		if entry.Role == "assistant" && len(s.Asked) == 1 && s.Offered == nil {
			s.Offered = topic.quote(entry)
		}
		typed, task := requestIn(entry)
		if typed != "" {
			entry.Text = typed
			s.Asked = slices.Insert(s.Asked, 0, *topic.quote(entry))
		}
		if task.Author == session.ByProgram {
			entry.Text = task.Text
			s.Task = topic.quote(entry)
		}
		if task.Text != "" || typed != "" && !leans(typed) || len(s.Asked) == maxRequests {
			return
		}
	}
}

// requestIn returns what the person typed in an entry, and any plan or program's task that it has.
func requestIn(entry session.Entry) (typed string, task session.Prompt) {
	if entry.Outcome == checkpoint.Declined {
		return entry.Text, task
	}
	for _, request := range session.Requests([]checkpoint.Message{{Role: entry.Role, Content: checkpoint.Label(entry.Text)}}, 0) {
		if request.Author == session.ByPerson {
			typed = request.Text
		} else {
			task = request
		}
	}
	return typed, task
}

// leans reports whether a request needs what came before it to be understood.
func leans(request string) bool {
	return len(request) < shortRequest || session.GoesAhead(request) || session.IsChore(request)
}

// addRemarks takes the agent's last words of the turn. If those say little, it adds the last earlier ones that say more.
func (s *Story) addRemarks(before []session.Entry, topic Topic) {
	for _, entry := range slices.Backward(before) {
		if entry.Role == "user" || len(s.Said) == maxRemarks || len(s.Said) > 0 && len(s.Said[0].Text) >= shortRemark {
			return
		}
		if entry.Role == "assistant" && (len(s.Said) == 0 || len(entry.Text) >= shortRemark) {
			s.Said = slices.Insert(s.Said, 0, *topic.quote(entry))
		}
	}
}

// addPlan takes the last plan before the edit, unless the person has since asked for something that it does not speak of.
func (s *Story) addPlan(plans []session.Plan, topic Topic) {
	plans = slices.DeleteFunc(plans, func(plan session.Plan) bool { return plan.At > s.Edit.At })
	if len(plans) == 0 {
		return
	}
	plan := plans[len(plans)-1]
	hasMovedOn := slices.ContainsFunc(s.Asked, func(asked session.Entry) bool { return asked.At > plan.At && !leans(asked.Text) })
	if hasMovedOn && !topic.isNamedIn(plan.Text) {
		return
	}
	plan.Text = topic.excerpt(plan.Text)
	s.Plan = &plan
	if s.Offered != nil && s.Offered.Text == plan.Text {
		s.Offered = nil
	}
}

func (s *Story) addReport(after []session.Entry, topic Topic) {
	if next := slices.IndexFunc(after, func(entry session.Entry) bool { return entry.Role == "user" }); next >= 0 {
		after = after[:next]
	}
	for _, entry := range slices.Backward(after) {
		if entry.Role == "assistant" {
			s.Reported = topic.quote(entry)
		}
		if entry.Role == "assistant" || entry.Role == session.RoleTool {
			return
		}
	}
}
