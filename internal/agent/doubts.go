package agent

import (
	"slices"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/failure"
)

// Doubt is a sign that an agent's program now writes what its reader does not know.
type Doubt struct {
	Program string `json:"program"`
	// Version is "" where the transcript does not say.
	Version string `json:"version"`
	// What is a phrase, such as "replies with no tokens".
	What string `json:"what"`
}

const (
	repliesWithoutTokens = "replies with no tokens"
	unreadTokens         = "tokens that cannot be read"
	unreadConversation   = "lines but no conversation that can be read"
)

// Doubt notes usage in a form that the reader does not know. It is Unrecorded, and `capture` and `doctor` also warn of it.
func (s *Session) Doubt(what string) {
	s.Unrecorded(what)
	if !slices.Contains(s.doubts, what) {
		s.doubts = append(s.doubts, what)
	}
}

// doubtTokens looks for answered turns that began after the last counted response.
// Once any has been counted, one such turn is no sign: some programs write a turn's tokens only at its end.
func (s *Session) doubtTokens() {
	var counted checkpoint.Time
	for _, response := range s.responses {
		if response.Tokens != (checkpoint.Tokens{}) || response.AgentCost > 0 {
			counted = max(counted, response.At, 1)
		}
	}
	var turns int
	var isAsked, isAnswered bool
	for _, message := range s.messages {
		switch {
		case counted != 0 && message.Timestamp <= counted:
		case message.Role == "user":
			isAsked, isAnswered = true, false
		case isAsked && (message.Role == "assistant" || message.Role == "tool_result"):
			isAsked, isAnswered = false, true
			turns++
		case isAnswered && failure.IsInterruption(string(message.Content)):
			isAnswered = false
			turns--
		}
	}
	if turns > 1 || turns == 1 && counted == 0 {
		s.Doubt(repliesWithoutTokens)
	}
}

// Doubts lists the signs of a new format in a transcript that Read has read.
func (r *Reading) Doubts() (doubts []Doubt) {
	var version string
	isEmpty := true
	for _, s := range r.Sessions {
		version, isEmpty = s.Label(s.Version), isEmpty && s.IsEmpty()
		for _, what := range s.doubts {
			doubts = append(doubts, Doubt{r.program, version, what})
		}
		// A crash cuts one line short.
		if s.UnreadLines > 1 {
			doubts = append(doubts, Doubt{r.program, version, unreadTokens})
		}
	}
	if isEmpty && r.BadLines > 1 {
		return []Doubt{{r.program, version, unreadConversation}}
	}
	return doubts
}
