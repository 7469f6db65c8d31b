package session

import (
	"cmp"
	"slices"
	"strings"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/failure"
)

// assess gives a call its outcome, and keeps of what was said at it only the person's own words.
func assess(call checkpoint.ToolCall, output string) checkpoint.ToolCall {
	call = failure.DeriveOutcome(call, output)
	if isNotice(string(call.Said)) {
		call.Said = ""
	}
	return call
}

const (
	// startBytes is how much of a result is enough to tell it from most others.
	startBytes = 40
	// maxSimilar is how many results that start alike are tried for one call. A result that is not found stays an entry of its own.
	maxSimilar = 256
	// maxRepeatedBytes bounds the output that is given again to later calls. Past it, they keep their summaries.
	maxRepeatedBytes = 1 << 20
)

// attachResults finds the messages that repeat a call's result, and returns each call's output:
// that message's text, which is whole where the call has only a summary. Nothing links the two but that text.
func attachResults(messages []checkpoint.Message, calls []checkpoint.ToolCall) (outputs []string, isResult []bool) {
	outputs = make([]string, len(calls))
	isResult = make([]bool, len(messages))
	byStart := resultsByStart(messages)
	// An output that comes again is stored once.
	wholeOf := map[string]string{}
	repeatedBytes := 0
	for c, call := range calls {
		summary := string(call.Result)
		isWhole := matcherOf(summary)
		similar := byStart[startOf(summary)]
		at := slices.IndexFunc(similar[:min(len(similar), maxSimilar)], func(i int) bool { return isWhole(messages[i].Text()) })
		switch whole := wholeOf[summary]; {
		case at >= 0:
			isResult[similar[at]] = true
			outputs[c] = messages[similar[at]].Text()
			wholeOf[summary] = outputs[c]
			// Moving the few before it is less work than moving all after it.
			copy(similar[1:], similar[:at])
			byStart[startOf(summary)] = similar[1:]
		case len(whole) > len(summary) && repeatedBytes+len(whole) > maxRepeatedBytes:
			outputs[c] = summary
		default:
			outputs[c] = cmp.Or(whole, summary)
			repeatedBytes += max(len(whole)-len(summary), 0)
		}
	}
	return outputs, isResult
}

func startOf(text string) string { return text[:min(len(text), startBytes)] }

// resultsByStart lists the indexes of the messages that may be a call's result.
func resultsByStart(messages []checkpoint.Message) map[string][]int {
	byStart := map[string][]int{}
	for i, message := range messages {
		// egg's recorder stores a result as the user's, with no UUID. What a person typed in a captured session has one.
		if message.Role == "tool_result" || message.Role == "user" && message.UUID == "" && i > 0 {
			start := startOf(message.Text())
			byStart[start] = append(byStart[start], i)
		}
	}
	return byStart
}

// matcherOf returns a test of whether a text is the one that a summary was cut from.
// It compares the ends too, where the summary has kept one, since two runs of the same tests often start alike.
func matcherOf(summary string) func(whole string) bool {
	start, _, _ := strings.Cut(strings.TrimSuffix(summary, "..."), "\n[… ")
	_, end, _ := strings.Cut(summary, " bytes cut …]\n")
	return func(whole string) bool {
		return whole == summary || len(start) >= startBytes && strings.HasPrefix(whole, start) && strings.HasSuffix(whole, end)
	}
}
