package serve

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/getkin/kin-openapi/routers/legacy"

	"egg-checkpoint/internal/cost"
	"egg-checkpoint/internal/testkit"
)

const repositoriesFile = `repo_settings:
  Acme/Shop: {checkpoint_repo: acme/checkpoints}
  acme/own:
  acme/bare:
  acme/gone:
`

const tokenFile = "# readers\nreader\nwriter write\nlimited acme/own write # only one\n"

// harness is a running server, whose https://github.com/ is the folder hub.
type harness struct {
	t      *testing.T
	root   string
	config Config
	url    string
	client *http.Client
	stop   func() error
	log    lockedBuffer
	// sharedStore is the --store of what two tenants share.
	sharedStore string

	mutex    sync.Mutex
	gitCalls []string
}

type lockedBuffer struct {
	sync.Mutex
	text bytes.Buffer
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.Lock()
	defer b.Unlock()
	return b.text.Write(p)
}

func (b *lockedBuffer) String() string {
	b.Lock()
	defer b.Unlock()
	return b.text.String()
}

func newHarness(t *testing.T) *harness {
	t.Helper()
	h := &harness{t: t, root: testkit.Isolate(t), client: &http.Client{}}
	h.write(".gitconfig", "[url \"file://"+h.path("hub")+"/\"]\ninsteadOf = https://github.com/\n")
	h.write("repositories.yaml", repositoriesFile)
	h.write("tokens", tokenFile)
	testkit.Publish(t, h.path("hub/acme/checkpoints.git"), testkit.Data("store"))
	testkit.InitHub(t, h.path("hub/acme/bare.git"))
	h.publish("acme/own", `{"id":"ckpt-aaaa0001"}`)
	h.config = Config{
		TokenFile: h.path("tokens"), RepositoriesFile: h.path("repositories.yaml"), CacheDir: h.path("cache"), RepoRoots: []string{h.path("repos")},
		Patience: DefaultPatience, MaxInFlight: DefaultMaxInFlight, Prices: testkit.Must(cost.LoadPrices("")), Log: slog.New(slog.NewJSONHandler(&h.log, nil)),
	}
	h.config.Git.Trace = func(call string, _ time.Duration, _ error) {
		h.mutex.Lock()
		defer h.mutex.Unlock()
		h.gitCalls = append(h.gitCalls, call)
	}
	return h
}

func (h *harness) path(name string) string    { return filepath.Join(h.root, name) }
func (h *harness) write(name, content string) { testkit.WriteFile(h.t, h.path(name), content) }

func (h *harness) publish(repo string, checkpoints ...string) {
	testkit.WriteFolder(h.t, h.path("files"), testkit.Store(h.t, checkpoints...))
	testkit.Publish(h.t, h.path("hub/"+repo+".git"), h.path("files"))
}

func (h *harness) countGit(prefix string) int {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	return strings.Count("\n"+strings.Join(h.gitCalls, "\n"), "\ngit "+prefix)
}

func (h *harness) start() *harness { return h.startWith(nil) }

func (h *harness) startWith(certificate *tls.Certificate) *harness {
	s, listener := testkit.Must(NewServer(h.config)), testkit.Must(net.Listen("tcp", "127.0.0.1:0"))
	ctx, cancel := context.WithCancel(h.t.Context())
	served := make(chan error, 1)
	go func() { served <- s.Serve(ctx, listener, certificate) }()
	h.url, h.stop = "http://"+listener.Addr().String(), sync.OnceValue(func() error { cancel(); return <-served })
	h.t.Cleanup(func() {
		h.client.CloseIdleConnections()
		testkit.Check(h.t, h.stop())
	})
	return h
}

type response struct {
	Status  int
	Header  http.Header
	Body    string
	Message string
	Data    struct {
		Checkpoints []struct{ ID string }
		Total       float64 `json:"total_cost_usd"`
		Stale       bool
		NoStore     bool `json:"no_store"`
		Added       []string
	}
}

var specPath = testkit.Must(filepath.Abs("../../docs/openapi.yaml"))

var spec = sync.OnceValues(func() (*openapi3.T, routers.Router) {
	document := testkit.Must(openapi3.NewLoader().LoadFromData(testkit.Must(os.ReadFile(specPath))))
	return document, testkit.Must(legacy.NewRouter(document))
})

// send checks every reply against the OpenAPI file. It is safe to call from any goroutine.
func (h *harness) send(method, token, path, body string) (r response) {
	request := testkit.Must(http.NewRequestWithContext(h.t.Context(), method, h.url+path, strings.NewReader(body)))
	request.Header.Set("Authorization", "Bearer "+token)
	reply, err := h.client.Do(request)
	if err != nil {
		return response{Body: err.Error()}
	}
	defer reply.Body.Close()
	content := testkit.Must(io.ReadAll(reply.Body))
	_ = json.Unmarshal(content, &r)
	r.Status, r.Header, r.Body = reply.StatusCode, reply.Header, string(content)
	_, router := spec()
	if route, parameters, err := router.FindRoute(request); err == nil && r.Status != http.StatusRequestHeaderFieldsTooLarge {
		input := &openapi3filter.ResponseValidationInput{
			RequestValidationInput: &openapi3filter.RequestValidationInput{Request: request, Route: route, PathParams: parameters}, Status: r.Status, Header: r.Header,
		}
		if err := openapi3filter.ValidateResponse(h.t.Context(), input.SetBodyBytes(content)); err != nil {
			h.t.Errorf("the reply to %s differs from the OpenAPI file: %.400s", path, err)
		}
	}
	return r
}

func (h *harness) get(path string) response {
	return h.send(http.MethodGet, "reader", "/api/v1/checkpoints"+path, "")
}

// expect checks a reply's status, and that its body holds some text.
func (h *harness) expect(r response, status int, text string) {
	h.t.Helper()
	if r.Status != status || !strings.Contains(r.Body, text) {
		h.t.Errorf("got %d %.300s\nwant %d with %q", r.Status, r.Body, status, text)
	}
}
