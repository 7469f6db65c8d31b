package session

import (
	"cmp"
	"slices"
	"strings"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/failure"
	"egg-checkpoint/internal/shell"
	"egg-checkpoint/internal/text"
)

// Failure is a tool call that failed, however often. All but Count is from the last time.
type Failure struct {
	Key     string `json:"key"`
	Tool    string `json:"tool"`
	Subject string `json:"subject"`
	// Result has the lines that say what went wrong.
	Result string          `json:"result"`
	At     checkpoint.Time `json:"at"`
	Count  int             `json:"count"`
	// Fixed says that a later call in this run covered or reworded it, and passed.
	// Otherwise it was not seen to pass, and may or may not fail still.
	Fixed bool         `json:"fixed"`
	Kind  failure.Kind `json:"kind"`
	// Debt is what must pass to fix a check, in this run or another.
	Debt failure.Requirement `json:"to_pass,omitzero"`
}

// Pass is the last success of a command. Key equals that of the same command's Failure, and is empty if only Checks passed.
type Pass struct {
	Key    string               `json:"key"`
	At     checkpoint.Time      `json:"at"`
	Checks []failure.Invocation `json:"checks,omitzero"`
}

// IsCommand reports whether the call ran a shell command. A server of an earlier release gives no Kind.
func (f Failure) IsCommand() bool {
	return f.Kind != failure.Tool && f.Kind != "" || strings.EqualFold(f.Tool, "bash")
}

// IsOpen reports whether it is work left undone: a command that does more than look, and was not seen to pass.
func (f Failure) IsOpen() bool { return f.IsCommand() && f.Kind != failure.Lookup && !f.Fixed }

// ByUrgency returns failures with open checks first, then other open commands, then what else was not seen to pass.
// Within each, the newest is first.
func ByUrgency(list []Failure) []Failure {
	rank := func(f Failure) int {
		return slices.Index([]bool{f.IsOpen() && f.Kind == failure.Check, f.IsOpen(), f.Kind == failure.Check, !f.Fixed, true}, true)
	}
	list = slices.Clone(list)
	slices.SortStableFunc(list, func(a, b Failure) int { return cmp.Or(rank(a)-rank(b), cmp.Compare(b.At, a.At)) })
	return list
}

// ForReading is ByUrgency without what only serves to compare runs.
func ForReading(list []Failure) []Failure {
	list = ByUrgency(list)
	for i := range list {
		list[i].Debt = failure.Requirement{}
	}
	return list
}

func (d *Digest) addFailures(c *Conversation) {
	calls, relative := c.ToolCalls, c.Checkouts.Relative
	failedCalls, passes := c.Trace()
	places := map[string]int{}
	for _, failed := range failedCalls {
		place, failedBefore := places[failed.Key]
		if !failedBefore {
			place = len(d.Failures)
			places[failed.Key] = len(d.Failures)
			d.Failures = append(d.Failures, Failure{})
		}
		call := calls[failed.Call]
		d.Failures[place] = Failure{
			Key: failed.Key, Tool: call.Name, Subject: subjectOf(call, relative), Result: failed.Excerpt,
			At: call.Timestamp, Count: d.Failures[place].Count + 1, Fixed: failed.IsSettled(), Kind: failed.Kind,
		}
		if failed.Kind == failure.Check {
			d.Failures[place].Debt = failed.Requirement
		}
	}
	clear(places)
	for _, pass := range passes {
		latest := Pass{pass.Key, calls[pass.Call].Timestamp, pass.Checks}
		if place, passedBefore := places[pass.Key]; passedBefore && pass.Key != "" {
			d.Passes[place] = latest
			continue
		}
		places[pass.Key] = len(d.Passes)
		d.Passes = append(d.Passes, latest)
	}
}

// subjectOf names a file from the top of its repository.
func subjectOf(call checkpoint.ToolCall, relative func(string) string) string {
	subject := call.Subject()
	if call.IsCommand() {
		subject = shell.WithShortHeredocs(subject)
	} else if IsAbsPath(subject) {
		subject = cmp.Or(relative(subject), subject)
	}
	return text.Clip(subject, shortQuote)
}
