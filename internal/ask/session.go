package ask

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/base/fault"
	"egg-checkpoint/internal/summary"
)

// find looks up the checkpoint that a name stands for. If it is no checkpoint or commit, it may be a session.
func find(ctx context.Context, env *Env, name string) (*Found, error) {
	shown, err := findCheckpoint(ctx, env, name)
	couldBeSession := errors.Is(err, ErrNotFound) || fault.IsUsage(err) && env.Machine == nil
	if !couldBeSession || strings.HasPrefix(name, "ckpt-") {
		return shown, err
	}
	last, sessionErr := lastOfSession(ctx, env, strings.TrimSpace(name))
	if sessionErr != nil && !fault.IsUsage(sessionErr) {
		return nil, sessionErr
	}
	if last == "" {
		return nil, err
	}
	return findCheckpoint(ctx, env, last)
}

// lastOfSession returns the id of a session's newest checkpoint that is more than a stub, or "" if there is no such session.
func lastOfSession(ctx context.Context, env *Env, session string) (id string, err error) {
	if session == "" {
		return "", nil
	}
	found, err := env.Store.List(ctx, ListLookup{Selection: Selection{Filter: checkpoint.Filter{Session: session}}})
	if err != nil || len(found.Rows) == 0 {
		return "", err
	}
	// Ties in time are in the order written, so the last of them is the newest.
	rows := slices.Clone(found.Rows)
	slices.SortStableFunc(rows, func(a, b summary.Row) int { return cmp.Compare(a.CreatedAt, b.CreatedAt) })
	for _, row := range slices.Backward(rows) {
		if row.MessageCount+row.ToolCallCount > 0 {
			return row.ID, nil
		}
	}
	return rows[len(rows)-1].ID, nil
}
