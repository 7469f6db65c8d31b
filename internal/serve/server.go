// Package serve is `egg-checkpoint serve`: egg's gateway routes, and ours, in front of the
// same sources, cache and queries as the commands. It keeps no state but the cache.
package serve

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"egg-checkpoint/gitinfo"
	"egg-checkpoint/internal/api"
	"egg-checkpoint/internal/base/fault"
	"egg-checkpoint/internal/config"
	"egg-checkpoint/internal/cost"
	"egg-checkpoint/internal/store/postgres"
)

const (
	// requestTimeout is inside the two minutes that egg's clients wait.
	requestTimeout = 110 * time.Second
	// writeTimeout outlasts a request, so that a large push is finished and its sender's next try finds it stored.
	writeTimeout    = 5 * time.Minute
	headerTimeout   = 10 * time.Second
	transferTimeout = time.Minute
	shutdownTimeout = 25 * time.Second
	// maxHeaderBytes has room for a query that names some thousands of sessions as the work of a pull request.
	maxHeaderBytes = 256 << 10
)

// Defaults of Config.
const (
	DefaultMaxInFlight = 256
	DefaultPatience    = 10 * time.Second
)

// Config is how a server is set up.
type Config struct {
	TokenFile, RepositoriesFile, CacheDir string
	// PublicStore names a repository in which a delivery may start a store though anyone can read it.
	PublicStore string
	// RepoRoots are the folders under which a repo_path is looked at.
	RepoRoots []string
	// MaxAge is how long one look at a store's tip serves. At 0, a request waits for a look that began after it came.
	MaxAge time.Duration
	// Patience is how long a request waits for that look, if the cache could answer instead.
	Patience time.Duration
	// MaxInFlight is for each store, and within it for each set of repositories that a token is limited to.
	MaxInFlight int
	Git         gitinfo.Git
	Prices      *cost.Prices
	Log         *slog.Logger
}

// Server answers requests.
type Server struct {
	config       Config
	tokens       watched[[]grant]
	repositories watched[*config.Repositories]
	origins      origins
	metrics      *meters

	lifetime   context.Context
	stop       context.CancelFunc
	background sync.WaitGroup

	mutex     sync.Mutex
	backends  map[destination]*backend
	databases []*postgres.Store
	rooms     map[string]*room
}

// NewServer refuses a set-up that could answer nobody.
func NewServer(c Config) (*Server, error) {
	s := &Server{
		config: c, metrics: newMeters(), backends: map[destination]*backend{}, rooms: map[string]*room{},
		tokens:       watched[[]grant]{path: c.TokenFile, read: readTokens},
		repositories: watched[*config.Repositories]{path: c.RepositoriesFile, read: readServed},
		origins:      origins{git: c.Git, roots: c.RepoRoots},
	}
	if grants, err := s.tokens.current(); err != nil {
		return nil, err
	} else if len(grants) == 0 {
		return nil, fault.WithNext(fmt.Errorf("%s holds no token", c.TokenFile), tokenFileHelp)
	}
	const next = "List what to serve under repo_settings, in the file that EGG_REPO_CONFIG names or in ~/.config/egg/repositories.yaml."
	repositories, err := s.repositories.current()
	if err == nil {
		err = repositories.Check()
	}
	if err != nil {
		return nil, fault.WithNext(err, next)
	}
	if len(repositories.All()) == 0 {
		return nil, fault.WithNext(errors.New("no repository is configured"), next)
	}
	s.lifetime, s.stop = context.WithCancel(context.Background())
	return s, nil
}

func (s *Server) handler() http.Handler {
	mux := http.NewServeMux()
	for _, r := range allRoutes() {
		mux.Handle(r.pattern, s.observed(r))
	}
	mux.Handle("/", s.observed(route{"other", func(_ *Server, x *exchange) error {
		if x.request.Method != http.MethodGet {
			return refuse(http.StatusMethodNotAllowed, api.CodeNoRoute, "no route takes this method here")
		}
		return refuse(http.StatusNotFound, api.CodeNoRoute, "there is no such route")
	}}))
	return mux
}

// Serve answers until ctx ends, and then lets the requests in flight finish. With a certificate, it speaks TLS.
func (s *Server) Serve(ctx context.Context, listener net.Listener, certificate *tls.Certificate) error {
	defer s.closeDatabases()
	defer s.background.Wait()
	defer s.stop()
	web := &http.Server{
		Handler: s.handler(), ReadHeaderTimeout: headerTimeout, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: maxHeaderBytes,
		// The read deadline also ends a request's context, so it must outlast the work.
		ReadTimeout: requestTimeout + headerTimeout, WriteTimeout: requestTimeout + transferTimeout,
		ErrorLog: slog.NewLogLogger(s.config.Log.Handler(), slog.LevelWarn),
	}
	scheme := "http"
	if certificate != nil {
		secure := &tls.Config{Certificates: []tls.Certificate{*certificate}, MinVersion: tls.VersionTLS12}
		scheme, listener = "https", tls.NewListener(listener, secure)
	}
	s.config.Log.Info("listening", "url", scheme+"://"+listener.Addr().String(), "repositories", s.config.RepositoriesFile, "cache",
		s.config.CacheDir)
	failed := make(chan error, 1)
	go func() { failed <- web.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	s.config.Log.Info("shutting down")
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownTimeout)
	defer cancel()
	if web.Shutdown(grace) != nil {
		s.config.Log.Warn("some requests were cut off")
		return web.Close()
	}
	return nil
}
