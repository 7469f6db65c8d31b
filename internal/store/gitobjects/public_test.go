package gitobjects

import (
	"fmt"
	"net/http"
	"net/http/cgi"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"egg-checkpoint/gitinfo"
	"egg-checkpoint/internal/githost"
	"egg-checkpoint/internal/testkit"
)

// hostFor serves a new hub over HTTP. A request without a password gets it only if it is public.
func hostFor(t *testing.T, isPublic bool) (remote *Remote, home string, asked *atomic.Int64) {
	hub, asked := newHub(t), &atomic.Int64{}
	backend := &cgi.Handler{
		Path: testkit.Must(exec.LookPath("git")), Args: []string{"http-backend"},
		Env: []string{"GIT_PROJECT_ROOT=" + filepath.Dir(hub), "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=test"},
	}
	return overHTTP(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		asked.Add(1)
		if isPublic || r.Header.Get("Authorization") != "" {
			backend.ServeHTTP(w, r)
			return
		}
		w.Header().Set("WWW-Authenticate", `Basic realm="git"`)
		w.WriteHeader(http.StatusUnauthorized)
	})), filepath.Dir(hub), asked
}

func startStore(t *testing.T, remote *Remote) (refused bool, err error) {
	file := NewFile{Path: "index.json", Content: func() ([]byte, error) { return []byte("{}"), nil }}
	_, err = remote.Push(t.Context(), Commit{Message: "Start", Files: []NewFile{file}})
	return strings.Contains(fmt.Sprint(err), "anyone can read"), err
}

func TestNoCredentialMakesAPrivateRepositoryLookPublic(t *testing.T) {
	const header, helper = "Authorization: Basic dDp0", "!echo username=t; echo password=t; :"
	for _, kind := range []string{"helper", "header", "netrc", "url", "insteadOf", "environment", "parameters", "askpass", "token"} {
		t.Run(kind, func(t *testing.T) {
			remote, home, _ := hostFor(t, false)
			config, signedIn := filepath.Join(home, ".gitconfig"), strings.Replace(remote.URL, "://", "://t:t@", 1)
			switch kind {
			case "helper":
				testkit.Git(t, home, "config", "--file", config, "credential.helper", helper)
			case "header":
				testkit.Git(t, home, "config", "--file", config, "http.extraHeader", header)
			case "netrc":
				testkit.WriteFile(t, filepath.Join(home, ".netrc"), "machine 127.0.0.1 login t password t\n")
			case "url":
				remote.URL = signedIn
			case "insteadOf":
				testkit.Git(t, home, "config", "--file", config, "url."+signedIn+".insteadOf", remote.URL)
			case "environment":
				t.Setenv("GIT_CONFIG_COUNT", "1")
				t.Setenv("GIT_CONFIG_KEY_0", "http.extraHeader")
				t.Setenv("GIT_CONFIG_VALUE_0", header)
			case "parameters":
				t.Setenv("GIT_CONFIG_PARAMETERS", "'http.extraHeader="+header+"'")
			case "askpass":
				t.Setenv("SSH_ASKPASS", "echo")
			case "token":
				remote.Credentials = func() ([]gitinfo.Setting, error) { return githost.Insist("t"), nil }
			}
			if _, err := startStore(t, remote); err != nil {
				t.Error(err)
			}
		})
	}
}

func TestAPublicRepositoryGetsAStoreOnlyIfItIsNamedAsPublic(t *testing.T) {
	remote, _, _ := hostFor(t, true)
	for _, named := range []string{"", "acme/other"} {
		remote.PublicStore = named
		if refused, err := startStore(t, remote); !refused || testkit.Must(remote.Tip(t.Context())) != "" {
			t.Fatalf("with %q: %v", named, err)
		}
	}
	remote.PublicStore = remote.URL
	if _, err := startStore(t, remote); err != nil {
		t.Error(err)
	}
}

func TestAnSSHAddressIsLookedAtOnTheWebWithinGitsLimits(t *testing.T) {
	remote, home, asked := hostFor(t, true)
	config := filepath.Join(home, ".gitconfig")
	testkit.Git(t, home, "config", "--file", config, "url."+remote.URL+".insteadOf", "https://git.example/acme/store.git")
	// No protocol that is allowed here reaches this address, so a push that gets past the look fails.
	remote.URL = "git@git.example:acme/store.git"
	if refused, err := startStore(t, remote); !refused {
		t.Errorf("got %v", err)
	}
	asked.Store(0)
	t.Setenv("GIT_ALLOW_PROTOCOL", "file")
	if _, err := startStore(t, remote); !gitinfo.Said(err, "'ssh' not allowed") || asked.Load() > 0 {
		t.Errorf("got %v after %d requests", err, asked.Load())
	}
}
