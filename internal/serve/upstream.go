package serve

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/gitinfo"
	"egg-checkpoint/internal/ask"
	"egg-checkpoint/internal/base/disk"
	"egg-checkpoint/internal/githost"
	"egg-checkpoint/internal/index"
	"egg-checkpoint/internal/store"
	"egg-checkpoint/internal/store/cache"
	"egg-checkpoint/internal/store/files"
	"egg-checkpoint/internal/store/gitobjects"
	"egg-checkpoint/internal/store/source"
)

// upstream is a store on a git host. Requests that arrive together share one look at its branch.
type upstream struct {
	server *Server
	store  *files.Store

	mutex   sync.Mutex
	last    look
	looking chan struct{}
	// expired is when we last learned that earlier looks no longer hold.
	expired time.Time
}

// look is the outcome of asking upstream once.
type look struct {
	started time.Time
	view    *cache.View
	err     error
}

func (s *Server) newUpstream(d destination) *upstream {
	folder := cache.Folder(s.config.CacheDir, "git", d.url)
	objects := &gitobjects.Remote{Git: s.config.Git, URL: d.url, Dir: cache.MirrorFolder(folder), Credentials: d.credentials}
	written := objects.MirroredIn("")
	written.PublicStore = s.config.PublicStore
	opened := files.OnBranch(source.Git{Name: d.store, Objects: objects}, written, folder)
	opened.Warn = func(message string) { s.config.Log.Warn(message, "store", d.store) }
	return &upstream{server: s, store: opened}
}

// credentials reads the token each time, so that rotating it needs no restart. With none, git's own helper is left to work.
func (d destination) credentials() ([]gitinfo.Setting, error) {
	token := githost.Token(d.url)
	if d.tokenFile != "" {
		content, err := disk.ReadText(d.tokenFile)
		if err != nil {
			return nil, fmt.Errorf("cannot read checkpoint_token_file: %w", err)
		}
		token = string(content)
		if len(strings.Fields(token)) != 1 {
			return nil, fmt.Errorf("checkpoint_token_file %s must hold one token and nothing else", d.tokenFile)
		}
	}
	token = strings.TrimSpace(token)
	if token == "" {
		return nil, nil
	}
	return githost.Insist(token), nil
}

// latest returns a look that started no earlier than oldest. Requests that arrive together share one.
func (u *upstream) latest(ctx context.Context, oldest time.Time) look {
	u.mutex.Lock()
	if oldest.Before(u.expired) {
		oldest = u.expired
	}
	u.mutex.Unlock()
	var patience <-chan time.Time
	for {
		u.mutex.Lock()
		last := u.last
		if !last.started.Before(oldest) {
			u.mutex.Unlock()
			return last
		}
		if u.looking == nil {
			u.looking = make(chan struct{})
			u.server.background.Go(u.refresh)
		}
		finished := u.looking
		u.mutex.Unlock()
		if patience == nil {
			patience = time.After(u.server.config.Patience)
		}
		select {
		case <-finished:
		case <-ctx.Done():
			return look{err: context.Cause(ctx)}
		case <-patience:
			if _, cached := u.store.Last(); cached {
				return look{err: fmt.Errorf("no answer within %s", u.server.config.Patience)}
			}
		}
	}
}

// refresh belongs to no request, so a client that hangs up does not fail the others.
func (u *upstream) refresh() {
	result := look{started: time.Now()}
	result.view, result.err = u.store.Refresh(u.server.lifetime)
	failed := result.err != nil && !errors.Is(result.err, store.ErrNoStore)
	u.server.metrics.refreshed(time.Since(result.started), failed)
	if failed {
		u.server.config.Log.Warn("refresh failed", "store", u.store.Name(), "error", result.err.Error())
	}
	u.mutex.Lock()
	defer u.mutex.Unlock()
	close(u.looking)
	u.last, u.looking = result, nil
}

// expire makes the next request look again.
func (u *upstream) expire() {
	u.mutex.Lock()
	defer u.mutex.Unlock()
	u.expired = time.Now()
}

// read answers from the store as it is now, or else from the cache, and says so. It may return store.ErrNoStore.
func (u *upstream) read(ctx context.Context, from func(store.View) (ask.Answer, error)) (answer ask.Answer, err error) {
	err = u.store.RetryIfDamaged(func() error {
		switch latest := u.latest(ctx, time.Now().Add(-u.server.config.MaxAge)); {
		case latest.err == nil:
			answer, err = from(latest.view)
		case errors.Is(latest.err, store.ErrNoStore):
			err = latest.err
		default:
			answer, err = u.readCache(latest.err, from)
		}
		if errors.Is(err, index.ErrDamaged) {
			u.expire()
		}
		return err
	})
	return answer, err
}

func (u *upstream) readCache(cause error, from func(store.View) (ask.Answer, error)) (ask.Answer, error) {
	view, cached := u.store.Last()
	if !cached || errors.Is(cause, checkpoint.ErrNewerFormat) {
		return nil, fmt.Errorf("cannot read %s: %w", u.store.Name(), cause)
	}
	u.server.metrics.servedStale()
	answer, err := from(view.Offline())
	return ask.AsStale(answer, err, view.CheckedAt, fmt.Sprintf("the server cannot read %s: %v", u.store.Name(), cause))
}
