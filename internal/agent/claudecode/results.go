package claudecode

import (
	"egg-checkpoint/internal/agent"
	"egg-checkpoint/internal/failure"
)

func (r *fileReader) resultOf(b block, l *line) agent.Result {
	result := agent.Result{CallID: b.ToolUseID, Text: r.outputOf(b), Failed: b.IsError, At: r.clock}
	result.Outcome, result.Said = failure.ClaudeCodeNotice(result.Text, b.IsError)
	// A line has the details of only one result.
	if len(l.Message.Content) == 1 {
		result.Held = l.ToolUsage.Held
	}
	return result
}
