package checkpoint

import "strings"

// RunID is equal for the checkpoints of one run. It has no repository, since a run may span several, and they get renamed.
type RunID struct {
	Session   string
	StartedAt Time
	// Sender stands for the limited token whose session it is, if it is one's.
	Sender string
}

// Senders knows which sessions are a limited token's, and so gives each checkpoint its RunID.
//
// Such a token chooses its session ids freely. So in a repository where one has delivered a session, that session
// is the token's, and is never joined with one of the same id in a repository that the token cannot see.
type Senders map[sessionInRepo]string

type sessionInRepo struct{ session, repo string }

func sessionOf(h *Header) sessionInRepo {
	return sessionInRepo{h.SessionID, strings.ToLower(string(h.Repo))}
}

// Note takes in a checkpoint's DeliveredBy. Note all the checkpoints of a session before asking for their runs.
func (s Senders) Note(h *Header, deliveredBy string) {
	if deliveredBy != "" {
		s[sessionOf(h)] = max(s[sessionOf(h)], deliveredBy)
	}
}

// RunOf returns the run of a checkpoint whose session started at some time.
func (s Senders) RunOf(h *Header, startedAt Time) RunID {
	run := RunID{Session: h.SessionID, StartedAt: startedAt}
	if len(s) > 0 {
		run.Sender = s[sessionOf(h)]
	}
	return run
}

// EndsLast orders two checkpoints of one instant: a commit recorded after its session's end must not undo that end.
func EndsLast(a, b *Header) int { return min(len(a.Status), 1) - min(len(b.Status), 1) }
