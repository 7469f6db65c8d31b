// Package session reads one checkpoint: its title, its paths, its conversation, and the digest of what happened.
// It only quotes: nothing here is written by a model.
package session

import (
	"cmp"
	"slices"
	"strings"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/text"
)

// Lengths, in characters, past which quoted text is cut and marked with an ellipsis.
const (
	longQuote  = 700
	shortQuote = 300
)

// Digest is a short account of a run up to one checkpoint.
type Digest struct {
	Task string `json:"task"`
	// FollowUps are the last things that the person asked after the task, oldest first.
	FollowUps []string `json:"follow_ups"`
	LastWord  string   `json:"last_word"`
	// Truncated is why the recorder cut the transcript short, if it did.
	Truncated string    `json:"truncated,omitzero"`
	Changed   []string  `json:"files_changed"`
	Failures  []Failure `json:"failures"`
	// Passes are the commands that succeeded, for telling whether another agent's failure was fixed.
	Passes []Pass `json:"passes"`
	// Corrections are the times that the person stopped the agent.
	Corrections []Correction `json:"corrections"`
	// HasAnchors says that the agent kept notes of its own, so that empty lists mean that nothing is open.
	HasAnchors bool           `json:"has_anchors"`
	Decisions  []string       `json:"decisions"`
	Errors     []string       `json:"open_errors"`
	Remaining  []string       `json:"remaining_steps"`
	Messages   []AgentMessage `json:"agent_messages"`
	State      State          `json:"state"`
}

// AgentMessage is a message between agents.
type AgentMessage struct {
	ID   string          `json:"id"`
	From string          `json:"from"`
	To   string          `json:"to"`
	Type string          `json:"type"`
	Text string          `json:"text"`
	At   checkpoint.Time `json:"at"`
}

// DigestOf digests a checkpoint.
func DigestOf(c *Conversation) Digest {
	var d Digest
	messages, tops := c.Messages, c.Checkouts
	d.Task = text.Clip(Task(messages), longQuote)
	if c.Transcript != nil {
		// The last word may repeat an earlier one, so the distinct messages will not do.
		for _, message := range slices.Backward(c.Transcript.Messages) {
			if message.Role == "assistant" && d.LastWord == "" {
				d.LastWord = text.Clip(message.Text(), longQuote)
				d.State.LastSaid = Opening(message.Text(), longQuote)
			}
		}
		if c.Transcript.Truncated {
			d.Truncated = cmp.Or(text.Clip(string(c.Transcript.TruncationReason), shortQuote), "no reason given")
		}
	}
	for _, file := range c.Files {
		if file.Changes() {
			d.Changed = append(d.Changed, tops.Name(file.Path))
		}
	}
	slices.Sort(d.Changed)
	d.Changed = slices.Compact(d.Changed)
	d.addFailures(c)
	d.addCorrections(c.ToolCalls, messages, tops.Relative)
	d.addFollowUps(messages)
	// Only the brief of people's sessions begins with the state.
	if c.Pipeline == "" {
		d.addState(c)
	}
	d.addAnchors(c.Anchors)
	for _, m := range c.AgentMessages {
		content := strings.Join(slices.DeleteFunc([]string{string(m.Subject), string(m.Body)}, func(s string) bool { return s == "" }), ": ")
		d.Messages = append(d.Messages, AgentMessage{m.ID, m.From, m.To, m.Type, text.Clip(content, longQuote), m.Timestamp})
	}
	return d
}

// addFollowUps keeps the newest requests that say something, and any earlier ones that put the agent right.
// What Corrections already quotes is left out.
func (d *Digest) addFollowUps(messages []checkpoint.Message) {
	const newest, most = 3, 8
	quoted := map[string]bool{text.Clip(d.Task, shortQuote): true}
	for _, correction := range d.Corrections {
		quoted[correction.Said] = true
	}
	for _, request := range slices.Backward(Prompts(messages, 0)) {
		content := text.Clip(request.Text, shortQuote)
		if quoted[content] || !SaysSomething(content) {
			continue
		}
		if len(d.FollowUps) < newest || len(d.FollowUps) < most && Corrects(content) {
			d.FollowUps = append(d.FollowUps, content)
		}
	}
	slices.Reverse(d.FollowUps)
}
