package claudecode

import (
	"cmp"
	"slices"

	"egg-checkpoint/checkpoint"
)

// queue follows the prompts that the person types while the agent works.
// One that waits for the next turn is then written as any other. One that the agent takes in at once is
// written as "remove", as an attachment, or as both, depending on the version.
type queue struct {
	waiting []string
	// unpaired counts, for each prompt, how many more times it was removed than attached.
	unpaired map[string]int
}

// queuedCommand is what waited in the queue: a prompt, or a notice.
type queuedCommand struct {
	Type   string  `json:"type"`
	Mode   string  `json:"commandMode"`
	Prompt content `json:"prompt"`
}

// attachedTo is empty for a line with any other attachment, or none.
func attachedTo(l *line) queuedCommand {
	if l.Attachment == nil {
		return queuedCommand{}
	}
	var attached queuedCommand
	if checkpoint.Decode(l.Attachment, &attached) != nil || attached.Type != "queued_command" {
		return queuedCommand{}
	}
	return attached
}

// taken returns the prompt that a line shows the agent taking in, or "" if it shows none that is new.
func (q *queue) taken(l *line) string {
	if l.Type == "attachment" {
		attached := attachedTo(l)
		if attached.Type == "" || cmp.Or(attached.Mode, "prompt") != "prompt" {
			return ""
		}
		return q.once(attached.Prompt.text(), -1)
	}
	switch l.Operation {
	case "enqueue":
		q.waiting = append(q.waiting, l.Queued.text())
	case "dequeue":
		q.next(l.Queued.text())
	case "popAll":
		q.waiting = nil
	case "remove":
		return q.once(q.next(l.Queued.text()), 1)
	}
	return ""
}

// next takes a prompt off the queue: the one with this text, or else the oldest.
func (q *queue) next(text string) string {
	if len(q.waiting) == 0 {
		return text
	}
	at := max(slices.Index(q.waiting, text), 0)
	text = q.waiting[at]
	q.waiting = slices.Delete(q.waiting, at, at+1)
	return text
}

// once returns a prompt unless its other record came before. way is 1 for a removal, and -1 for an attachment.
func (q *queue) once(text string, way int) string {
	if q.unpaired == nil {
		q.unpaired = map[string]int{}
	}
	q.unpaired[text] += way
	if q.unpaired[text]*way <= 0 {
		return ""
	}
	return text
}
