package capture

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"egg-checkpoint/gitinfo"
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
	branches := sync.OnceValue(func() []string {
		names, _ := r.Git.Line(ctx, gitinfo.Call{Dir: r.folder(), Args: []string{"for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads"}})
		return strings.Fields(names)
	})
	found := map[string]bool{}
	for _, transcript := range transcripts {
		found[transcript.Path] = true
	}
	// Many sessions are of one repository, and git is asked about each repository once.
	judged := map[agent.Repository]bool{}
	isOwn := func(repository agent.Repository) bool {
		name := agent.Repository{Host: repository.Host, Path: repository.Path, Made: repository.Made}
		if _, asked := judged[name]; !asked || name == (agent.Repository{}) {
			judged[name] = checkout.Is(repository)
		}
		return judged[name]
	}
	for _, reader := range r.Agents {
		for _, orphan := range reader.Orphans() {
			if found[orphan.Path] {
				continue
			}
			mayBeHere := orphan.Branch == "" || slices.Contains(branches(), orphan.Branch)
			if isOwn(orphan.Repository) || isOwn(r.ownerOf(orphan.Path).Repository) || mayBeHere && checkout.HasAnyOf(agent.CommitsIn(orphan.Path)) {
				transcripts = append(transcripts, agent.Transcript{Path: orphan.Path, Agent: reader})
				found[orphan.Path] = true
			}
		}
	}
	return distinct(append(transcripts, r.visitors(checkout, found)...)), searched
}
