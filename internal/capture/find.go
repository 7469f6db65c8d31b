package capture

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"egg-checkpoint/internal/agent"
	"egg-checkpoint/internal/base/fault"
)

// ErrNoSession says that a commit has no session to belong to.
var ErrNoSession = errors.New("no session is going in this checkout")

// find lists the transcripts that a request means, and the files that are parts of their sessions.
func (r *Recorder) find(ctx context.Context, request Request) (transcripts []agent.Transcript, parts []string, err error) {
	for _, path := range request.Paths {
		found, foundParts, err := r.Agents.At(path)
		if err == nil && len(found)+len(foundParts) == 0 {
			err = fmt.Errorf("%s holds no transcript", path)
		}
		if err != nil {
			return nil, nil, fault.WithNext(err, "Give an agent's transcripts or database, or folders that hold them.")
		}
		transcripts, parts = append(transcripts, found...), append(parts, foundParts...)
	}
	switch {
	case request.Labels.Commit != "" && len(transcripts) > 1:
		return nil, nil, fault.Usagef("a commit belongs to one session: give --commit one transcript, or none")
	case len(request.Paths) > 0:
		return distinct(transcripts), parts, nil
	case request.Labels.Commit != "":
		going, err := r.sessionFor(ctx, request.Labels.Commit)
		return []agent.Transcript{going}, nil, err
	}
	transcripts, searched := r.ofRepository(ctx)
	if len(transcripts) == 0 {
		return nil, nil, fault.WithNext(fmt.Errorf("there are no transcripts of %s in %s", r.folder(), strings.Join(searched, ", ")),
			"Run this in a checkout where you have used a coding agent, or give the transcripts' path.")
	}
	return transcripts, nil, nil
}

// distinct sorts transcripts by their paths, and keeps each once.
func distinct(transcripts []agent.Transcript) []agent.Transcript {
	slices.SortStableFunc(transcripts, func(a, b agent.Transcript) int { return cmp.Compare(a.Path, b.Path) })
	return slices.CompactFunc(transcripts, func(a, b agent.Transcript) bool { return a.Path == b.Path })
}

// ofRepository lists the transcripts of every worktree of the checkout, also of those that have been removed.
// They only may be the repository's, which whose decides once they are read.
func (r *Recorder) ofRepository(ctx context.Context) (transcripts []agent.Transcript, searched []string) {
	checkout := r.checkoutAt(ctx, r.folder())
	for i, top := range checkout.Worktrees() {
		own, where := r.Agents.OfCheckout(top, time.Time{})
		transcripts = append(transcripts, own...)
		if i == 0 {
			searched = where
		}
	}
	found := map[string]bool{}
	for _, transcript := range transcripts {
		found[transcript.Path] = true
	}
	for _, orphan := range r.orphans(ctx, checkout, found) {
		transcripts, found[orphan.Path] = append(transcripts, orphan), true
	}
	return distinct(append(transcripts, r.visitors(checkout, found)...)), searched
}
