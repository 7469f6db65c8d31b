package gitobjects

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"egg-checkpoint/gitinfo"
	"egg-checkpoint/internal/base/disk"
)

// A large download is split into a few fetches. An interrupted sync loses at most one,
// and each is read while the next arrives. Many more would slow git down with their packs.
const (
	largestUnsplit = 2048
	mostFetches    = 8
)

// fewBlobs is where asking git about each blob stops being quick: it looks at every pack again for each that it lacks.
const fewBlobs = 200

// mirror is our own bare, depth-1, blobless copy of a repository. At rest it has no remote, so reading
// never downloads by itself. Readers take no lock; whatever writes holds one.
type mirror struct {
	remote *Remote

	mutex sync.Mutex
	dir   string
	// unfiltered is set once the server has refused to send single blobs. Fetches then bring the whole commit.
	unfiltered atomic.Bool
}

func (m *mirror) folder() string {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	return m.dir
}

// call prepares a git command in the mirror. It sets GIT_DIR, so that git does not look in the folders above a damaged mirror.
func (m *mirror) call(args ...string) gitinfo.Call {
	return gitinfo.Call{Args: args, Bulk: true, Env: []string{"GIT_DIR=" + m.folder(), "GIT_NO_LAZY_FETCH=1"}}
}

// Tree implements backend.
func (m *mirror) Tree(ctx context.Context, tip string) (tree Tree, err error) {
	err = m.write(ctx, tip, func() error {
		readTip := func() (string, error) { return m.remote.Git.Line(ctx, m.call("rev-parse", "--verify", BranchRef)) }
		commit, err := readTip()
		if err != nil || commit != tip {
			if err := m.fetchBranch(ctx); err != nil {
				return err
			}
			commit, err = readTip()
		}
		if err == nil {
			tree, err = listTree(ctx, m.remote.Git, m.call(), commit, false)
		}
		return err
	})
	return tree, err
}

// write runs a change under the mirror's lock. If it fails in a way that may be the mirror's fault, it runs again
// on a new mirror, and then on one in the spare folder.
func (m *mirror) write(ctx context.Context, anyOID string, change func() error) error {
	err := m.attempt(ctx, anyOID, change)
	if !newMirrorMayHelp(ctx, err) || m.remote.SpareDir == nil || m.folder() != m.remote.Dir {
		return err
	}
	spare, spareErr := m.remote.SpareDir()
	if spareErr != nil {
		return err
	}
	m.mutex.Lock()
	m.dir = spare
	m.mutex.Unlock()
	return m.attempt(ctx, anyOID, change)
}

// patience is how long a mirror that has a spare waits for another process, whose download may have stalled.
const patience = 5 * time.Second

func (m *mirror) lock(ctx context.Context) (unlock func(), err error) {
	if m.remote.SpareDir != nil && m.folder() == m.remote.Dir {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, min(patience, cmp.Or(m.remote.Git.Timeout, patience)))
		defer cancel()
	}
	return disk.Lock(ctx, m.folder()+".lock")
}

func (m *mirror) attempt(ctx context.Context, anyOID string, change func() error) error {
	dir := m.folder()
	unlock, err := m.lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	if !m.hasReadableTip(ctx) {
		return m.startOver(ctx, anyOID, change)
	}
	removeLeftovers(dir)
	removeOutgoing(dir)
	if packCount(dir) > maxPacks {
		// A failure costs only space, and the change below will meet any real damage.
		_ = m.compact(ctx)
	}
	err = change()
	if !newMirrorMayHelp(ctx, err) {
		return err
	}
	return m.startOver(ctx, anyOID, change)
}

// hasReadableTip reports whether git can read the mirror's commit. It must be asked before any fetch: a fetch that cannot
// read it starts another to get it, and in a git without GIT_NO_LAZY_FETCH, that one does the same, without end.
func (m *mirror) hasReadableTip(ctx context.Context) bool {
	if _, err := os.Stat(filepath.Join(m.folder(), "HEAD")); err != nil {
		return false
	}
	_, err := m.remote.Git.Output(ctx, m.call("rev-parse", "--verify", "--quiet", BranchRef+"^{tree}"))
	return err == nil
}

