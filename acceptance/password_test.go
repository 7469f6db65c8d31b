//go:build unix

package acceptance

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestGitNeverWaitsForAPassword(t *testing.T) {
	t.Parallel()
	private := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("WWW-Authenticate", `Basic realm="git"`)
		w.WriteHeader(http.StatusUnauthorized)
	}))
	defer private.Close()
	w := newWorld(t)
	w.setenv("GIT_ALLOW_PROTOCOL=http")
	done := finish(w.command("list", "--store", private.URL+"/acme/shop.git"))
	if done.code != 1 || !strings.Contains(done.stderr, "terminal prompts disabled") {
		t.Errorf("got %+v", done)
	}
}
