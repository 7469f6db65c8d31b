package container

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"egg-checkpoint/internal/testkit"
)

// standIn answers as Docker does at API 1.41, in the ways that podman does not. It is for what the acceptance tests cannot reach.
func standIn(t *testing.T, routes map[string]http.HandlerFunc) *Client {
	return standInAt(t, "1.41", routes)
}

// standInAt serves the routes at one version, apart from those that name their own.
func standInAt(t *testing.T, version string, routes map[string]http.HandlerFunc) *Client {
	mux := http.NewServeMux()
	mux.HandleFunc("/_ping", func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Api-Version", version) })
	for pattern, handle := range routes {
		if !strings.Contains(pattern, " /v1.") {
			pattern = strings.Replace(pattern, " ", " /v"+version, 1)
		}
		mux.Handle(pattern, handle)
	}
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	testkit.Isolate(t)
	t.Setenv("DOCKER_HOST", "tcp://"+server.Listener.Addr().String())
	return testkit.Must(Connect(t.Context()))
}

func TestAContainerOnSeveralNetworksIsCreatedOnOneAndConnectedToTheRest(t *testing.T) {
	var created struct {
		NetworkingConfig struct{ EndpointsConfig json.RawMessage }
	}
	var connected []string
	cl := standIn(t, map[string]http.HandlerFunc{
		"POST /containers/create": func(w http.ResponseWriter, r *http.Request) {
			_ = json.NewDecoder(r.Body).Decode(&created)
			_, _ = io.WriteString(w, `{"Id":"new"}`)
		},
		"POST /networks/{name}/connect": func(_ http.ResponseWriter, r *http.Request) {
			var request struct {
				Container      string
				EndpointConfig struct{ IPAMConfig struct{ IPv4Address string } }
			}
			_ = json.NewDecoder(r.Body).Decode(&request)
			connected = append(connected, request.Container, r.PathValue("name"), request.EndpointConfig.IPAMConfig.IPv4Address)
		},
		"GET /containers/new/json": func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, `{"Id":"new"}`) },
	})
	like := testkit.Must(Parse([]byte(`{"Id":"0123456789abcdef","HostConfig":{"NetworkMode":"front"},"NetworkSettings":{"Networks":{
		"back":{"NetworkID":"front0","IPAMConfig":{"IPv4Address":"192.0.2.7"}},
"front":{"Aliases":["web","0123456789ab"],"IPAddress":"198.51.100.2"}}}}`)))
	testkit.Must(cl.Recreate(t.Context(), like, "image", "name"))
	if got := string(created.NetworkingConfig.EndpointsConfig); got != `{"front":{"Aliases":["web"]}}` {
		t.Errorf("it is created on %s", got)
	}
	if got := strings.Join(connected, " "); got != "new back 192.0.2.7" {
		t.Errorf("it is connected as %q", got)
	}
}

func TestRemovingWaitsForARemovalThatIsUnderWay(t *testing.T) {
	var refusals atomic.Int64
	cl := standIn(t, map[string]http.HandlerFunc{
		"DELETE /containers/old": func(w http.ResponseWriter, _ *http.Request) {
			refusals.Add(1)
			http.Error(w, "removal is already in progress", http.StatusConflict)
		},
		"GET /containers/old/json": func(w http.ResponseWriter, r *http.Request) {
			if refusals.Load() == 3 {
				http.NotFound(w, r)
			} else {
				_, _ = io.WriteString(w, `{"Id":"old"}`)
			}
		},
	})
	if err := cl.Remove(t.Context(), "old"); err != nil || refusals.Load() != 3 {
		t.Errorf("after %d refusals: %v", refusals.Load(), err)
	}
}
