package httpserver

import (
	"io/fs"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"testing"

	"egg-checkpoint/internal/query"
	"egg-checkpoint/internal/query/querytest"
	"egg-checkpoint/internal/query/reader"
	"egg-checkpoint/internal/serve/api"
	"egg-checkpoint/internal/settings"
	"egg-checkpoint/internal/store/access"
	"egg-checkpoint/internal/testkit"
	"egg-checkpoint/remote"
)

func serving(t *testing.T, store fs.FS) *harness {
	h := newHarness(t)
	testkit.WriteFolder(t, h.path("files"), store)
	testkit.Publish(t, h.path("hub/acme/own.git"), h.path("files"))
	return h.start()
}

func readerOf(t *testing.T, gatewayURL string) query.Answerer {
	t.Chdir(t.TempDir())
	return reader.New(&access.Opener{Settings: &settings.Settings{
		GatewayURL: gatewayURL, GatewayToken: "reader", GatewayLimit: 100, CheckpointRepo: "acme/own", CacheDir: t.TempDir(),
	}})
}

func TestTheClientPassesTheSuite(t *testing.T) {
	querytest.Run(t, func(t *testing.T, store fs.FS) query.Answerer {
		gateway := testkit.Must(remote.New(remote.Config{URL: serving(t, store).url, Token: "reader", CheckpointRepo: "acme/own"}))
		return api.Client{Gateway: gateway, Capabilities: api.Capabilities()}
	})
}

// The first server announced no capabilities, and ignored the parameters that it did not know.
func TestAReaderPassesTheSuiteThroughTheFirstServer(t *testing.T) {
	known := []string{
		"checkpoint_repo", "source_repo", "repo_path", "pipeline", "issue", "pr", "agent_type", "phase", "status", "trigger", "session",
		"branch", "repo", "file", "since", "until", "tz", "limit", "after", "text", "include", "by", "sum_snapshots",
	}
	querytest.Run(t, func(t *testing.T, store fs.FS) query.Answerer {
		target := testkit.Must(url.Parse(serving(t, store).url))
		first := httptest.NewServer(&httputil.ReverseProxy{
			Rewrite: func(r *httputil.ProxyRequest) {
				r.SetURL(target)
				kept := url.Values{}
				for _, name := range known {
					kept[name] = r.In.URL.Query()[name]
				}
				r.Out.URL.RawQuery = kept.Encode()
			},
			ModifyResponse: func(r *http.Response) error {
				r.Header.Del(remote.CapabilitiesHeader)
				return nil
			},
		})
		t.Cleanup(first.Close)
		return readerOf(t, first.URL)
	})
}

func TestEveryQuestionHasARoute(t *testing.T) {
	h := newHarness(t).start()
	for path, text := range map[string]string{
		"brief?issue=101": `"markdown":"# Brief`, "timeline?issue=101": `"runs":[{`, "context?issue=101&files=true": `"operation"`,
		"search?text=the": `"matching_snippets"`,
	} {
		h.expect(h.send(http.MethodGet, "reader", "/api/v1/"+path+"&source_repo=acme/shop", ""), http.StatusOK, text)
	}
	h.expect(h.send(http.MethodGet, "reader", "/api/v1/transcript?id=aaaa&source_repo=acme/own", ""), http.StatusOK, "No transcript was recorded")
	h.expect(h.send(http.MethodGet, "reader", "/api/v1/search?source_repo=acme/own", ""), http.StatusBadRequest, "text is missing")
}
