package session

import (
	"sync"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/failure"
)

// Conversation is a checkpoint with what several analyses need of it. Each is worked out once, and must not be changed.
type Conversation struct {
	// Checkpoint's calls have their outcomes, which are derived where none was recorded.
	*checkpoint.Checkpoint
	// Messages are the distinct ones.
	Messages  []checkpoint.Message
	Checkouts Checkouts
	// Entries has the messages and the calls in order.
	Entries func() []Entry
	// TestRuns has the calls that ran tests, or may have.
	TestRuns func() []failure.TestRun
	// Trace follows each failure to the pass that fixes it.
	Trace func() ([]failure.FailedCall, []failure.PassedCall)
}

// ConversationOf returns a checkpoint's conversation.
func ConversationOf(stored *checkpoint.Checkpoint) *Conversation {
	c := &Conversation{Checkpoint: new(*stored), Messages: stored.DistinctMessages(), Checkouts: CheckoutsOf(stored)}
	outputs, isResult := attachResults(c.Messages, stored.ToolCalls)
	c.ToolCalls = make([]checkpoint.ToolCall, len(stored.ToolCalls))
	for i, call := range stored.ToolCalls {
		c.ToolCalls[i] = assess(call, outputs[i])
	}
	c.Entries = sync.OnceValue(func() []Entry { return c.entries(outputs, isResult) })
	c.TestRuns = sync.OnceValue(func() []failure.TestRun { return failure.TestRuns(c.ToolCalls, outputs, c.Checkouts.Relative) })
	c.Trace = sync.OnceValues(func() ([]failure.FailedCall, []failure.PassedCall) {
		return failure.Trace(c.ToolCalls, c.Checkouts.Relative)
	})
	return c
}
