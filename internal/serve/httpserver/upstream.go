package httpserver

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"sync"
	"time"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/gitinfo"
	"egg-checkpoint/internal/base/disk"
	"egg-checkpoint/internal/cache"
	"egg-checkpoint/internal/cache/pagefile"
	"egg-checkpoint/internal/query"
	"egg-checkpoint/internal/query/local"
	"egg-checkpoint/internal/store/githost"
	"egg-checkpoint/internal/store/gitobjects"
	"egg-checkpoint/internal/store/publish"
	"egg-checkpoint/internal/store/source"
	"egg-checkpoint/internal/store/tenant"
)

// upstream is the backend of a store on a git branch. It shares nothing with the others, so that a slow one holds up only itself.
type upstream struct {
	server *Server
	name   string
	writer *publish.Store
	// incoming stands before writer, so that concurrent deliveries share pushes.
	incoming gatherer
	store    *cache.Store
	// large bounds the requests that may have the whole store in memory.
	large chan struct{}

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

type publicStoreKey struct{}

// AllowPublicStore lets a delivery start a store in the named repository though anyone can read it. Call it before Serve.
func (s *Server) AllowPublicStore(name string) {
	s.lifetime = context.WithValue(s.lifetime, publicStoreKey{}, name)
}

func (s *Server) newUpstream(d destination) *upstream {
	url := d.url
	folder := cache.Folder(s.config.CacheDir, "git", url)
	objects := &gitobjects.Remote{Git: s.config.Git, URL: url, Dir: cache.MirrorFolder(folder), Credentials: d.credentials}
	written := objects.MirroredIn("")
	written.PublicStore, _ = s.lifetime.Value(publicStoreKey{}).(string)
	u := &upstream{
		server: s, name: d.store, store: cache.New(tenant.Restoring{Git: source.Git{Name: d.store, Objects: objects}}, folder),
		writer: publish.ToRemote(d.store, written, folder),
		large:  make(chan struct{}, 2*runtime.GOMAXPROCS(0)),
	}
	u.writer.Warn = func(message string) { s.config.Log.Warn(message, "store", d.store) }
	u.incoming = gatherer{write: u.write, background: &s.background}
	return u
}

// add implements backend.
func (u *upstream) add(ctx context.Context, additions []publish.Addition) ([]string, error) {
	return u.incoming.add(ctx, additions)
}

func (u *upstream) write(additions []publish.Addition) ([]string, error) {
	ctx, cancel := context.WithTimeoutCause(u.server.lifetime, writeTimeout, errTooSlow)
	defer cancel()
	defer u.expire()
	return u.writer.Append(ctx, additions)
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
	failed := result.err != nil && !errors.Is(result.err, source.ErrNoStore)
	u.server.metrics.refreshed(time.Since(result.started), failed)
	if failed {
		u.server.config.Log.Warn("refresh failed", "store", u.name, "error", result.err.Error())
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

// answerer implements backend. It answers from the store as it is now.
func (u *upstream) answerer(scope tenant.Scope) query.Answerer {
	return query.Relay(func(ctx context.Context, lookup query.Lookup) (query.Answer, error) { return u.ask(ctx, scope, lookup) })
}

// enter waits for a place in a room of limited size.
func enter(ctx context.Context, room chan struct{}) (leave func(), err error) {
	select {
	case room <- struct{}{}:
		return func() { <-room }, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// ask waits for room for a large lookup only once upstream has been heard, so that waiting on it holds none.
func (u *upstream) ask(ctx context.Context, scope tenant.Scope, lookup query.Lookup) (answer query.Answer, err error) {
	question := func(view *cache.View) (answer query.Answer, err error) {
		if !lookup.Small {
			leave, err := enter(ctx, u.large)
			if err != nil {
				return answer, err
			}
			defer leave()
		}
		view, err = view.Within(ctx, scope)
		if err != nil {
			return answer, err
		}
		return lookup.Put(local.Answerer{View: view})
	}
	err = u.store.RetryIfDamaged(func() error {
		switch latest := u.latest(ctx, time.Now().Add(-u.server.config.MaxAge)); {
		case latest.err == nil:
			answer, err = question(latest.view)
		case errors.Is(latest.err, source.ErrNoStore):
			answer, err = u.askNoStore(scope, lookup)
		default:
			answer, err = askCache(u, latest.err, question)
		}
		if errors.Is(err, pagefile.ErrDamaged) {
			u.expire()
		}
		return err
	})
	return answer, err
}

// askNoStore answers for a store that is not there. A limited scope is not told so: that would tell when another tenant first wrote.
func (u *upstream) askNoStore(scope tenant.Scope, lookup query.Lookup) (query.Answer, error) {
	if !scope.Limited() {
		return lookup.Put(query.NoStore{Name: u.store.Info().Store})
	}
	view, err := u.store.Empty()
	if err != nil {
		return nil, err
	}
	return lookup.Put(local.Answerer{View: view})
}

func askCache[T query.Answer](u *upstream, cause error, question func(*cache.View) (T, error)) (answer T, err error) {
	view, cached := u.store.Last()
	if !cached || errors.Is(cause, checkpoint.ErrNewerFormat) {
		return answer, fmt.Errorf("cannot read %s: %w", u.name, cause)
	}
	u.server.metrics.servedStale()
	return local.FromCache(view, fmt.Sprintf("the server cannot read %s: %v", u.name, cause), question)
}
