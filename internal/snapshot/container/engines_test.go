package container

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"egg-checkpoint/internal/testkit"
)

func answer(format string, args ...any) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprintf(w, format, args...) }
}

func TestOnlyAMACAddressThatTheUserChoseIsKept(t *testing.T) {
	const derived, local, universal = "02:42:c6:33:64:02", "7a:11:22:33:44:55", "00:00:5e:00:53:01"
	for name, c := range map[string]struct{ version, inConfig, asked, inUse, wantInConfig, wantOnNetwork string }{
		"generated":                     {version: "1.41", inUse: derived},
		"chosen":                        {version: "1.41", inConfig: local, inUse: local, wantInConfig: local},
		"generated, shown as a setting": {version: "1.44", inConfig: derived, inUse: derived},
		"chosen, on a network":          {version: "1.44", inConfig: local, inUse: local, wantOnNetwork: local},
		"random":                        {version: "1.52", inUse: local},
		"chosen, and no longer shown":   {version: "1.52", asked: local, inUse: local, wantOnNetwork: local},
		"one that no engine makes":      {version: "1.52", inUse: universal, wantOnNetwork: universal},
	} {
		t.Run(name, func(t *testing.T) {
			var created struct {
				MacAddress       string
				NetworkingConfig struct {
					EndpointsConfig map[string]struct{ MacAddress string }
				}
			}
			cl := standInAt(t, c.version, map[string]http.HandlerFunc{
				"GET /containers/{id}/json": answer(`{"Id":"old","Config":{"MacAddress":%q},"HostConfig":{"NetworkMode":"front"},
					"NetworkSettings":{"Networks":{"front":{"IPAddress":"198.51.100.2","MacAddress":%q}}}}`, c.inConfig, c.inUse),
				"GET /v1.51/containers/old/json": answer(`{"Config":{"MacAddress":%q}}`, c.asked),
				"POST /containers/create": func(w http.ResponseWriter, r *http.Request) {
					_ = json.NewDecoder(r.Body).Decode(&created)
					_, _ = io.WriteString(w, `{"Id":"new"}`)
				},
			})
			// A restore works from the reply as it was saved.
			saved := testkit.Must(cl.Inspect(t.Context(), "old")).Raw
			testkit.Must(cl.Recreate(t.Context(), testkit.Must(Parse(saved)), "image", "name"))
			if created.MacAddress != c.wantInConfig || created.NetworkingConfig.EndpointsConfig["front"].MacAddress != c.wantOnNetwork {
				t.Errorf("it is created with %+v", created)
			}
		})
	}
}

func TestAnEngineOverSSHIsRefusedByName(t *testing.T) {
	t.Setenv("DOCKER_HOST", "ssh://ada:hunter2@127.0.0.1:1")
	_, err := Connect(t.Context())
	if err == nil || !strings.Contains(err.Error(), "ssh://127.0.0.1:1") || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("got %v", err)
	}
}

func TestAFolderAtTheFarEndOfATunnelIsNotOurs(t *testing.T) {
	local := t.TempDir()
	ours := testkit.Must(os.Stat(local)).ModTime()
	for name, c := range map[string]struct {
		host    string
		changed time.Time
		want    bool
	}{
		"this machine":      {testkit.Must(os.Hostname()), time.Time{}, true},
		"a virtual machine": {"desktop", ours.Truncate(time.Second), true},
		"another machine":   {"far-away", ours.Add(-time.Hour), false},
	} {
		cl := standIn(t, map[string]http.HandlerFunc{
			"GET /info": answer(`{"Name":%q}`, c.host),
			"HEAD /containers/dev/archive": func(w http.ResponseWriter, _ *http.Request) {
				stat := fmt.Appendf(nil, `{"mtime":%s}`, encode(c.changed))
				w.Header().Set("X-Docker-Container-Path-Stat", base64.StdEncoding.EncodeToString(stat))
			},
		})
		if got := cl.SeesFolder(t.Context(), "dev", "/workspaces/shop", local); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestASiblingOnTheContainersOwnNetworkIsKnown(t *testing.T) {
	cl := standIn(t, map[string]http.HandlerFunc{"GET /containers/json": answer(`[
		{"Id":"a","Names":["/app"],"Labels":{%[1]q:"shop"}},
		{"Id":"b","Names":["/db"],"Labels":{%[1]q:"shop"},"HostConfig":{"NetworkMode":"container:a"}},
		{"Id":"c","Names":["/cache"],"Labels":{%[1]q:"shop"}},
		{"Id":"d","Names":["/other"],"Labels":{%[1]q:"blog"}}]`, projectLabel)})
	app := &Info{ID: "a"}
	app.Config.Labels = map[string]string{projectLabel: "shop"}
	if got := testkit.Must(cl.Siblings(t.Context(), app)); !slices.Equal(got, []Sibling{{"db", "shop", true}, {"cache", "shop", false}}) {
		t.Errorf("got %v", got)
	}
}
