package ask

import (
	"context"
	"fmt"

	"egg-checkpoint/internal/ask/param"
	"egg-checkpoint/internal/session"
)

// TranscriptRequest is the request of Transcript.
type TranscriptRequest struct {
	ShowRequest
	session.EntrySelection
}

// Params implements Request.
func (r *TranscriptRequest) Params() []param.Param {
	return append(r.ShowRequest.Params(),
		param.OneOf(&r.Role, "role", "ROLE", "Only this role", session.Roles()),
		param.Text(&r.Grep, "grep", "TEXT", "Only entries with this text or regular expression, in any case"),
		param.Switch(&r.Errors, "errors", "Only the tool calls that failed, also behind an exit code of 0"),
		param.Count(&r.Tail, "tail", "Only the last N of those"),
		param.Count(&r.Offset, "offset", "Skip the first N of those"),
		param.Count(&r.Limit, "limit", "Give at most N; 0 is all"),
	)
}

// Conversation is the answer of Transcript.
type Conversation struct {
	session.EntryPage
	Meta
}

// Transcript gives part of one checkpoint's conversation.
var Transcript = Declaration[*TranscriptRequest, *Conversation]{
	Description: Description{
		Name: "transcript", Route: "/api/v1/transcript", Paged: []string{"entries"},
		Summary: "Read a checkpoint's conversation, with its tool calls",
		Detail:  "Each message is given once.",
	},
	Defaults: func() *TranscriptRequest { return &TranscriptRequest{} },
	Answer: func(ctx context.Context, env *Env, r *TranscriptRequest) (*Conversation, error) {
		shown, err := findOrTrace(ctx, env, r.ID)
		if err != nil {
			return nil, err
		}
		answer := &Conversation{r.Select(shown.Checkpoint), shown.Meta}
		answer.Meta.Notes = answer.EntryPage.Notes(shown.Checkpoint)
		if answer.NextOffset != 0 {
			answer.Meta.Notes = append(answer.Meta.Notes, fmt.Sprintf("Use --offset %d for the next page.", answer.NextOffset))
		}
		return answer, nil
	},
}
