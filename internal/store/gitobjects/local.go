package gitobjects

import (
	"context"
	"fmt"
	"strings"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/gitinfo"
	"egg-checkpoint/internal/base/fault"
)

// Local reads a repository on this machine in place, and never writes to it.
type Local struct {
	Git gitinfo.Git
	Dir string
}

// call prepares a git command in the repository. It allows no transport, or reading a partial clone would download into it.
func (l Local) call(args ...string) gitinfo.Call {
	call := gitinfo.Call{Dir: l.Dir, Args: args, Env: []string{"GIT_ALLOW_PROTOCOL=none", "GIT_NO_LAZY_FETCH=1"}}
	if !gitinfo.HasGitEntry(l.Dir) {
		// With safe.bareRepository, git reads a bare repository only when it is named.
		call.Env = append(call.Env, "GIT_DIR=.")
	}
	return call
}

// Tip returns the commit of the store's branch, or else that of origin's, which is all that a fresh clone has.
func (l Local) Tip(ctx context.Context) (string, error) {
	tip, _, err := l.branch(ctx)
	return tip, err
}

// OnlyTracks reports whether Tip is that of origin's branch.
func (l Local) OnlyTracks(ctx context.Context) bool {
	tip, ref, _ := l.branch(ctx)
	return tip != "" && ref != BranchRef
}

func (l Local) branch(ctx context.Context) (tip, ref string, err error) {
	const cloned = "refs/remotes/origin/" + checkpoint.Branch
	refs, err := l.Git.Line(ctx, l.call("for-each-ref", "--format=%(objectname) %(refname)", BranchRef, cloned))
	for line := range strings.SplitSeq(refs, "\n") {
		tip, ref, _ = strings.Cut(line, " ")
		if ref == BranchRef || ref == cloned {
			return tip, ref, err
		}
	}
	return "", "", err
}

// Tree implements Objects.
func (l Local) Tree(ctx context.Context, tip string) (Tree, error) {
	return listTree(ctx, l.Git, l.call(), tip, false)
}

// Read implements Objects.
func (l Local) Read(ctx context.Context, request Request, receive func(Content) error) error {
	unread, err := readBatch(ctx, l.Git, l.call(), request, receive)
	if err == nil && len(unread) > 0 {
		return fault.WithNext(fmt.Errorf("%s lacks the object %s", l.Dir, unread[0].OID),
			"If it is a partial clone, give --store its URL instead. Otherwise run `git fsck` there.")
	}
	return err
}

// Prune has nothing to do: the repository is not ours.
func (Local) Prune(context.Context) error { return nil }
