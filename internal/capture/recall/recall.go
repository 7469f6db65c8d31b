// Package recall tells an agent, unasked, what earlier sessions know. An Event goes in and a text comes out, which is mostly empty.
// It knows no agent's program: a hook turns its own input into an Event, and the text into its own reply.
package recall

import (
	"context"
	"slices"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/agent"
	"egg-checkpoint/internal/failure"
	"egg-checkpoint/internal/incident"
	"egg-checkpoint/internal/summary"
	"egg-checkpoint/internal/text"
)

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
	// Brief writes the brief of some sessions of that work, in at most so many bytes.
	Brief func(work checkpoint.Filter, rows []summary.Row, maxBytes int) string
	// IsNew reports whether this is the first time that it is given a key for this session.
	IsNew func(key string) bool
}

// MayAnswer is false for most commands. It needs no store, so a hook asks it first.
func MayAnswer(e agent.Event) bool { return e.Starts || len(symptomsOf(e)) > 0 }

// symptomsOf returns what a command's output says went wrong, as far as that is worth a hint.
func symptomsOf(e agent.Event) []failure.Symptom {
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
func (r Recaller) Answer(ctx context.Context, event agent.Event) (string, error) {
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
