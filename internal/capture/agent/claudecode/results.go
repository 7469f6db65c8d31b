package claudecode

import (
	"egg-checkpoint/internal/capture"
	"egg-checkpoint/internal/failure"
)

func (r *fileReader) resultOf(b block, l *line) capture.Result {
	result := capture.Result{CallID: b.ToolUseID, Text: r.outputOf(b), Failed: b.IsError, At: r.clock}
	result.Outcome, result.Said = failure.ClaudeCodeNotice(result.Text, b.IsError)
	// A line has the details of only one result.
	if len(l.Message.Content) == 1 {
		result.Held = l.ToolUsage.Held
	}
	return result
}
