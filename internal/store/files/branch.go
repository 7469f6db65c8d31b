package files

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"time"

	"egg-checkpoint/internal/base/disk"
	"egg-checkpoint/internal/store"
	"egg-checkpoint/internal/store/cache"
	"egg-checkpoint/internal/store/gitobjects"
	"egg-checkpoint/internal/store/layout"
	"egg-checkpoint/internal/store/source"
)

// OnBranch opens a store on a git branch, which is read from one source and written to the same repository as a remote.
// What makes the next write cheap is kept in the store's folder of the cache.
func OnBranch(from source.Git, remote *gitobjects.Remote, cacheFolder string) *Store {
	h := &host{name: from.Name, remote: remote, dir: source.WriterFolder(cacheFolder), busy: make(chan struct{}, 1), patience: patience}
	return &Store{
		Cache: cache.New(from, cacheFolder), name: from.Info().Store, source: from, limit: limitAt(remote.URL), begin: h.begin, erase: h.erase,
	}
}

// patience is how long a writer waits for another process on this machine, whose push may have stalled.
const patience = 8 * time.Second

// host is a repository that has the store's branch, or is to get it.
type host struct {
	name     string
	remote   *gitobjects.Remote
	dir      string
	busy     chan struct{}
	patience time.Duration
}

// begin keeps this machine's writers from racing, which would only waste work: git itself settles every race.
// So one that has waited long enough goes ahead in a folder of its own.
func (h *host) begin(ctx context.Context) (turn, error) {
	select {
	case h.busy <- struct{}{}:
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	dir, release, err := h.takeFolder(ctx)
	if err != nil {
		<-h.busy
		return nil, err
	}
	remote := h.remote.MirroredIn(filepath.Join(dir, "outgoing.git"))
	b := &branch{Git: source.Git{Name: h.name, Objects: remote}, remote: remote, dir: dir, kept: kept(filepath.Join(dir, "kept"))}
	b.release = func() {
		release()
		<-h.busy
	}
	return b, nil
}

func (h *host) takeFolder(ctx context.Context) (dir string, release func(), err error) {
	waiting, cancel := context.WithTimeout(ctx, h.patience)
	defer cancel()
	unlock, err := disk.Lock(waiting, h.dir+".lock")
	if !errors.Is(err, context.DeadlineExceeded) || ctx.Err() != nil {
		return h.dir, unlock, err
	}
	disk.SweepPartials(filepath.Dir(h.dir))
	dir, err = os.MkdirTemp(filepath.Dir(h.dir), disk.PartialPattern)
	return dir, func() { _ = os.RemoveAll(dir) }, err
}

func (h *host) erase(ctx context.Context) (remains string, err error) {
	const clones = "Clones and backups that were made before now still hold the text."
	err = h.remote.Erase(ctx)
	if errors.Is(err, gitobjects.ErrNotOurs) {
		return fmt.Sprintf("%s may keep the old commits until it collects its garbage: ask its owner to, or run "+
			"`git reflog expire --expire=now --all && git gc --prune=now` there. %s", h.name, clones), nil
	}
	return clones, err
}

// branch is a turn at a store on a git branch.
type branch struct {
	source.Git
	remote  *gitobjects.Remote
	dir     string
	kept    kept
	release func()
	// recent and its text are those of the state that was read last.
	recent     layout.Recent
	recentText []byte
	// discard says that the folder holds more than the next write needs.
	discard bool
}

func (b *branch) end() {
	if b.discard {
		_ = os.RemoveAll(b.dir)
	}
	b.release()
}

// Read implements source.Source.
func (b *branch) Read(ctx context.Context, refs []source.Ref, offline bool, receive func(source.Item) error) error {
	b.discard = b.discard || len(refs) > 0
	return b.Git.Read(ctx, refs, offline, receive)
}

func (b *branch) state(ctx context.Context) (source.Raw, error) {
	b.recent, b.recentText = layout.Recent{}, nil
	head, err := b.Head(ctx)
	if errors.Is(err, store.ErrNoStore) {
		return source.Raw{IndexErr: source.ErrNoIndex}, os.RemoveAll(b.dir)
	} else if err != nil {
		return source.Raw{}, err
	}
	_, unused := os.Stat(b.dir)
	raw, err := b.withKeptIndex(ctx, head)
	if err != nil || raw.Index != nil {
		return raw, err
	}
	if unused == nil && !b.discard {
		// Something else has changed the index, perhaps to take text out, so nothing from before is kept.
		if err := os.RemoveAll(b.dir); err != nil {
			return raw, err
		}
		raw, err = b.withKeptIndex(ctx, raw.Head)
		if err != nil {
			return raw, err
		}
	}
	err = b.ReadIndex(ctx, &raw)
	return raw, err
}

// withKeptIndex returns a state, which has its index only if that can be had without downloading it.
func (b *branch) withKeptIndex(ctx context.Context, head string) (source.Raw, error) {
	raw, err := b.Tree(ctx, head)
	if err != nil {
		return raw, err
	}
	b.recentText = b.kept.read(raw.Others[layout.RecentPath].OID)
	if b.recentText == nil {
		b.recentText, err = b.ReadRecent(ctx, raw)
	}
	b.recent = layout.ParseRecent(b.recentText, raw.IndexVersion())
	freeLargeGarbage(raw)
	raw.Index = b.kept.read(raw.IndexVersion())
	if raw.Index == nil {
		raw.Index = b.catchUp()
		freeLargeGarbage(raw)
	}
	if raw.Index != nil {
		raw.IndexErr = nil
	}
	return raw, err
}

// freeLargeGarbage keeps a write to two copies of a large index. Left alone, the collector lets the heap double first.
func freeLargeGarbage(raw source.Raw) {
	if len(raw.Files) > 20_000 {
		debug.FreeOSMemory()
	}
}

// catchUp makes the present index from a kept one and what others have added since. It returns nil unless the result is exact.
func (b *branch) catchUp() []byte {
	for _, step := range slices.Backward(b.recent.Steps) {
		earlier := b.kept.read(step.From)
		if earlier == nil {
			continue
		}
		outline, err := layout.OutlineOf(earlier)
		if err != nil {
			return nil
		}
		added, _ := b.recent.Since(step.From)
		index, err := outline.With(added, b.recent.Updated)
		if err != nil || gitobjects.BlobName(step.From, index) != b.recent.Index {
			return nil
		}
		return index
	}
	return nil
}
