package remote

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"egg-checkpoint/internal/base/disk"
	"egg-checkpoint/internal/testkit"
)

func clientOf(t *testing.T, config Config, handler http.HandlerFunc) *Client {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	config.URL, config.Token = server.URL+"/", "secret-token"
	return testkit.Must(New(config))
}

func TestARedirectNeverTakesTheTokenElsewhere(t *testing.T) {
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the redirect was followed") }))
	defer elsewhere.Close()
	var requests atomic.Int32
	client := clientOf(t, Config{}, func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		http.Redirect(w, r, elsewhere.URL, http.StatusFound)
	})
	if _, err := client.Index(t.Context()); !errors.Is(err, errRedirect) || requests.Load() != 1 {
		t.Errorf("got %v after %d requests", err, requests.Load())
	}
}

func TestAnEndlessReplyIsRefused(t *testing.T) {
	client := clientOf(t, Config{}, func(w http.ResponseWriter, _ *http.Request) {
		for block := make([]byte, 1<<20); ; {
			if _, err := w.Write(block); err != nil {
				return
			}
		}
	})
	if _, err := client.Checkpoint(t.Context(), "ckpt-00000001"); !errors.Is(err, disk.ErrTooLarge) {
		t.Errorf("got %v", err)
	}
}

func TestATimeoutIsNotRetried(t *testing.T) {
	var requests atomic.Int32
	client := clientOf(t, Config{Timeout: 300 * time.Millisecond}, func(_ http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		<-r.Context().Done()
	})
	if _, err := client.Index(t.Context()); err == nil || !strings.Contains(err.Error(), "no answer within 300ms") || requests.Load() > 1 {
		t.Errorf("got %v after %d requests", err, requests.Load())
	}
}

func TestWhatMayPassIsAskedAgain(t *testing.T) {
	for _, status := range []int{http.StatusNotFound, http.StatusTooManyRequests, http.StatusServiceUnavailable} {
		var requests atomic.Int32
		client := clientOf(t, Config{}, func(w http.ResponseWriter, _ *http.Request) {
			if requests.Add(1) == 1 {
				w.WriteHeader(status)
				return
			}
			_, _ = w.Write([]byte(`{"success":true,"data":{"checkpoint":{}}}`))
		})
		if data, err := client.Checkpoint(t.Context(), "ckpt-00000001"); string(data) != "{}" {
			t.Errorf("after a %d: %v", status, err)
		}
	}
}

func TestRepoPathIsSentOnlyFromTheAllowedRoots(t *testing.T) {
	for path, want := range map[string]bool{
		"/home/egg/repos/shop": true, "/home/egg/.egg-worktrees/c1/shop": true, "/repos/shop": true,
		"/repositories/shop": false, "/repos/../etc": false, "": false,
	} {
		if got := storeParameters(Config{RepoPath: path}).Has("repo_path"); got != want {
			t.Errorf("%q: sent is %v", path, got)
		}
	}
}

func TestTheProtocolIsThatOfTheGatewaysLatestReply(t *testing.T) {
	replies := []struct {
		status           int
		protocol, header string
		wantProtocol     int
	}{
		{http.StatusOK, "3", "", 3},
		{http.StatusBadGateway, "", "", 3},
		{http.StatusInternalServerError, "1", "list", 2},
		{http.StatusOK, "1", "", 1},
		{http.StatusNotFound, "", "", 0},
	}
	var requests atomic.Int32
	client := clientOf(t, Config{}, func(w http.ResponseWriter, _ *http.Request) {
		reply := replies[requests.Add(1)-1]
		w.Header().Set(ProtocolHeader, reply.protocol)
		w.Header().Set(CapabilitiesHeader, reply.header)
		w.WriteHeader(reply.status)
	})
	if _, heard := client.Protocol(); heard {
		t.Error("the client knows a server that it has not asked")
	}
	for i, reply := range replies {
		client.Probe(t.Context())
		protocol, heard := client.Protocol()
		if !heard || protocol != reply.wantProtocol {
			t.Errorf("after reply %d: protocol %d", i, protocol)
		}
	}
}
