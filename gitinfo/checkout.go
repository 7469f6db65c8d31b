package gitinfo

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"egg-checkpoint/internal/base/fault"
)

// Reasons why a folder tells nothing about its repository.
var (
	ErrNotRepository = errors.New("not in a git repository")
	ErrNoOrigin      = errors.New("has no remote named origin")
)

// Checkout is a working copy of a repository.
type Checkout struct {
	// Dir is its top folder.
	Dir string
	// OriginURL may hold credentials: pass it through Redact before showing it.
	OriginURL string
	// Repo is origin's owner/name, or "" if its URL has none.
	Repo string
}

// Open describes the checkout around dir. With ErrNoOrigin, Dir is still set.
func (g Git) Open(ctx context.Context, dir string) (Checkout, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return Checkout{}, fmt.Errorf("finding the working directory: %w", err)
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return Checkout{}, fault.WithNext(fmt.Errorf("%s is not a folder, so it is %w", dir, ErrNotRepository),
			"Name a checkout with --repo-path.")
	}
	var checkout Checkout
	checkout.Dir, _ = TopFolder(dir)
	checkout.OriginURL, err = g.Line(ctx, Call{Dir: dir, Args: []string{"remote", "get-url", "origin"}})
	switch {
	case Said(err, "No such remote"):
		return checkout, fault.WithNext(fmt.Errorf("the checkout %s %w", checkout.Dir, ErrNoOrigin),
			"Add one with `git remote add origin URL`, or name the store with --checkpoint-repo or --store.\n"+
				"To record your own sessions here, run `egg-checkpoint capture`.")
	case Said(err, "dubious ownership", "unsafe repository"):
		err = fmt.Errorf("the checkout %s belongs to another user, so git will not read it (dubious ownership)", checkout.Dir)
		return Checkout{}, fault.WithNext(err, "If you trust it, run `git config --global --add safe.directory %s`.", checkout.Dir)
	case Said(err, "not a git repository", "outside the allowed"):
		return Checkout{}, fault.WithNext(fmt.Errorf("%s is %w", dir, ErrNotRepository),
			"Run this in a checkout, or use --repo-path, --checkpoint-repo or --store. To look around first, try --demo.")
	case err != nil:
		return Checkout{}, err
	}
	checkout.Repo, _ = ParseRemote(checkout.OriginURL)
	return checkout, nil
}

// StoredRepo is the owner/name in origin's URL as it is stored, before insteadOf rewrote it to a mirror or a path.
func (g Git) StoredRepo(ctx context.Context, checkout Checkout) (repo string, ok bool) {
	// A sandbox refuses this call, which leaves no name.
	stored, _ := g.Line(ctx, Call{Dir: checkout.Dir, Args: []string{"config", "--get", "remote.origin.url"}})
	return ParseRemote(stored)
}

// TopFolder returns the top of the checkout around dir, or dir if there is none.
// It looks for .git itself, because a sandbox refuses `rev-parse --show-toplevel`.
func TopFolder(dir string) (top string, found bool) {
	dir, _ = filepath.Abs(dir)
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		dir = resolved
	}
	for folder := dir; ; folder = filepath.Dir(folder) {
		if HasGitEntry(folder) {
			return folder, true
		}
		if folder == filepath.Dir(folder) {
			return dir, false
		}
	}
}

// HasGitEntry reports whether dir is the top of a checkout. In a sandbox, .git exists but cannot be read.
func HasGitEntry(dir string) bool {
	_, err := os.Lstat(filepath.Join(dir, ".git"))
	return err == nil
}
