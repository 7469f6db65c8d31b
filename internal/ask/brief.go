package ask

import (
	"cmp"
	"context"
	"strings"
	"time"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/summary"

	"egg-checkpoint/internal/ask/param"
	"egg-checkpoint/internal/base/fault"
)

// BriefRequest is the request of Brief.
type BriefRequest struct {
	Selection
	For       string
	MaxTokens int
}

// Params implements Request.
func (r *BriefRequest) Params() []param.Param {
	maxTokens := param.Count(&r.MaxTokens, "max_tokens", "Give at most N tokens, of 4 characters")
	readCount := maxTokens.Set
	maxTokens.Set = func(value string, now time.Time) error {
		if err := readCount(value, now); err != nil {
			return err
		}
		return summary.CheckBriefTokens(r.MaxTokens)
	}
	role := param.Text(&r.For, "for", "ROLE", "Put first what was addressed to this role")
	return append([]param.Param{role, maxTokens}, r.Selection.Params()...)
}

// Handoff is the answer of Brief.
type Handoff struct {
	summary.Brief
	Meta

	rows    []summary.Row
	request summary.BriefRequest
}

// Within writes the same handoff again, in at most so many bytes of Markdown.
func (h *Handoff) Within(maxBytes int) summary.Brief {
	request := h.request
	request.MaxBytes = maxBytes
	return summary.WriteBrief(h.rows, request)
}

// Brief writes a handoff.
var Brief = Declaration[*BriefRequest, *Handoff]{
	Description: Description{
		Name: "brief", Route: "/api/v1/brief", Paged: []string{"markdown"},
		Summary: "Write a handoff for the next agent, in Markdown",
		Detail: "It starts with where the work stands, only quotes, and calls no model.\n" +
			"Without a filter, it is about the sandbox's pipeline or the current branch.",
	},
	Defaults: func() *BriefRequest { return &BriefRequest{MaxTokens: summary.DefaultBriefTokens} },
	Answer:   answerBrief,
}

func answerBrief(ctx context.Context, env *Env, r *BriefRequest) (*Handoff, error) {
	var everything checkpoint.Filter
	if r.Filter == everything && env.Machine != nil {
		r.Filter = env.Machine.CurrentWork(ctx)
	}
	if r.Filter == everything {
		return nil, fault.Usagef("a brief needs --pipeline, --branch or another filter: EGG_PIPELINE_ID is not set, and no branch is checked out")
	}
	found, err := list(ctx, env, ListLookup{Selection: r.Selection, Include: []string{WithRun, WithDigest}})
	if err != nil {
		return nil, err
	}
	role := checkpoint.Keyword(r.For)
	if _, listed := checkpoint.StoredType(role); !listed && role != "" {
		found.Warn(Note, "--for %.40q is none of the usual roles: %s", r.For, strings.Join(checkpoint.Agents(), ", "))
	}
	handoff := handoffOf(ctx, env, r.Filter, found, false)
	handoff.request.For = role
	if last := lastPersonal(found.Rows); last != nil && env.Machine != nil {
		handoff.request.Resume = env.Machine.ResumeCommand(&last.Header)
	}
	handoff.Brief = handoff.Within(summary.BriefBytes(r.MaxTokens))
	return handoff, nil
}

// handoffOf adds costs and what git knows to some rows, which have their runs and digests.
func handoffOf(ctx context.Context, env *Env, filter checkpoint.Filter, found *CheckpointList, quick bool) *Handoff {
	request := summary.BriefRequest{Filter: filter, Zone: env.Now.Location(), Incomplete: found.Incomplete(), Cut: found.More}
	if lastPersonal(found.Rows) != nil {
		priceRows(env, found)
		var err error
		request.Standing, err = standingOf(ctx, env, &request, quick)
		if err = cmp.Or(err, ctx.Err()); err != nil {
			request.Standing.MayLackCommits = true
			found.Warn(Note, "the brief may lack the last commits and the merge: %v", err)
		}
	}
	return &Handoff{Meta: found.Meta, rows: found.Rows, request: request}
}

// gitPatience is how long a session's start waits for what git knows.
const gitPatience = 60 * time.Millisecond

// QuickBrief writes the brief of some rows for a session that is starting. It leaves out what git is slow to tell.
func QuickBrief(ctx context.Context, env *Env, filter checkpoint.Filter, rows []summary.Row, maxBytes int) string {
	ctx, cancel := context.WithTimeout(ctx, gitPatience)
	defer cancel()
	return handoffOf(ctx, env, filter, &CheckpointList{Rows: rows}, true).Within(maxBytes).Markdown
}

// lastPersonal returns the newest of some rows that is of a person's own session, or nil.
func lastPersonal(rows []summary.Row) *summary.Row {
	for i := range rows {
		if summary.IsPersonal(&rows[i].Header) {
			return &rows[i]
		}
	}
	return nil
}
