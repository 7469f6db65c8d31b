package incident

import "egg-checkpoint/internal/failure"

// Pass is the call that passed after a failure, with what preceded it. Nobody saw which of the actions was the cause, if any was.
type Pass struct {
	Entry   int    `json:"entry"`
	Subject string `json:"subject"`
	// Reworded says that the failed command was not seen to pass: a command much like it was, right after.
	Reworded bool `json:"reworded,omitzero"`
	// Steps are things that were done after the failure. MoreSteps counts the rest.
	Steps     []Action `json:"preceded_by"`
	MoreSteps int      `json:"more_steps"`
}

// The kinds of Action.
const (
	Said   = "said"
	Edited = "edited"
	Ran    = "ran"
)

// Action is one thing that an agent did. Its Text is the agent's words, a file's path or a command.
type Action struct {
	Kind  string `json:"kind"`
	Entry int    `json:"entry"`
	Text  string `json:"text"`
	// Removed and Added are the start of what an edit changed, where the tool's call shows that.
	Removed string `json:"removed,omitzero"`
	Added   string `json:"added,omitzero"`
}

// Of the actions before a pass, the first storedActions are kept, and a Group shows shownActions of those.
const storedActions, shownActions = 24, 10

// maxRetryDistance is within how many calls of a reworded command the failed one itself may pass, and then counts instead.
const maxRetryDistance = 5

// passAfter returns nil if no later call got past a failure. It takes failures in the order of their calls.
func (h *history) passAfter(failure failure.FailedCall) *Pass {
	passed := failure.FixedBy
	reworded := h.rewordingOf(failure)
	if reworded > 0 && (passed == 0 || reworded+maxRetryDistance < passed) {
		passed = reworded
	}
	if passed == 0 {
		return nil
	}
	first, count := h.between(failure.Call, passed)
	return &Pass{
		Entry: h.numberOf(passed), Subject: h.subjectOf(passed), Reworded: passed != failure.FixedBy,
		Steps: first, MoreSteps: count - len(first),
	}
}

func (p *Pass) dropActions() {
	p.MoreSteps += len(p.Steps)
	p.Steps = []Action{}
}

// rewordingOf returns the command, among the next few calls, that is a failed one in other words and passed, or 0.
func (h *history) rewordingOf(f failure.FailedCall) int {
	const nearby = 3
	failed := &h.calls[f.Call]
	if !failed.IsCommand() {
		return 0
	}
	for i := f.Call + 1; i <= f.Call+nearby && i < len(h.calls); i++ {
		call := &h.calls[i]
		isCandidate := call.IsCommand() && call.Passed() && call.Subagent == failed.Subagent
		if isCandidate && failure.Rewords(call.Subject(), failed.Subject(), f.Excerpt) {
			return i
		}
	}
	return 0
}
