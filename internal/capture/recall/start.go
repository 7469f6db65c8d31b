package recall

import (
	"context"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/agent"
	"egg-checkpoint/internal/summary"
)

// The brief at a session's start is about so many sessions, in so many tokens.
const (
	briefSessions         = 3
	briefPipelineSessions = 20
	briefTokens           = 500
)

func (r Recaller) brief(ctx context.Context, _ agent.Event) (string, error) {
	work := r.Work()
	if work == (checkpoint.Filter{}) {
		return "", nil
	}
	most := briefSessions
	if work.Branch == "" {
		most = briefPipelineSessions
	}
	rows, err := r.Past.Sessions(ctx, work, most)
	if err != nil || len(rows) == 0 || !r.IsNew("brief") {
		return "", err
	}
	const footer = "These are only the newest sessions. `egg-checkpoint brief` has all."
	written := summary.WriteBrief(rows, summary.BriefRequest{Filter: work, MaxBytes: summary.BriefBytes(briefTokens)})
	return written.Markdown + footer, nil
}
