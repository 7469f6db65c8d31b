package gitobjects

import (
	"errors"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"egg-checkpoint/internal/base/fault"
	"egg-checkpoint/internal/testkit"
)

func overHTTP(t *testing.T, handler http.Handler) *Remote {
	t.Helper()
	host := httptest.NewServer(handler)
	t.Cleanup(host.Close)
	t.Setenv("GIT_ALLOW_PROTOCOL", "http:file")
	t.Setenv("NO_PROXY", "127.0.0.1")
	return open(t, host.URL+"/hub.git")
}

func TestAWebPageIsNoEmptyRepository(t *testing.T) {
	testkit.Isolate(t)
	for _, page := range []string{"", "<html>Sign in</html>", "<html>\n<p>Sign in</p>\n</html>\n", "<html>\n\t<p>\n", `{"error":"sign in"}`} {
		remote := overHTTP(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte(page)) }))
		tip, err := remote.Tip(t.Context())
		if err == nil || page == "" && !errors.Is(err, ErrNotGit) {
			t.Errorf("the page %q gives %q, %v", page, tip, err)
		}
	}
}

func TestAHostThatWantsAPasswordGetsAdviceOnItsToken(t *testing.T) {
	testkit.Isolate(t)
	remote := overHTTP(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) }))
	_, err := remote.Tip(t.Context())
	if next := fault.Next(err); !strings.Contains(next, "GITEA_TOKEN, with the host as "+strings.TrimSuffix(remote.URL, "/hub.git")+".") {
		t.Errorf("got %v, and then %q", err, next)
	}
}

func TestAnEmptyRepositoryIsEmptyInEachProtocol(t *testing.T) {
	hub := newHub(t)
	remote := overHTTP(t, &cgi.Handler{
		Path: testkit.Must(exec.LookPath("git")), Args: []string{"http-backend"},
		Env: []string{"GIT_PROJECT_ROOT=" + filepath.Dir(hub), "GIT_HTTP_EXPORT_ALL=1"},
	})
	for _, version := range []string{"0", "2"} {
		testkit.WriteFile(t, filepath.Join(filepath.Dir(hub), ".gitconfig"), "[protocol]\nversion = "+version)
		tip, err := remote.Tip(t.Context())
		if tip != "" || err != nil {
			t.Errorf("protocol %s gives %q, %v", version, tip, err)
		}
	}
}
