// Package recall tells an agent, unasked, what earlier sessions know. An Event goes in and a text comes out, which is mostly empty.
// It knows no agent's program: a hook turns its own input into an Event, and the text into its own reply.
package recall

import (
	"context"
	"slices"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/failure"
	"egg-checkpoint/internal/incident"
	"egg-checkpoint/internal/summary"
	"egg-checkpoint/internal/text"
)

// Event is the start of a session, or else a shell command that has ended.
type Event struct {
	// Session is the id that `capture` gives the session. Subagent tells its subagents apart, since each has a context of its own.
	Session, Subagent string
	Starts            bool
	// Output is all that Command printed. Failed says that the agent's program reported an error, or an exit code other than 0.
	// Where the program does not tell, a failed test or build is still known by its output.
	Command, Output string
	Failed          bool
}

// Past is what is known of other sessions in the same repository.
type Past interface {
	// Errors groups the failures that match a pattern.
	Errors(ctx context.Context, like *incident.Pattern) ([]incident.Group, error)
	// Sessions returns the checkpoints of the newest sessions that fit a filter, with their runs and digests.
	Sessions(ctx context.Context, filter checkpoint.Filter, most int) ([]summary.Row, error)
}

// Recaller answers the events of one session.
type Recaller struct {
	Past Past
	// Work selects the checkpoints of the work at hand. It returns an empty filter if nothing tells what that is.
	Work func() checkpoint.Filter
	// IsNew reports whether this is the first time that it is given a key for this session.
	IsNew func(key string) bool
}

// MayAnswer is false for most commands. It needs no store, so a hook asks it first.
func (e Event) MayAnswer() bool { return e.Starts || len(e.symptoms()) > 0 }

// symptoms returns what a command's output says went wrong, as far as that is worth a hint.
func (e Event) symptoms() []failure.Symptom {
	if e.Command == "" {
		return nil
	}
	call := checkpoint.ToolCall{Command: e.Command, Success: new(!e.Failed)}
	call = failure.DeriveOutcome(call, text.WithoutRecords(e.Output))
	if call.Outcome != checkpoint.Failed || failure.KindOf(e.Command) == failure.Lookup {
		return nil
	}
	return slices.DeleteFunc(failure.Symptoms(string(call.Excerpt)), needsNoHint)
}

// Answer returns the text for the agent's model, or "".
func (r Recaller) Answer(ctx context.Context, event Event) (string, error) {
	answer := r.hint
	if event.Starts {
		answer = r.brief
	}
	s, err := answer(ctx, event)
	if s == "" || err != nil {
		return "", err
	}
	return text.QuoteRecord(s), nil
}
