package gitobjects

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"egg-checkpoint/gitinfo"
	"egg-checkpoint/internal/base/disk"
)

// A large download is split into a few fetches. An interrupted sync loses at most one,
// and each is read while the next arrives. Many more would slow git down with their packs.
const (
	smallestFetch = 2048
	mostFetches   = 8
)

// fewBlobs is where asking git about each blob stops being quick: it looks at every pack again for each that it lacks.
const fewBlobs = 200

// private is a bare, depth-1, blobless mirror. At rest it has no remote, so reading
// never downloads by itself. Readers take no lock; whatever writes holds one.
type private struct {
	remote *Remote

	mutex sync.Mutex
	dir   string
	// whole is set once the server has refused to send single blobs.
	whole atomic.Bool
}

func (p *private) folder() string {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return p.dir
}

// call names the repository outright: if it is damaged, git must not find one above it instead.
func (p *private) call(args ...string) gitinfo.Call {
	return gitinfo.Call{Args: args, Bulk: true, Env: []string{"GIT_DIR=" + p.folder(), "GIT_NO_LAZY_FETCH=1"}}
}

// Tree implements backend.
func (p *private) Tree(ctx context.Context, tip string) (tree Tree, err error) {
	err = p.write(ctx, tip, func() error {
		if err := p.fetchBranch(ctx); err != nil {
			return err
		}
		commit, err := p.remote.Git.Line(ctx, p.call("rev-parse", "--verify", BranchRef))
		if err == nil {
			tree, err = listTree(ctx, p.remote.Git, p.call(), commit, false)
		}
		return err
	})
	return tree, err
}

// write runs a change under the lock. If a mirror that was already there makes it fail,
// or the cache's disk does, it runs once more on a new mirror.
func (p *private) write(ctx context.Context, anyOID string, change func() error) error {
	err := p.attempt(ctx, anyOID, change)
	if !mayBeOurs(ctx, err) || p.remote.SpareDir == nil || p.folder() != p.remote.Dir {
		return err
	}
	spare, spareErr := p.remote.SpareDir()
	if spareErr != nil {
		return err
	}
	p.mutex.Lock()
	p.dir = spare
	p.mutex.Unlock()
	return p.attempt(ctx, anyOID, change)
}

func (p *private) attempt(ctx context.Context, anyOID string, change func() error) error {
	dir := p.folder()
	unlock, err := disk.Lock(ctx, dir+".lock")
	if err != nil {
		return err
	}
	defer unlock()
	if !p.hasReadableTip(ctx) {
		return p.startOver(ctx, anyOID, change)
	}
	removeLeftovers(dir)
	if packCount(dir) > maxPacks {
		// A failure costs only space, and the change below will meet any real damage.
		_ = p.compact(ctx)
	}
	if err = change(); !mayBeOurs(ctx, err) {
		return err
	}
	return p.startOver(ctx, anyOID, change)
}

// hasReadableTip is asked before any fetch. One that cannot read our own commit starts another
// to get it, and in a git without GIT_NO_LAZY_FETCH, that one does the same, without end.
func (p *private) hasReadableTip(ctx context.Context) bool {
	if _, err := os.Stat(filepath.Join(p.folder(), "HEAD")); err != nil {
		return false
	}
	_, err := p.remote.Git.Output(ctx, p.call("rev-parse", "--verify", "--quiet", BranchRef+"^{tree}"))
	return err == nil
}

// startOver keeps the old mirror until the new one works: offline, it is still worth having.
func (p *private) startOver(ctx context.Context, anyOID string, change func() error) error {
	dir := p.folder()
	previous := dir + ".previous"
	if err := os.RemoveAll(previous); err != nil {
		return err
	}
	if err := os.Rename(dir, previous); err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	err := initBare(ctx, p.remote.Git, dir, anyOID)
	if err == nil {
		err = change()
	}
	if _, statErr := os.Stat(previous); err != nil && statErr == nil {
		_ = os.RemoveAll(dir)
		_ = os.Rename(previous, dir)
	}
	_ = os.RemoveAll(previous)
	return err
}

// initBare makes a private bare repository whose object names are like anyOID.
// Git's default hash may differ from the store's, and fetching across the two fails.
func initBare(ctx context.Context, git gitinfo.Git, dir, anyOID string) error {
	if err := os.MkdirAll(dir, disk.DirMode); err != nil {
		return err
	}
	format := "sha1"
	if len(anyOID) == 64 {
		format = "sha256"
	}
	_, err := git.Output(ctx, gitinfo.Call{Dir: dir, Args: []string{"init", "--quiet", "--bare", "--template=", "--object-format=" + format}})
	return err
}

// mayBeOurs reports whether another mirror could fare better. Git does not always say that a disk is full.
func mayBeOurs(ctx context.Context, err error) bool {
	return err != nil && ctx.Err() == nil && !isReceiverError(err) && !errors.Is(err, gitinfo.ErrTimeout) &&
		!gitinfo.Said(err, "unable to access", "Could not read from remote", "Authentication failed", "could not read Username")
}

// Read implements backend.
func (p *private) Read(ctx context.Context, request Request, receive func(Content) error) error {
	readRest := func() (err error) {
		request.Blobs, err = readBatch(ctx, p.remote.Git, p.call(), request, receive)
		return err
	}
	if request.Offline || len(request.Blobs) <= fewBlobs {
		if err := readRest(); isReceiverError(err) || ctx.Err() != nil || len(request.Blobs) == 0 {
			return err
		}
	}
	if request.Offline {
		return reportAbsent(request.Blobs, receive)
	}
	var err error
	if request.Blobs, err = p.downloadAndRead(ctx, request, receive); err != nil || len(request.Blobs) == 0 {
		return err
	}
	// The mirror is damaged, or was replaced under us. With the lock held, a failure means damage.
	return p.write(ctx, request.Blobs[0].OID, func() error {
		err := p.fetchBlobs(ctx, request.Blobs)
		if err == nil {
			err = readRest()
		}
		if err == nil && len(request.Blobs) > 0 {
			return fmt.Errorf("the remote did not send the object %s", request.Blobs[0].OID)
		}
		return err
	})
}

// downloadAndRead returns the blobs that arrived, and still could not be read.
func (p *private) downloadAndRead(ctx context.Context, request Request, receive func(Content) error) (unread []Blob, err error) {
	downloaded := make(chan []Blob, mostFetches)
	work, ctx := errgroup.WithContext(ctx)
	work.Go(func() error {
		defer close(downloaded)
		for batch := range slices.Chunk(request.Blobs, max(smallestFetch, len(request.Blobs)/mostFetches+1)) {
			if err := p.download(ctx, batch); err != nil {
				return err
			}
			downloaded <- batch
		}
		return nil
	})
	work.Go(func() error {
		for batch := range downloaded {
			skipped, err := readBatch(ctx, p.remote.Git, p.call(), Request{Blobs: batch, MaxSize: request.MaxSize}, receive)
			if isReceiverError(err) || ctx.Err() != nil {
				return err
			}
			unread = append(unread, skipped...)
		}
		return nil
	})
	err = work.Wait()
	return unread, err
}

func reportAbsent(blobs []Blob, receive func(Content) error) error {
	for _, blob := range blobs {
		if err := receive(Content{OID: blob.OID, Err: ErrAbsent}); err != nil {
			return err
		}
	}
	return nil
}
