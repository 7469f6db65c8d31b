package testkit

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"

	"egg-checkpoint/checkpoint"
)

// Token is the one that a Gateway accepts.
const Token = "sandbox-session-token"

// Gateway stands in for egg's gateway, for the store of acme/shop in acme/checkpoints.
// It has the quirks that a client meets without filters.
type Gateway struct {
	*httptest.Server
	store fs.FS

	mutex    sync.Mutex
	requests []string
	faults   []Fault
}

// Fault is a reply that takes the place of the true one.
type Fault struct {
	Status int
	Body   string
}

// NewGateway starts a gateway on loopback. Close it afterwards.
func NewGateway(store fs.FS) *Gateway {
	g := &Gateway{store: store}
	g.Server = httptest.NewServer(http.HandlerFunc(g.serve))
	return g
}

// Fail answers the next requests for checkpoints with a fault.
func (g *Gateway) Fail(times int, fault Fault) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	g.faults = slices.Repeat([]Fault{fault}, times)
}

// Requests returns the path and query of each request since it was last called.
func (g *Gateway) Requests() (requests []string) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	requests, g.requests = g.requests, nil
	return requests
}

func (g *Gateway) serve(w http.ResponseWriter, r *http.Request) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	g.requests = append(g.requests, r.URL.RequestURI())
	var reply Fault
	switch {
	case r.URL.Path == "/api/v1/health":
		reply = Fault{http.StatusOK, `{"status":"healthy","service":"gateway"}`}
	case len(g.faults) > 0:
		reply, g.faults = g.faults[0], g.faults[1:]
	default:
		reply = g.answer(r)
	}
	w.WriteHeader(reply.Status)
	_, _ = w.Write([]byte(reply.Body))
}

func envelope(status int, message, data string) Fault {
	if status != http.StatusOK {
		return Fault{status, fmt.Sprintf(`{"success":false,"message":%q}`, message)}
	}
	return Fault{status, fmt.Sprintf(`{"success":true,"message":%q,"data":%s}`, message, data)}
}

func (g *Gateway) answer(r *http.Request) Fault {
	parameters := r.URL.Query()
	known := parameters.Get("checkpoint_repo") == "acme/checkpoints" || strings.EqualFold(parameters.Get("source_repo"), "acme/shop")
	id, single := strings.CutPrefix(r.URL.Path, "/api/v1/checkpoints/")
	switch {
	case r.Header.Get("Authorization") != "Bearer "+Token:
		return envelope(http.StatusUnauthorized, "Invalid or expired session token", "")
	case r.Method != http.MethodGet:
		return envelope(http.StatusMethodNotAllowed, "Method not allowed", "")
	case parameters.Has("repo_path") && !checkpoint.InSandboxRoot(parameters.Get("repo_path")):
		return envelope(http.StatusBadRequest, "Invalid repo_path", "")
	case single && known && checkpoint.ValidID(id):
		if content, err := fs.ReadFile(g.store, checkpoint.Path(id)); err == nil && json.Valid(content) {
			return envelope(http.StatusOK, "OK", `{"checkpoint":`+string(content)+`}`)
		}
		fallthrough
	case single:
		return envelope(http.StatusNotFound, "Checkpoint not found", "")
	case !known:
		return envelope(http.StatusOK, "No checkpoints found", `{"checkpoints":[]}`)
	}
	summaries := Must(checkpoint.ParseIndex(Must(fs.ReadFile(g.store, checkpoint.IndexPath)))).Summaries
	slices.SortStableFunc(summaries, func(a, b checkpoint.Summary) int { return cmp.Compare(b.CreatedAt, a.CreatedAt) })
	limit := Must(strconv.Atoi(cmp.Or(parameters.Get("limit"), "50")))
	return envelope(http.StatusOK, "OK", `{"checkpoints":`+string(Must(json.Marshal(summaries[:min(limit, len(summaries))])))+`}`)
}
