package agent

import "egg-checkpoint/checkpoint"

const outputRole = "tool_result"

// keptOutputs says how much of the tools' output a session holds.
type keptOutputs struct {
	bytes int
	// halvings counts how often the size of each has been halved.
	halvings int
}

func (k keptOutputs) limit() int { return resultBytes >> k.halvings }

// keepOutput adds a tool's output as a message. Once the outputs outgrow a checkpoint, it cuts them all further,
// so that a long transcript is never held in memory.
func (s *Session) keepOutput(output string, at checkpoint.Time) {
	if s.outputs.halvings > 0 {
		output = shorten(output, s.outputs.limit())
	}
	s.messages = append(s.messages, checkpoint.Message{Role: outputRole, Content: checkpoint.Label(output), Timestamp: at})
	s.outputs.bytes += len(output)
	if s.outputs.bytes <= largestCheckpoint || s.outputs.limit()/2 < summaryBytes {
		return
	}
	s.outputs = keptOutputs{halvings: s.outputs.halvings + 1}
	for i := range s.messages {
		if message := &s.messages[i]; message.Role == outputRole {
			message.Content = checkpoint.Label(shorten(string(message.Content), s.outputs.limit()))
			s.outputs.bytes += len(message.Content)
		}
	}
}