// startOver runs a change on a new, empty mirror. If that fails, the old one is put back, since it is still of use offline.
func (m *mirror) startOver(ctx context.Context, anyOID string, change func() error) error {
	dir := m.folder()
	previous := dir + ".previous"
	if err := os.RemoveAll(previous); err != nil {
		return err
	}
	if err := os.Rename(dir, previous); err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	err := initBare(ctx, m.remote.Git, dir, anyOID)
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
	args := []string{"init", "--quiet", "--bare", "--template=", "--object-format=" + format}
	_, err := git.Output(ctx, gitinfo.Call{Dir: dir, Args: args})
	return err
}

// newMirrorMayHelp reports whether an error may come from the mirror or its disk.
// Git does not always say that a disk is full, so this goes by ruling out the other causes.
func newMirrorMayHelp(ctx context.Context, err error) bool {
	return err != nil && ctx.Err() == nil && !isReceiverError(err) && !errors.Is(err, gitinfo.ErrTimeout) &&
		!gitinfo.Said(err, "unable to access", "Could not read from remote", "Authentication failed", "could not read Username")
}

// Read implements backend.
func (m *mirror) Read(ctx context.Context, request Request, receive func(Content) error) error {
	readRest := func() (err error) {
		request.Blobs, err = readBatch(ctx, m.remote.Git, m.call(), request, receive)
		return err
	}
	if request.Offline || len(request.Blobs) <= fewBlobs {
		err := readRest()
		if isReceiverError(err) || ctx.Err() != nil || len(request.Blobs) == 0 {
			return err
		}
	}
	if request.Offline {
		return reportAbsent(request.Blobs, receive)
	}
	var err error
	request.Blobs, err = m.downloadAndRead(ctx, request, receive)
	if err != nil || len(request.Blobs) == 0 {
		return err
	}
	// The mirror is damaged, or was replaced under us. With the lock held, a failure means damage.
	return m.write(ctx, request.Blobs[0].OID, func() error {
		err := m.fetchBlobs(ctx, request.Blobs)
		if err == nil {
			err = readRest()
		}
		if err == nil && len(request.Blobs) > 0 {
			return fmt.Errorf("the remote did not send the object %s", request.Blobs[0].OID)
		}
		return err
	})
}

// downloadAndRead fetches blobs in batches, and reads each batch while the next arrives. It returns those that it could not read.
func (m *mirror) downloadAndRead(ctx context.Context, request Request, receive func(Content) error) (unread []Blob, err error) {
	downloaded := make(chan []Blob, mostFetches)
	work, ctx := errgroup.WithContext(ctx)
	work.Go(func() error {
		defer close(downloaded)
		for _, batch := range batchesOf(request.Blobs) {
			if err := m.download(ctx, batch); err != nil {
				return err
			}
			downloaded <- batch
		}
		return nil
	})
	work.Go(func() error {
		for batch := range downloaded {
			skipped, err := readBatch(ctx, m.remote.Git, m.call(), Request{Blobs: batch, MaxSize: request.MaxSize}, receive)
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

// batchesOf makes each batch half as large again as the last, so that the reading starts soon and then seldom waits.
func batchesOf(blobs []Blob) (batches [][]Blob) {
	size := largestUnsplit
	if len(blobs) > largestUnsplit {
		// With this, mostFetches batches are enough.
		const timesTheFirst = 48
		size = max(largestUnsplit/4, len(blobs)/timesTheFirst+1)
	}
	for ; len(blobs) > 0; size += size / 2 {
		batch := blobs[:min(size, len(blobs))]
		batches, blobs = append(batches, batch), blobs[len(batch):]
	}
	return batches
}

func reportAbsent(blobs []Blob, receive func(Content) error) error {
	for _, blob := range blobs {
		if err := receive(Content{OID: blob.OID, Err: ErrAbsent}); err != nil {
			return err
		}
	}
	return nil
}
