package serve

import (
	"encoding/base64"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/cost"
	"egg-checkpoint/internal/testkit"
)

// overHTTP puts a real `git http-backend` in front of the hub. admit may refuse a request, or hold it.
func (h *harness) overHTTP(admit func(*http.Request) bool) {
	backend := &cgi.Handler{
		Path: testkit.Must(exec.LookPath("git")), Args: []string{"http-backend"},
		Env: []string{"GIT_PROJECT_ROOT=" + h.path("hub"), "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=test", "HOME=" + h.path("nobody")},
	}
	upstream := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if admit(r) {
			backend.ServeHTTP(w, r)
			return
		}
		w.Header().Set("WWW-Authenticate", `Basic realm="git"`)
		w.WriteHeader(http.StatusUnauthorized)
	}))
	h.t.Cleanup(upstream.Close)
	h.t.Setenv("GIT_ALLOW_PROTOCOL", "http")
	h.t.Setenv("NO_PROXY", "127.0.0.1")
	h.write(".gitconfig", "[url \""+upstream.URL+"/\"]\ninsteadOf = https://github.com/\n"+
		"[credential]\nhelper = \"!f() { echo username=u; echo password=from-the-helper; }; f\"\n")
}

func TestAPrivateStoreIsFetchedWithTheRightToken(t *testing.T) {
	h := newHarness(t)
	var demanded sync.Map
	h.overHTTP(func(r *http.Request) bool {
		_, password, _ := r.BasicAuth()
		want, _ := demanded.Load(strings.Split(r.URL.Path, "/")[2])
		return password == want
	})
	h.write("repositories.yaml", strings.Replace(repositoriesFile, "}", ", checkpoint_token_file: shop.token}", 1))
	h.start()
	fresh := func(query string) { t.Helper(); h.expect(h.get(query), http.StatusOK, `"stale":false`) }

	h.expect(h.get(shop), http.StatusBadGateway, "checkpoint_token_file")
	demanded.Store("own.git", "from-the-helper")
	fresh("?source_repo=acme/own")
	t.Setenv("GITHUB_TOKEN", "from-the-environment")
	demanded.Store("own.git", "from-the-environment")
	fresh("/cost?source_repo=acme/own")
	h.expect(h.send(http.MethodPost, "writer", "/api/v1/checkpoints?source_repo=acme/own", delivery("")), http.StatusCreated, "")
	for _, token := range []string{"from-the-file", "from-the-rotated-file"} {
		demanded.Store("checkpoints.git", token)
		h.write("shop.token", "\ufeff"+token+"\r\n")
		fresh("/cost?checkpoint_repo=acme/checkpoints")
	}
	h.write("shop.token", "from-the-wrong-file")
	refused := h.get(shop)
	h.expect(refused, http.StatusOK, `"stale":true`)

	ours := refused.Body + h.log.String() + strings.Join(h.gitCalls, "\n")
	testkit.Check(t, filepath.WalkDir(h.path("cache"), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			ours += string(testkit.Must(os.ReadFile(path)))
		}
		return err
	}))
	for _, secret := range []string{"from-the-", base64.StdEncoding.EncodeToString([]byte("x-access-token:")), `"reader"`} {
		if strings.Contains(ours, secret) {
			t.Errorf("%s is in a reply, log, command line or file", secret)
		}
	}
}

func together(count int, do func()) {
	var running sync.WaitGroup
	for range count {
		running.Go(do)
	}
	running.Wait()
}

func TestRacingFirstRequestsShareOneMirrorAndOneLook(t *testing.T) {
	h := newHarness(t)
	h.config.MaxAge = time.Hour
	h.start()
	together(32, func() { h.expect(h.get("/cost"+shop), http.StatusOK, `"total_cost_usd":6.2343`) })
	// Every new mirror begins with this fetch. Counting `git init` would not do, since blobs arrive in a repository of their own.
	const fetchBranch = "fetch --quiet --no-tags --no-write-fetch-head --recurse-submodules=no --depth=1"
	if h.countGit(fetchBranch) != 1 || h.countGit("ls-tree") != 1 || h.countGit("ls-remote") != 1 {
		t.Errorf("git ran as %v", h.gitCalls)
	}
}

func TestAPushIsSeenByTheNextRequestOfEveryServer(t *testing.T) {
	h := newHarness(t).start()
	first := h.url
	h.expect(h.get("?source_repo=acme/own"), http.StatusOK, `"total":1`)
	second := h.start().url
	h.publish("acme/own", `{"id":"ckpt-aaaa0001"}`, `{"id":"ckpt-aaaa0002"}`)
	for _, h.url = range []string{second, first} {
		h.expect(h.get("?source_repo=acme/own"), http.StatusOK, `"total":2`)
	}
}

// stalling makes upstream hold every request for acme/own, once armed, until release.
func (h *harness) stalling() (arm func(), arrived <-chan struct{}, release func()) {
	armed, held, released := make(chan struct{}), make(chan struct{}, 100), make(chan struct{})
	h.overHTTP(func(r *http.Request) bool {
		select {
		case <-armed:
			if strings.Contains(r.URL.Path, "own.git") {
				held <- struct{}{}
				<-released
			}
		default:
		}
		return true
	})
	release = sync.OnceFunc(func() { close(released) })
	h.t.Cleanup(release)
	return func() { close(armed) }, held, release
}

