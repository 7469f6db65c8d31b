package serve

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"runtime"
	"strings"

	"egg-checkpoint/internal/ask"
	"egg-checkpoint/internal/store"
	"egg-checkpoint/internal/store/postgres"
)

// mostRows bounds one answer from a vast store, and so the server's memory.
const mostRows = 20_000

// backend is a store that the server answers from and adds to. It shares nothing with the others, so a slow one holds up only itself.
type backend struct {
	store store.Store
	// upstream is set for a store on a git branch, whose state is asked for once for many requests.
	upstream *upstream
	// incoming lets concurrent deliveries share a push or a transaction.
	incoming gatherer
	// large bounds the lookups that may have much of the store in memory.
	large chan struct{}
}

// backendFor returns the backend of a store, which it opens at the first request. Repositories that name one database share it.
func (s *Server) backendFor(d destination) (*backend, error) {
	key := destination{database: d.database}
	if d.database == "" {
		key = destination{store: strings.ToLower(d.store), url: strings.ToLower(d.url), tokenFile: d.tokenFile}
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if known := s.backends[key]; known != nil {
		return known, nil
	}
	b := &backend{}
	if d.database == "" {
		b.upstream = s.newUpstream(d)
		b.store, b.large = b.upstream.store, make(chan struct{}, 2*runtime.GOMAXPROCS(0))
	} else {
		// Its address is no business of a sandbox.
		config := postgres.Config{URL: d.database, Name: "the server's database", Timeout: s.config.Git.Timeout, Trace: s.config.Git.Trace}
		database, err := postgres.Open(config)
		if err != nil {
			return nil, err
		}
		s.databases = append(s.databases, database)
		b.store, b.large = database, make(chan struct{}, min(runtime.GOMAXPROCS(0), 4))
	}
	b.incoming.background = &s.background
	b.incoming.write = func(additions []store.Addition) ([]string, error) { return b.write(s.lifetime, additions) }
	s.backends[key] = b
	return b, nil
}

func (s *Server) closeDatabases() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, database := range s.databases {
		database.Close()
	}
}

func (b *backend) write(ctx context.Context, additions []store.Addition) ([]string, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, writeTimeout, errTooSlow)
	defer cancel()
	if b.upstream != nil {
		defer b.upstream.expire()
	}
	return store.Add(ctx, b.store, additions)
}

// share is the part of a store that one token may see and add to.
// It is all that a route is given, so a new route is inside its token's repositories without doing anything.
type share struct {
	backend *backend
	scope   store.Scope
}

// add stores all of the additions or none, and returns the ids of those that the scope lacked.
func (s share) add(ctx context.Context, additions []store.Addition) (added []string, err error) {
	for i := range additions {
		additions[i].Scope = s.scope
	}
	return s.backend.incoming.add(ctx, additions)
}

// answer is an ask.Answerer.
func (s share) answer(ctx context.Context, lookup ask.Lookup) (answer ask.Answer, err error) {
	b := s.backend
	from := func(view store.View) (ask.Answer, error) {
		return ask.Engine{View: store.Within(view, s.scope), MostRows: mostRows}.Answer(ctx, lookup)
	}
	if b.upstream != nil {
		// Room is taken only once the host has been heard, so that waiting for it holds none.
		answer, err = b.upstream.read(ctx, func(view store.View) (ask.Answer, error) {
			return b.withRoom(ctx, lookup, func() (ask.Answer, error) { return from(view) })
		})
	} else {
		answer, err = b.withRoom(ctx, lookup, func() (ask.Answer, error) { return b.read(ctx, from) })
	}
	if errors.Is(err, store.ErrNoStore) {
		return from(store.None(b.store.Name()))
	}
	return answer, err
}

func (b *backend) read(ctx context.Context, from func(store.View) (ask.Answer, error)) (answer ask.Answer, err error) {
	err = b.store.Read(ctx, func(view store.View) (err error) {
		answer, err = from(view)
		return err
	})
	if err != nil && refusalFor(err).status >= http.StatusInternalServerError {
		err = fmt.Errorf("cannot read %s: %w", b.store.Name(), err)
	}
	return answer, err
}

// withRoom makes a large lookup wait until few others are at work.
func (b *backend) withRoom(ctx context.Context, lookup ask.Lookup, work func() (ask.Answer, error)) (ask.Answer, error) {
	if ask.IsSmall(lookup) {
		return work()
	}
	select {
	case b.large <- struct{}{}:
		defer func() { <-b.large }()
		return work()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}
