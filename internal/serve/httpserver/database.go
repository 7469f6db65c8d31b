package httpserver

import (
	"context"
	"fmt"
	"net/http"
	"runtime"
	"slices"
	"strings"

	"egg-checkpoint/internal/query"
	"egg-checkpoint/internal/query/postgres"
	"egg-checkpoint/internal/store/database"
	"egg-checkpoint/internal/store/locate"
	"egg-checkpoint/internal/store/publish"
	"egg-checkpoint/internal/store/tenant"
)

// mostRows bounds one answer from a database, and so a replica's memory.
const mostRows = 20_000

// inDatabase is the backend of a store in PostgreSQL. It keeps nothing, so any replica can take any request.
type inDatabase struct {
	server *Server
	store  *database.Store
	// incoming lets concurrent deliveries share a transaction, and so its statements and its wait for the disk.
	incoming gatherer
	large    chan struct{}
}

// databaseBackend returns the backend of a database, which all the repositories that use it share.
func (s *Server) databaseBackend(url string) (backend, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if known := s.databases[url]; known != nil {
		return known, nil
	}
	// Its address is no business of a sandbox.
	store, err := database.Open(database.Config{
		URL: url, Name: "the server's database", Timeout: s.config.Git.Timeout, Trace: s.config.Git.Trace,
	})
	if err != nil {
		return nil, err
	}
	d := &inDatabase{server: s, store: store, large: make(chan struct{}, min(runtime.GOMAXPROCS(0), 4))}
	d.incoming = gatherer{write: d.write, background: &s.background}
	s.databases[url] = d
	return d, nil
}

func (s *Server) closeDatabases() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, d := range s.databases {
		d.store.Close()
	}
}

// add implements backend.
func (d *inDatabase) add(ctx context.Context, additions []publish.Addition) ([]string, error) {
	return d.incoming.add(ctx, additions)
}

func (d *inDatabase) write(additions []publish.Addition) ([]string, error) {
	ctx, cancel := context.WithTimeoutCause(d.server.lifetime, writeTimeout, errTooSlow)
	defer cancel()
	return d.store.Append(ctx, additions)
}

// answerer implements backend.
func (d *inDatabase) answerer(scope tenant.Scope) query.Answerer {
	return query.Relay(func(ctx context.Context, lookup query.Lookup) (query.Answer, error) {
		if !lookup.Small {
			leave, err := enter(ctx, d.large)
			if err != nil {
				return nil, err
			}
			defer leave()
		}
		answer, err := lookup.Put(postgres.Answerer{Store: d.store, Scope: scope, MostRows: mostRows})
		if err != nil && refusalFor(err).status >= http.StatusInternalServerError {
			err = fmt.Errorf("cannot read %s: %w", d.store.Name(), err)
		}
		return answer, err
	})
}

// visibleInDatabase is visibleIn for a database. That has no name that a token could have, and may hold several former stores.
// So the name of a checkpoint repository stands for the repositories whose entries have it.
func (g *grant) visibleInDatabase(name string, repositories *locate.Repositories) tenant.Scope {
	if len(g.repositories) == 0 {
		return nil
	}
	scope, hasAll := slices.Clone(g.repositories), true
	for _, user := range repositories.All() {
		switch {
		case !strings.EqualFold(withoutScheme(user.Database.Name), withoutScheme(name)) || g.allows(user.Name):
		case g.allows(user.Store.Path):
			scope = append(scope, user.Name)
		default:
			hasAll = false
		}
	}
	if hasAll {
		scope = append(scope, "")
	}
	return scope
}

func withoutScheme(url string) string {
	_, rest, _ := strings.Cut(url, "://")
	return rest
}
