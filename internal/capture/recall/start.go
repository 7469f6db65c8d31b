package recall

import (
	"context"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/agent"
	"egg-checkpoint/internal/summary"
)

// The brief at a session's start is about so many sessions, in so many tokens.
const (
	briefSessions = 20
	briefTokens   = 500
)

func (r Recaller) brief(ctx context.Context, _ agent.Event) (string, error) {
	work := r.Work()
	if work == (checkpoint.Filter{}) {
		return "", nil
	}
	rows, err := r.Past.Sessions(ctx, work, briefSessions)
	if err != nil || len(rows) == 0 || !r.IsNew("brief") {
		return "", err
	}
	const footer = "These are only the newest sessions. `egg-checkpoint brief` has all."
	return r.Brief(work, rows, summary.BriefBytes(briefTokens)) + footer, nil
}
