package agent

import (
	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/failure"
	"egg-checkpoint/internal/text"
)

// running is a command that went on in the background after its call's result.
type running struct {
	exposure
	// isJudged says that its output has been seen, which tells more than its exit code.
	isJudged bool
}

// Finish gives a command that went on in the background its outcome, from its whole output. It passes over any other call.
func (s *Session) Finish(result Result) {
	if command := s.running[result.CallID]; command != nil && !command.isJudged {
		s.FinishUnseen(result)
		command.isJudged = true
	}
}

// FinishUnseen is Finish where only the exit code is known. A later Finish takes its place.
func (s *Session) FinishUnseen(result Result) {
	command := s.running[result.CallID]
	if command == nil || command.isJudged {
		return
	}
	// The output is a message already, where its secrets were counted.
	counted := s.redactions
	output := text.WithoutRecords(result.Text)
	shown, _ := s.redactor.Text(s.hideOutput(command.exposure, output))
	s.redactions = counted

	i := s.calls[result.CallID]
	call := s.toolCalls[i]
	call.Success, call.Outcome, call.Excerpt, call.Echoed = new(!result.Failed), "", "", nil
	if shown != "" {
		call.Result = checkpoint.Label(shorten(shown, summaryBytes))
	}
	s.noteCommits(output)
	s.toolCalls[i] = failure.SetOutcome(call, output, func(string) string { return shown })
}
