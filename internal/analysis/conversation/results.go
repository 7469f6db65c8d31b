package conversation

import (
	"cmp"
	"slices"
	"strings"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/analysis/failures"
)

// AssessedCalls returns a checkpoint's tool calls with their outcomes, which are derived where none was recorded.
func AssessedCalls(c *checkpoint.Checkpoint, messages []checkpoint.Message) []checkpoint.ToolCall {
	lacksOutcome := func(call checkpoint.ToolCall) bool {
		return call.Outcome == "" && call.Success != nil && (call.IsCommand() || call.Failed())
	}
	if !slices.ContainsFunc(c.ToolCalls, lacksOutcome) {
		return c.ToolCalls
	}
	outputs, _ := attachResults(messages, c.ToolCalls)
	calls := make([]checkpoint.ToolCall, len(c.ToolCalls))
	for i, call := range c.ToolCalls {
		calls[i] = failures.Assess(call, outputs[i])
	}
	return calls
}

// attachResults finds the messages that repeat a call's result, and returns each call's output:
// that message's text, which is whole where the call has only a summary. Nothing links the two but that text.
func attachResults(messages []checkpoint.Message, calls []checkpoint.ToolCall) (outputs []string, isResult []bool) {
	const telling = 40
	start := func(text string) string { return text[:min(len(text), telling)] }
	outputs, isResult = make([]string, len(calls)), make([]bool, len(messages))
	byStart := map[string][]int{}
	for i, message := range messages {
		// egg's recorder stores a result as the user's, with no UUID. What a person typed in a captured session has one.
		if message.Role == "tool_result" || message.Role == "user" && message.UUID == "" && i > 0 {
			byStart[start(message.Text())] = append(byStart[start(message.Text())], i)
		}
	}
	// An output that comes again is stored once.
	wholeOf := map[string]string{}
	for c, call := range calls {
		summary := string(call.Result)
		stem, _, _ := strings.Cut(strings.TrimSuffix(summary, "..."), "\n[… ")
		similar := byStart[start(summary)]
		at := slices.IndexFunc(similar, func(i int) bool {
			whole := messages[i].Text()
			return whole == summary || len(stem) >= telling && strings.HasPrefix(whole, stem) && endsAlike(whole, summary)
		})
		if at >= 0 {
			wholeOf[summary], isResult[similar[at]] = messages[similar[at]].Text(), true
			byStart[start(summary)] = slices.Delete(similar, at, at+1)
		}
		outputs[c] = cmp.Or(wholeOf[summary], summary)
	}
	return outputs, isResult
}

// endsAlike compares the ends, where a summary has kept one. Two runs of the same tests often start alike.
func endsAlike(whole, summary string) bool {
	_, end, _ := strings.Cut(summary, " bytes cut …]\n")
	return strings.HasSuffix(whole, end)
}
