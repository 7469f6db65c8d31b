package gitobjects

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"egg-checkpoint/gitinfo"
	"egg-checkpoint/internal/base/disk"
)

// localHost is a bare repository on this machine that takes our pushes. No server looks after it, so we do.
type localHost struct{ Local }

// hostHere returns the remote as a localHost, if it is one.
func (r *Remote) hostHere() (host localHost, isHere bool) {
	dir := r.URL
	if parsed, err := url.Parse(dir); err == nil && parsed.Scheme == "file" {
		dir = filepath.FromSlash(parsed.Path)
	}
	_, err := os.Stat(filepath.Join(dir, "objects"))
	return localHost{Local{Git: r.Git, Dir: dir}}, err == nil && filepath.IsAbs(dir)
}

// receive runs a push to the host, past any lock that a killed git left there.
func (h localHost) receive(ctx context.Context, push func() error) error {
	// Erase waits for this lock, since it would take the objects of a push that is under way for garbage.
	unlock, err := disk.Share(ctx, h.Dir)
	if err != nil {
		return err
	}
	defer unlock()
	err = push()
	if gitinfo.Said(err, ".lock': File exists") && h.removeStaleLocks(ctx, BranchRef, "HEAD") {
		err = push()
	}
	if err == nil && h.hasMuchLoose(ctx) && h.holdsOnlyTheStore(ctx) {
		// A failure costs only space.
		_ = h.repack(ctx)
	}
	return err
}

// staleAfter is the age at which a lock on a ref has no owner. Git holds one for milliseconds.
const staleAfter = 10 * time.Second

// removeStaleLocks waits for the locks on some of git's files to go or grow stale, and reports whether it removed any.
func (h localHost) removeStaleLocks(ctx context.Context, names ...string) (removed bool) {
	deadline := time.Now().Add(staleAfter)
	for _, name := range names {
		path := filepath.Join(h.Dir, name+".lock")
		first, err := os.Stat(path)
		for now := first; err == nil && os.SameFile(first, now) && ctx.Err() == nil; now, err = os.Stat(path) {
			// A lock from before the clock was set back would not grow old by its own time.
			if time.Since(now.ModTime()) > staleAfter || time.Now().After(deadline) && now.ModTime().Equal(first.ModTime()) {
				removed = os.Remove(path) == nil || removed
				break
			}
			time.Sleep(20 * time.Millisecond)
		}
	}
	return removed
}

func (h localHost) holdsOnlyTheStore(ctx context.Context) bool {
	refs, _ := h.Git.Line(ctx, h.call("for-each-ref", "--count=2", "--format=%(refname)"))
	return refs == BranchRef
}

// run runs a step of repacking. The versions of a file are neighbours by their path, so a small window finds them.
func (h localHost) run(ctx context.Context, stdin io.Reader, args ...string) ([]byte, error) {
	call := h.call(args...)
	call.Stdin, call.Bulk = stdin, true
	call.Config = []gitinfo.Setting{
		{Key: "pack.window", Value: "2"}, {Key: "pack.depth", Value: "250"}, {Key: "pack.threads", Value: "1"},
		{Key: "pack.windowMemory", Value: "64m"}, {Key: "gc.reflogExpire", Value: "now"}, {Key: "gc.reflogExpireUnreachable", Value: "now"},
		{Key: "gc.bigPackThreshold", Value: "0"}, {Key: "core.deltaBaseCacheLimit", Value: "8m"},
		{Key: "core.packedGitLimit", Value: "16m"}, {Key: "core.packedGitWindowSize", Value: "4m"},
	}
	return h.Git.Output(ctx, call)
}

// ErrNotOurs is the error of Erase for a repository that is elsewhere, or that holds more than the store.
var ErrNotOurs = errors.New("the repository is not ours to clean")

// Erase deletes the objects that are no longer on the branch from the repository itself.
func (r *Remote) Erase(ctx context.Context) error {
	host, isHere := r.hostHere()
	if !isHere || !host.holdsOnlyTheStore(ctx) {
		return ErrNotOurs
	}
	unlock, err := disk.Lock(ctx, host.Dir)
	if err != nil {
		return err
	}
	defer unlock()
	host.removeStaleLocks(ctx, BranchRef, "HEAD", "packed-refs", "gc.pid", "objects/info/commit-graph")
	if err := host.removeKilledPushes(); err != nil {
		return err
	}
	_, err = host.run(ctx, nil, "gc", "--quiet", "--prune=now")
	return err
}

// removeKilledPushes removes what gc would spare of them: their quarantine, and the mark that keeps their pack.
func (h localHost) removeKilledPushes() (err error) {
	objects := filepath.Join(h.Dir, "objects")
	for _, pattern := range []string{"tmp_objdir-*", "incoming-*", "pack/*.keep"} {
		names, _ := fs.Glob(os.DirFS(objects), pattern)
		for _, name := range names {
			err = errors.Join(err, os.RemoveAll(filepath.Join(objects, name)))
		}
	}
	return err
}
