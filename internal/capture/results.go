package capture

import (
	"strings"

	"egg-checkpoint/checkpoint"
)

// Result is what a tool gave back, in terms that are the same for every agent.
type Result struct {
	// CallID is the ID of its Call. Text is the whole output.
	CallID, Text string
	// Failed says that the agent's program reported an error, or an exit code other than 0.
	Failed bool
	At     checkpoint.Time
}

// Result gives a call its outcome. The text is also a message, which is where search looks.
func (s *Session) Result(result Result) {
	if result.CallID != "" && !s.isNew("result of", result.CallID) {
		return
	}
	text := s.clean("", result.Text, resultBytes)
	if strings.TrimSpace(text) != "" && s.isNew("tool_result", fingerprint(text)) {
		s.messages = append(s.messages, checkpoint.Message{Role: "tool_result", Content: checkpoint.Label(text), Timestamp: result.At})
	}
	if i, known := s.calls[result.CallID]; known {
		s.toolCalls[i].Result, s.toolCalls[i].Success = checkpoint.Label(shorten(text, summaryBytes)), new(!result.Failed)
	}
}
