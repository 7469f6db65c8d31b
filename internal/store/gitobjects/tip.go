package gitobjects

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"egg-checkpoint/gitinfo"
	"egg-checkpoint/internal/base/fault"
	"egg-checkpoint/internal/githost"
)

// ErrNotGit is the error of a host that answers, but not as git does.
var ErrNotGit = errors.New("the host answered with something other than git, such as a sign-in page")

// Tip implements Objects. It returns "" only if the host has shown that it speaks git: git itself takes
// a web page for an empty list of branches.
func (r *Remote) Tip(ctx context.Context) (string, error) {
	config, err := r.credentials()
	if err != nil {
		return "", err
	}
	// A host sends all branches whichever is asked for, and any of them is proof.
	call := gitinfo.Call{Dir: r.Checkout, Config: config, Args: []string{"ls-remote", "--heads", r.address()}}
	branches, err := r.listBranches(ctx, call)
	_, refused := errors.AsType[*gitinfo.Error](err)
	switch {
	case gitinfo.Said(err, "could not read Username"):
		return "", fault.WithNext(err, "%s", githost.HowToSignIn(r.URL))
	case refused:
		return "", fault.WithNext(err, "Check the name and your access with `git ls-remote %s`.", gitinfo.Redact(r.URL))
	case errors.Is(err, ErrNotGit):
		return "", fault.WithNext(err, "Sign in to your network or proxy, and check that %s is a repository.", gitinfo.Redact(r.URL))
	case err != nil:
		return "", err
	}
	return tipAmong(branches)
}

// listBranches runs a call of ls-remote. It fails with ErrNotGit where git would take a web page for an empty list.
func (r *Remote) listBranches(ctx context.Context, listing gitinfo.Call) (string, error) {
	branches, err := r.Git.Line(ctx, listing)
	if err == nil && branches == "" {
		return r.confirmEmpty(ctx, listing)
	}
	return branches, err
}

func tipAmong(branches string) (string, error) {
	for line := range strings.Lines(branches) {
		tip, ref, _ := strings.Cut(strings.TrimSpace(line), "\t")
		if !validOID(tip) {
			return "", fmt.Errorf("git ls-remote printed %.80q", gitinfo.Redact(line))
		}
		if ref == BranchRef {
			return tip, nil
		}
	}
	return "", nil
}

// confirmEmpty repeats a listing that had no branch, and tells from git's trace whether the host sent any of git's packets.
// Only HTTP needs that: any other transport fails by itself on what is not git.
func (r *Remote) confirmEmpty(ctx context.Context, listing gitinfo.Call) (branches string, err error) {
	// With --exit-code an empty list is a failure, and so comes with its standard error.
	listing.Args = slices.Insert(slices.Clone(listing.Args), 1, "--exit-code")
	listing.Env = append(slices.Clone(listing.Env), "GIT_TRACE=1", "GIT_TRACE_PACKET=1")
	git := r.Git
	if git.Trace != nil {
		// Git's trace may quote a credential helper, so it goes into no log and no error.
		git.Trace = func(call string, took time.Duration, _ error) { r.Git.Trace(call, took, nil) }
	}
	branches, err = git.Line(ctx, listing)
	failure, byGit := errors.AsType[*gitinfo.Error](err)
	switch {
	case !byGit:
		return branches, err
	case failure.ExitCode < 0 || gitinfo.Said(err, "fatal: "):
		return "", &gitinfo.Error{Command: failure.Command, ExitCode: failure.ExitCode}
	case gitinfo.Said(err, "remote-http") && !gitinfo.Said(err, "packet:"):
		return "", ErrNotGit
	}
	return "", nil
}
