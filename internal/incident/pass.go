package incident

import "egg-checkpoint/internal/failure"

// Pass is the call that passed after a failure, with what preceded it. Nobody saw which of the actions was the cause, if any was.
type Pass struct {
	Entry   int    `json:"entry"`
	Subject string `json:"subject"`
	// Reworded says that the failed command was not seen to pass: a command much like it was, right after.
	Reworded bool `json:"reworded,omitzero"`
	// Removed and Added are the words in which its command differs from the failed one.
	Removed string `json:"removed,omitzero"`
	Added   string `json:"added,omitzero"`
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
func (h *history) passAfter(f failure.FailedCall) *Pass {
	passed := f.FixedBy
	if f.RewordedBy > 0 && (passed == 0 || f.RewordedBy+maxRetryDistance < passed) {
		passed = f.RewordedBy
	}
	if passed == 0 {
		return nil
	}
	first, count := h.between(f.Call, passed)
	pass := &Pass{
		Entry: h.numberOf(passed), Subject: h.subjectOf(passed), Reworded: passed != f.FixedBy,
		Steps: first, MoreSteps: count - len(first),
	}
	failed, later := &h.calls[f.Call], &h.calls[passed]
	if len(failed.Parameters)+len(later.Parameters) > maxComparedBytes {
		return pass
	}
	if f.Kind == failure.Check && failed.Subject() != later.Subject() && !pass.Reworded {
		if failure.ChangesBeforeCheck(later.Subject()) && pass.MoreSteps == 0 {
			pass.Steps = append(pass.Steps, Action{Kind: Ran, Entry: pass.Entry, Text: pass.Subject})
		}
		if pass.changes() == 0 && !failure.SharesCheck(failed.Subject(), later.Subject()) {
			// Another program that passes on the same code has not got past the error.
			return nil
		}
	}
	pass.Removed, pass.Added = differenceOf(failed, later)
	return pass
}

// maxComparedBytes bounds two calls whose commands are compared, since one long call may be the pass of many failures.
const maxComparedBytes = 16 << 10

// changes counts the edits and commands before the pass, taking those that were not kept for such.
func (p *Pass) changes() int {
	count := p.MoreSteps
	for _, action := range p.Steps {
		if action.Kind != Said {
			count++
		}
	}
	return count
}

// length is how many steps the fix took. A second try that passed as it was shows no fix, so it counts as many.
func (p *Pass) length() int {
	const unexplained = 5
	if p.changes() == 0 && !p.Reworded && p.Removed == "" && p.Added == "" {
		return unexplained
	}
	return max(p.changes(), 1)
}

func (p *Pass) dropActions() {
	p.MoreSteps += len(p.Steps)
	p.Steps = []Action{}
}
