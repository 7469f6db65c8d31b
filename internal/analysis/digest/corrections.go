package digest

import (
	"cmp"
	"slices"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/analysis/failures"
	"egg-checkpoint/internal/analysis/prompt"
)

// Correction is a person's decision to stop the agent: they declined a call, or interrupted its work.
type Correction struct {
	Outcome checkpoint.Outcome `json:"outcome"`
	// Tool and Subject are empty if no call was under way.
	Tool    string `json:"tool"`
	Subject string `json:"subject"`
	// Said is what they said then, or next.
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
		if message.UUID != "" && message.Role != "assistant" && failures.IsInterruption(message.Text()) {
			stops = append(stops, Correction{Outcome: checkpoint.Interrupted, At: message.Timestamp})
		}
	}
	slices.SortStableFunc(stops, func(a, b Correction) int { return cmp.Compare(a.At, b.At) })
	// One key press may stop several calls and leave a note too. They share what was said, and count once.
	previous := ""
	for i, stop := range stops {
		said := cmp.Or(stop.Said, saidAfter(stop.At, messages))
		stop.Said = Clip(said, shortQuote)
		if i == 0 || said != previous || said == "" && stop.Tool != "" {
			d.Corrections = append(d.Corrections, stop)
		}
		previous = said
	}
}

// saidAfter returns the person's next words, unless the agent spoke first.
func saidAfter(at checkpoint.Time, messages []checkpoint.Message) string {
	for _, message := range messages {
		if message.Timestamp <= at {
			continue
		}
		if message.Role == "assistant" {
			return ""
		}
		text := prompt.Typed(message.Text())
		if message.Role == "user" && message.UUID != "" && text != "" {
			return text
		}
	}
	return ""
}
