package capture

import (
	"context"
	"errors"
	"sync"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/ask"
)

// storedSessions tells what a store has of a session. A small store is listed at once. A large one is asked session by session,
// so that a capture costs the same however much others have stored. It is safe for concurrent use.
type storedSessions struct {
	mutex sync.Mutex
	known map[string][]checkpoint.Summary
	// list is nil where known has all, and after an error.
	list func(session string) (*ask.CheckpointList, error)
	err  error
}

// lookAt takes the number of sessions that will be asked for. Listing a few rows is quicker than asking for one session.
func lookAt(ctx context.Context, store ask.Answerer, sessions int) (*storedSessions, error) {
	small := min(200+2*sessions, 2000)
	list := func(selection ask.Selection) (*ask.CheckpointList, error) {
		ctx, cancel := context.WithTimeout(ctx, patience)
		defer cancel()
		return store.List(ctx, ask.ListLookup{Selection: selection})
	}
	newest, err := list(ask.Selection{Limit: small})
	if err != nil {
		return nil, err
	}
	s := &storedSessions{known: map[string][]checkpoint.Summary{}}
	if newest.More {
		s.list = func(id string) (*ask.CheckpointList, error) {
			return list(ask.Selection{Filter: checkpoint.Filter{Session: id}})
		}
		return s, nil
	}
	for _, row := range newest.Rows {
		s.known[row.SessionID] = append(s.known[row.SessionID], row.Summary)
	}
	return s, nil
}

// of returns a session's summaries, or none if they cannot be had.
func (s *storedSessions) of(session string) []checkpoint.Summary {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if summaries, asked := s.known[session]; asked || s.list == nil || session == "" {
		return summaries
	}
	s.known[session] = nil
	found, err := s.list(session)
	switch {
	case errors.Is(err, ask.ErrAmbiguous):
		// No session has this id, and several start with it.
	case err != nil:
		s.list, s.err = nil, err
	default:
		for _, row := range found.Rows {
			if row.SessionID == session {
				s.known[session] = append(s.known[session], row.Summary)
			}
		}
	}
	return s.known[session]
}

// listedIn returns the ids of those of some checkpoints that a store has.
func listedIn(ctx context.Context, store ask.Answerer, among []checkpoint.Summary) (map[string]bool, error) {
	sessions, err := lookAt(ctx, store, len(among))
	if err != nil {
		return nil, err
	}
	listed := map[string]bool{}
	for i := range among {
		for _, stored := range sessions.of(among[i].SessionID) {
			listed[stored.ID] = true
		}
	}
	return listed, sessions.err
}
