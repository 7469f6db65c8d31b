package cmd

import (
	"context"
	"errors"
	"strings"

	"egg-checkpoint/internal/base/fault"
	"egg-checkpoint/internal/query"
	"egg-checkpoint/internal/query/reader"
	"egg-checkpoint/internal/store/locate"
)

const referenceArgument = "a checkpoint id or a commit SHA"

// findCheckpoint also takes git's names for a commit, such as HEAD, and waits for one that a hook has only just noted.
func (a *app) findCheckpoint(ctx context.Context, argument string) (*query.Shown, error) {
	reference, err := query.ParseReference(argument)
	if errors.Is(err, query.ErrNotFound) && !a.settings.Demo {
		if sha, gitErr := locate.Commit(ctx, a.git(), a.settings, argument); gitErr == nil {
			reference, err = query.ParseReference(sha)
		}
	}
	if err != nil {
		return nil, err
	}
	show := func(r *reader.Reader) (*query.Shown, error) { return r.Show(ctx, reference) }
	// The spool is looked at first: by the time of the answer, it may have been delivered.
	spool, hasSpool := spoolOf(a.settings)
	waiting := hasSpool && len(spool.Undelivered()) > 0
	shown, err := read(a, show)
	if err == nil || !waiting || errors.Is(err, query.ErrAmbiguous) {
		return shown, err
	}
	if a.settings.Background && spool.AwaitDelivery(ctx) {
		return read(a, show)
	}
	return nil, fault.WithNext(err, "%s", strings.TrimSpace(fault.Next(err)+"\nIt may be among what waits in the spool: run `egg-checkpoint capture flush`."))
}
