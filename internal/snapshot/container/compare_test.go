package container

import (
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"testing"

	"egg-checkpoint/internal/testkit"
)

func parse(raw string) *Info { return testkit.Must(Parse([]byte(raw))) }

func TestDifferencesNamesWhatConfinesAndIgnoresSpelling(t *testing.T) {
	for _, c := range []struct{ one, other, want string }{
		{`{"HostConfig":{"CapDrop":["A","B"],"Memory":0,"Devices":[]}}`, `{"HostConfig":{"CapDrop":["B","A"],"Privileged":false}}`, ""},
		{`{"HostConfig":{"CapDrop":["A"],"Dns":["x"]}}`, `{"HostConfig":{"Privileged":true}}`, "CapDrop Privileged"},
		{`{"Config":{"Labels":{"a":"1"}}}`, `{"Config":{"Labels":{"a":"1","b":"2"}}}`, ""},
		{`{"Config":{"Labels":{"a":"1"},"User":"dev"}}`, `{}`, "Labels User"},
		{`{"Mounts":[{"Destination":"/a"}]}`, `{"Mounts":[{"Destination":"/a","RW":true}]}`, "Mounts"},
		{`{"HostConfig":{"Tmpfs":{"/tmp":""}}}`, `{"NetworkSettings":{"Networks":{"bridge":{}}}}`, "Networks Tmpfs"},
	} {
		if got := strings.Join(parse(c.one).Differences(parse(c.other)), " "); got != c.want {
			t.Errorf("%s and %s differ in %q, want %q", c.one, c.other, got, c.want)
		}
	}
}

func TestANewContainerKeepsItsVolumesAndUnknownSettings(t *testing.T) {
	var created string
	cl := standIn(t, map[string]http.HandlerFunc{
		"POST /containers/create": func(w http.ResponseWriter, r *http.Request) {
			created = string(testkit.Must(io.ReadAll(r.Body)))
			_, _ = io.WriteString(w, `{"Id":"new"}`)
		},
		"GET /containers/new/json": func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, `{"Id":"new"}`) },
	})
	like := parse(`{"Config":{"Image":"old","Hostname":"theirs","Novel":1},
		"HostConfig":{"UTSMode":"host","Binds":["named:/named/:rw"],"Mounts":[{"Target":"/spec"}],
			"Ulimits":[{"Name":"RLIMIT_NOFILE","Soft":1,"Hard":2}]},
		"Mounts":[{"Type":"volume","Name":"named","Destination":"/named"},{"Type":"volume","Name":"v1","Destination":"/anonymous"},
			{"Type":"volume","Name":"v2","Destination":"/spec"},{"Type":"bind","Destination":"/bound"}]}`)
	testkit.Must(cl.Recreate(t.Context(), like, "saved", "name"))
	for _, want := range []string{
		`"Image":"saved"`, `"Novel":1`, `"Name":"nofile"`, `["named:/named/:rw","v1:/anonymous:ro"]`, `{"Source":"v2","Target":"/spec"}`,
	} {
		if !strings.Contains(created, want) {
			t.Errorf("%s lacks %s", created, want)
		}
	}
	if strings.Contains(created, "Hostname") || !json.Valid([]byte(created)) {
		t.Errorf("it is created with %s", created)
	}
}

func TestACommitPausesTheContainerAndReportsARefusal(t *testing.T) {
	var asked string
	cl := standIn(t, map[string]http.HandlerFunc{
		"POST /commit": func(w http.ResponseWriter, r *http.Request) {
			asked = r.URL.RawQuery
			http.Error(w, `{"message":"no space left"}`, http.StatusInternalServerError)
		},
	})
	err := cl.Commit(t.Context(), "dev", "image:tag")
	if err == nil || !strings.Contains(err.Error(), "no space left") || asked != "container=dev&pause=true&repo=image&tag=tag" {
		t.Errorf("asking %s gives %v", asked, err)
	}
}