func TestASlowUpstreamHoldsUpOnlyItselfAndShutdownWaitsForIt(t *testing.T) {
	h := newHarness(t)
	h.config.MaxInFlight = 1
	arm, arrived, release := h.stalling()
	h.start()
	arm()
	slow := make(chan response)
	go func() { slow <- h.get("?source_repo=acme/own") }()
	<-arrived
	h.expect(h.get(shop), http.StatusOK, "")
	busy := h.get("?source_repo=acme/own")
	if h.expect(busy, http.StatusTooManyRequests, "too many"); busy.Header.Get("Retry-After") == "" {
		t.Error("a 429 has no Retry-After")
	}
	go func() { _ = h.stop() }()
	for h.get(shop).Status != 0 {
		time.Sleep(time.Millisecond)
	}
	release()
	h.expect(<-slow, http.StatusOK, "ckpt-aaaa0001")
}

func TestAHangingUpstreamGivesWayToTheCache(t *testing.T) {
	h := newHarness(t)
	h.config.Patience = 50 * time.Millisecond
	arm, _, _ := h.stalling()
	h.start().get("?source_repo=acme/own")
	arm()
	h.expect(h.get("?source_repo=acme/own"), http.StatusOK, `"stale":true`)
}

func TestTheTokenFileIsReloadedAndFailsClosed(t *testing.T) {
	h := newHarness(t).start()
	with := func(token string) response { return h.send(http.MethodGet, token, "/api/v1/checkpoints"+shop, "") }
	for _, token := range []string{"", "#", "readers", "write", "acme/own"} {
		h.expect(with(token), http.StatusUnauthorized, "token")
	}
	h.write("tokens", "\ufeff\r\n\trotated\tACME/SHOP\r\n")
	h.expect(with("rotated"), http.StatusOK, "")
	h.expect(with("reader"), http.StatusUnauthorized, "")
	h.write("tokens", "rotated misplaced-secret\n")
	h.expect(with("rotated"), http.StatusServiceUnavailable, "token file")
	if log := h.log.String(); !strings.Contains(log, "word 2") || strings.Contains(log, "misplaced-secret") {
		t.Errorf("the log is %s", log)
	}
}

func TestNoStartWithoutTokensOrRepositories(t *testing.T) {
	for name, want := range map[string]string{"tokens": "holds no token", "repositories.yaml": "no repository"} {
		h := newHarness(t)
		h.write(name, "# nothing\n")
		if _, err := NewServer(h.config); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("with an empty %s: %v", name, err)
		}
	}
}

func TestAPullRequestMayHaveThousandsOfSessions(t *testing.T) {
	var work checkpoint.Work
	for i := range 3000 {
		work.Add(fmt.Sprintf("%036d", i), cost.Always.First, cost.Always.Last)
	}
	h := newHarness(t).start()
	h.expect(h.get(shop+"&pr=1&pr_work="+url.QueryEscape(work.String())), http.StatusOK, "")
}

func TestTLSLimitsLogsAndMetrics(t *testing.T) {
	lender := httptest.NewTLSServer(nil)
	defer lender.Close()
	h := newHarness(t).startWith(&lender.TLS.Certificates[0])
	h.url, h.client = strings.Replace(h.url, "http", "https", 1), lender.Client()
	h.expect(h.get(shop), http.StatusOK, "")
	h.expect(h.send(http.MethodGet, strings.Repeat("x", 2*maxHeaderBytes), "/api/v1/health", ""), http.StatusRequestHeaderFieldsTooLarge, "")
	h.expect(h.send(http.MethodGet, "", MetricsRoute, ""), http.StatusOK, `egg_checkpoint_requests_total{route="GET /api/v1/checkpoints",status="200"} 1`)
	if log := h.log.String(); !strings.Contains(log, `"route":"GET /api/v1/checkpoints","token_line":2,"store":"acme/checkpoints","status":200`) {
		t.Errorf("the log is %s", log)
	}
}

func TestAStoreOnAnotherHostGetsOnlyThatHostsToken(t *testing.T) {
	h := newHarness(t)
	var password atomic.Value
	h.overHTTP(func(r *http.Request) bool {
		_, given, ok := r.BasicAuth()
		password.Store(given)
		return ok
	})
	h.write(".gitconfig", strings.Replace(string(testkit.Must(os.ReadFile(h.path(".gitconfig")))), "github.com", "git.example", 1))
	h.write("repositories.yaml", "repo_settings:\n  git.example/acme/shop: {checkpoint_repo: acme/checkpoints}\n")
	t.Setenv("GH_TOKEN", "of-github")
	t.Setenv("GH_ENTERPRISE_TOKEN", "of-the-enterprise")
	h.start()
	for _, c := range []struct{ host, query, password string }{
		{"", "?source_repo=acme/shop", "from-the-helper"},
		{"git.example", "?checkpoint_repo=acme/checkpoints", "of-the-enterprise"},
		{"other.example", "?checkpoint_repo=git.example/acme/checkpoints", "from-the-helper"},
	} {
		t.Setenv("GH_HOST", c.host)
		h.expect(h.get(c.query), http.StatusOK, `"stale":false`)
		if password.Load() != c.password {
			t.Errorf("with GH_HOST=%s the host got %q", c.host, password.Load())
		}
	}
	h.expect(h.get("?checkpoint_repo=github.com/acme/checkpoints"), http.StatusForbidden, "not served here")
	h.write("repositories.yaml", "repo_settings:\n  git.example/acme/shop:\n  acme/shop:\n")
	h.expect(h.get("?source_repo=acme/shop"), http.StatusServiceUnavailable, "on both git.example and github.com")
}
