package session

import (
	"cmp"
	"slices"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/failure"
	"egg-checkpoint/internal/text"
)

// Correction is a person's decision to stop the agent: they declined a call, or interrupted its work.
type Correction struct {
	Outcome checkpoint.Outcome `json:"outcome"`
	// Tool and Subject are empty if no call was under way.
	Tool    string `json:"tool"`
	Subject string `json:"subject"`
	// Said is what they said then, or next, unless it is so long that it was pasted.
	Said string          `json:"said"`
	At   checkpoint.Time `json:"at"`
}

func (d *Digest) addCorrections(calls []checkpoint.ToolCall, messages []checkpoint.Message, relative func(string) string) {
	var stops []Correction
	for _, call := range calls {
		if call.Outcome.ByPerson() {
			stops = append(stops, Correction{call.Outcome, call.Name, subjectOf(call, relative), string(call.Said), call.Timestamp})
		}
	}
	for _, message := range messages {
		if message.UUID != "" && message.Role != "assistant" && failure.IsInterruption(message.Text()) {
			stops = append(stops, Correction{Outcome: checkpoint.Interrupted, At: message.Timestamp})
		}
	}
	slices.SortStableFunc(stops, func(a, b Correction) int { return cmp.Compare(a.At, b.At) })
	// One key press may stop several calls and leave a note too. They share what was said, and count once.
	previous := ""
	replies := replies{messages: messages}
	for i, stop := range stops {
		said := cmp.Or(stop.Said, replies.after(stop.At))
		if len(said) <= longestRead || refusing().MatchString(said) {
			stop.Said = text.Clip(said, shortQuote)
		} else {
			stop.Said = ""
		}
		if i == 0 || said != previous || said == "" && stop.Tool != "" {
			d.Corrections = append(d.Corrections, stop)
		}
		previous = said
	}
}

// replies finds the person's next words after each of a rising series of times.
type replies struct {
	// messages are those not yet passed. If next is set, it is what the first of them has.
	messages []checkpoint.Message
	next     string
}

// after returns the person's next words, unless the agent spoke first.
func (r *replies) after(at checkpoint.Time) string {
	for len(r.messages) > 0 {
		message := r.messages[0]
		if message.Timestamp > at && message.Role == "user" && message.UUID != "" && r.next == "" {
			r.next = TypedPart(message.Text())
		}
		if message.Timestamp > at && (message.Role == "assistant" || r.next != "") {
			return r.next
		}
		r.messages = r.messages[1:]
		r.next = ""
	}
	return ""
}
