package storetest

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/store"
	"egg-checkpoint/internal/store/layout"
	"egg-checkpoint/internal/testkit"
)

// session is a made-up conversation, as far as it has come. Each turn takes a minute, and costs 100 output tokens.
type session struct {
	id, repo  string
	messages  []checkpoint.Message
	responses []checkpoint.Response
	now       int
	// checkpointID, if set, takes the place of the id that its progress gives.
	checkpointID string
	lacksOpening bool
}

func minute(number int) checkpoint.Time {
	return checkpoint.At(time.Date(2026, 3, 2, 9, number, 0, 0, time.UTC))
}

// begin starts a session of acme/shop at some minute.
func begin(id string, at int) session { return session{id: id, repo: "acme/shop", now: at} }

func (s session) in(repo string) session {
	s.repo = repo
	return s
}

// forkedAs goes on under another id, at some minute. The copies are not marked, as when the first transcript has expired.
func (s session) forkedAs(id string, at int) session {
	s.id, s.now = id, at
	return s
}

func (s session) says(words ...string) session {
	for _, word := range words {
		s.now++
		message := checkpoint.Message{Role: "user", Content: checkpoint.Label(word), Timestamp: minute(s.now)}
		message.UUID = checkpoint.Label(fmt.Sprint(s.id, "-", s.now))
		response := checkpoint.Response{At: minute(s.now) + 1}
		response.Model, response.Output = "claude-opus-4-6", 100
		s.messages, s.responses = append(slices.Clip(s.messages), message), append(slices.Clip(s.responses), response)
	}
	return s
}

func (s session) checkpoint() *checkpoint.Checkpoint {
	startedAt := s.messages[0].Timestamp
	sum := sha256.Sum256(fmt.Append(nil, s.id, s.repo, startedAt, s.now))
	c := &checkpoint.Checkpoint{
		SessionStartedAt: startedAt, Session: checkpoint.Session{ID: s.id, StartedAt: startedAt},
		Transcript: &checkpoint.Transcript{Messages: s.messages, MessageCount: int64(len(s.messages))},
		Usage:      &checkpoint.Usage{Responses: s.responses},
	}
	c.Header = checkpoint.Header{
		ID: cmp.Or(s.checkpointID, fmt.Sprintf("ckpt-%x", sum[:8])), Trigger: checkpoint.TriggerSessionEnd, SessionID: s.id, AgentType: "coder",
		Repo: checkpoint.Label(s.repo), CreatedAt: minute(s.now) + 2, Title: s.messages[0].Content, Program: "claude-code",
	}
	c.Usage.AddUpResponses()
	if !s.lacksOpening {
		c.Opening = c.FindOpening()
	}
	return c
}

func additionsOf(scope store.Scope, sessions []session) (additions []store.Addition) {
	for _, s := range sessions {
		c := s.checkpoint()
		content := func() ([]byte, error) { return scope.Stamp(testkit.Must(layout.Encode(c))) }
		additions = append(additions, store.Addition{Summary: c.Summarize(), Content: content, Scope: scope})
	}
	return additions
}

// loose returns the sessions as a view that no store keeps.
func loose(sessions ...session) store.View {
	additions := additionsOf(nil, sessions)
	view := &store.Loose{Content: func(number int) ([]byte, error) { return additions[number].Content() }}
	for i := range additions {
		view.Summaries = append(view.Summaries, additions[i].Summary)
	}
	return view
}
