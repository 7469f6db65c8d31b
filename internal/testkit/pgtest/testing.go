//go:build unix

package pgtest

import (
	"errors"
	"os"
	"strings"
	"testing"
)

// For starts a server that lasts as long as a test. Without PostgreSQL it skips the test, unless CI is set.
func For(t *testing.T) *Server {
	t.Helper()
	for _, entry := range os.Environ() {
		// The user's variables could lead a client to another server.
		if name, _, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "PG") {
			t.Setenv(name, "")
		}
	}
	// Its files survive its own crash without waiting for the disk.
	server, err := Start("fsync=off", "max_connections=200", "shared_buffers=32MB")
	if errors.Is(err, ErrNotInstalled) && os.Getenv("CI") == "" {
		t.Skip(err)
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Close)
	return server
}

// Shared is For, for a test of which only some parts need a server. Without PostgreSQL, it skips only the parts that ask for it.
func Shared(t *testing.T) func(part *testing.T) *Server {
	t.Helper()
	if _, err := findPrograms(); err != nil && os.Getenv("CI") == "" {
		return func(part *testing.T) *Server {
			part.Skip(err)
			return nil
		}
	}
	server := For(t)
	return func(*testing.T) *Server { return server }
}

// Database makes an empty database, and returns its URL.
func (s *Server) Database(t *testing.T) string {
	t.Helper()
	url, err := s.NewDatabase()
	if err != nil {
		t.Fatal(err)
	}
	return url
}
