package serve

import (
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/testkit"
)

const shop = "?source_repo=acme/shop"

func TestTheOpenAPIFileHasEveryRouteAndFilter(t *testing.T) {
	document, _ := spec()
	var documented []string
	for path, item := range document.Paths.Map() {
		for method := range item.Operations() {
			documented = append(documented, method+" "+path)
		}
	}
	if slices.Sort(documented); !slices.Equal(documented, slices.Sorted(slices.Values(Routes()))) {
		t.Errorf("the file has %v, and the server %v", documented, Routes())
	}
	h := newHarness(t).start()
	for _, route := range []string{"", "/cost"} {
		parameters := document.Paths.Find("/api/v1/checkpoints" + route).Get.Parameters
		for _, option := range checkpoint.Options() {
			if parameters.GetByInAndName("query", option.Parameter()) == nil {
				t.Errorf("%s is not documented", option.Parameter())
			}
		}
		// Only a parameter that the server reads can be refused by name.
		for _, parameter := range parameters {
			h.expect(h.get(route+shop+"&"+parameter.Value.Name+"="), http.StatusBadRequest, "invalid "+parameter.Value.Name)
		}
	}
}

func TestAnswersHaveNoneOfTheQuirks(t *testing.T) {
	h := newHarness(t).start()
	for query, want := range map[string]int{
		"": 50, "&limit=0": 66, "&agent_type=checker": 3, "&agent_type=reviewer_code": 3, "&repo=ACME/Site.js&agent_type=reviewer": 3,
		"&issue=999": 0, "&checkpoint_repo=&unknown=1&limit=2": 2, "&text=a+%3C+b&include=files,run,digest,transcript": 1,
	} {
		if r := h.get(shop + query); r.Message != "OK" || len(r.Data.Checkpoints) != want {
			t.Errorf("%s: %d checkpoints, want %d: %s", query, len(r.Data.Checkpoints), want, r.Message)
		}
	}
	if spent, summed := h.get("/cost"+shop), h.get("/cost"+shop+"&sum_snapshots=true"); spent.Data.Total != 6.2343 || summed.Data.Total != 8.4524 {
		t.Errorf("the spend is %v, and the sum %v", spent.Data.Total, summed.Data.Total)
	}
	all := h.get(shop + "&limit=0").Data.Checkpoints
	if page := h.get(shop + "&after=" + all[49].ID).Data.Checkpoints; !slices.Equal(page, all[50:]) {
		t.Errorf("the second page is %v", page)
	}
	h.expect(h.get("/5096431701350c7cb86e6158d5bd0e97d53557a9"+shop), http.StatusOK, `"checkpoint":{`)
	h.expect(h.get("/ckpt-00000000"+shop), http.StatusNotFound, "no checkpoint matches")
	h.expect(h.get("/ckpt-1"+shop), http.StatusBadRequest, "ambiguous")
	h.expect(h.get("?source_repo=acme/bare"), http.StatusOK, `"no_store":true`)
	h.expect(h.send(http.MethodGet, "", "/api/v1/health", ""), http.StatusOK, `"status":"healthy"`)
	h.expect(h.send(http.MethodDelete, "writer", "/api/v1/checkpoints", ""), http.StatusMethodNotAllowed, `"success":false`)
}

func TestBadParametersAreNamed(t *testing.T) {
	h := newHarness(t).start()
	for _, name := range []string{"checkpoint_repo", "source_repo"} {
		for _, value := range []string{".hidden/repo", "-dash/repo", "acme/..", "../../etc/passwd"} {
			h.expect(h.get("?"+name+"="+value), http.StatusBadRequest, "invalid "+name)
		}
	}
	for _, parameter := range []string{"status=done", "trigger=x", "issue=x", "limit=-1", "since=soon", "tz=Mars", "after=1", "include=all", "repo_path=/a/../b", "pr=1&pr=2"} {
		name, _, _ := strings.Cut(parameter, "=")
		h.expect(h.get(shop+"&"+parameter), http.StatusBadRequest, "invalid "+name)
	}
	h.expect(h.get(shop+"&agent_type=nobody"), http.StatusBadRequest, "invalid agent_type")
	h.expect(h.get(""), http.StatusBadRequest, "source_repo")
	if h.countGit("") > 0 && h.countGit("ls-remote --heads https://github.com/acme/checkpoints.git") != h.countGit("ls-remote") {
		t.Errorf("git was given a bad name: %v", h.gitCalls)
	}
}

func TestTheStoreIsFoundInOrder(t *testing.T) {
	h := newHarness(t).start()
	for _, checkout := range []string{"repos/own", "elsewhere/own"} {
		testkit.Git(t, h.root, "init", "--quiet", checkout)
		testkit.Git(t, h.path(checkout), "remote", "add", "origin", "git@github.com:acme/own.git/")
	}
	testkit.Check(t, os.Symlink(h.path("elsewhere/own"), h.path("repos/link")))
	for query, want := range map[string]string{
		"?checkpoint_repo=ACME/checkpoints&repo_path=" + h.path("repos/own"): "acme/checkpoints",
		shop + "&repo_path=" + h.path("repos/own"):                           "acme/own",
		shop + "&repo_path=/home/egg/repos/not-here":                         "acme/checkpoints",
		shop + "&repo_path=" + h.path("elsewhere/own"):                       "acme/checkpoints",
		shop + "&repo_path=" + h.path("repos/link"):                          "acme/checkpoints",
		"?source_repo=acme/own":                                              "acme/own",
	} {
		h.expect(h.get(query), http.StatusOK, `"store":"`+want+" ")
	}
}

func TestOnlyWhatIsConfiguredAndAllowedIsServed(t *testing.T) {
	h := newHarness(t).start()
	h.publish("acme/secret", `{"id":"ckpt-bbbb0001"}`)
	for _, query := range []string{"?source_repo=acme/secret", "?checkpoint_repo=acme/secret", shop + "&checkpoint_repo=acme/secret"} {
		h.expect(h.get(query), http.StatusForbidden, "not served")
	}
	limited := func(query string) response { return h.send(http.MethodGet, "limited", "/api/v1/checkpoints"+query, "") }
	h.expect(limited("?source_repo=acme/own"), http.StatusOK, "ckpt-aaaa0001")
	h.expect(limited(shop), http.StatusForbidden, "")
	h.expect(limited("?source_repo=acme/own&checkpoint_repo=acme/checkpoints"), http.StatusForbidden, "")
	h.write("repositories.yaml", repositoriesFile+"  acme/secret: {}\n")
	h.expect(h.get("?source_repo=acme/secret"), http.StatusOK, "ckpt-bbbb0001")
}

func TestAnUnreachableUpstreamIsNeverAnEmptyList(t *testing.T) {
	h := newHarness(t).start()
	h.expect(h.get("?source_repo=acme/gone"), http.StatusBadGateway, "cannot read acme/gone")
	h.expect(h.get(shop), http.StatusOK, `"stale":false`)
	testkit.Check(t, os.Rename(h.path("hub"), h.path("away")))
	if r := h.get(shop); !r.Data.Stale || len(r.Data.Checkpoints) != 50 || !strings.Contains(r.Message, "stale") {
		t.Errorf("got %.300s", r.Body)
	}
	h.expect(h.get("/cost"+shop), http.StatusBadGateway, "could be read")
	h.expect(h.get("/ckpt-00000000"+shop), http.StatusBadGateway, "stale")
}

func delivery(fields string) string {
	return `{"checkpoints":[{"id":"ckpt-cccc0001","trigger_type":"commit","session_id":"s","agent_type":"coder","created_at":"2026-03-02T09:00:00Z",` +
		`"session_started_at":"2026-03-02T09:00:00Z","session":{"session_id":"s","started_at":"2026-03-02T09:00:00Z"}` + fields + `}]}`
}

func TestDeliveries(t *testing.T) {
	h := newHarness(t)
	h.config.MaxAge = time.Hour
	h.start()
	post := func(token, body string) response {
		return h.send(http.MethodPost, token, "/api/v1/checkpoints?source_repo=acme/own", body)
	}
	h.expect(h.get("/ckpt-cccc0001?source_repo=acme/own"), http.StatusNotFound, "")
	h.expect(post("reader", delivery("")), http.StatusForbidden, "may not write")
	h.expect(h.send(http.MethodPost, "limited", "/api/v1/checkpoints"+shop, delivery("")), http.StatusForbidden, "not to this token")
	h.expect(post("writer", strings.Replace(delivery(""), "cccc0001", "../../x", 1)), http.StatusBadRequest, "id is not")
	h.expect(post("writer", strings.Replace(delivery(""), "coder", "boss", 1)), http.StatusBadRequest, "agent_type")
	h.expect(post("writer", strings.Repeat(" ", checkpoint.MaxCheckpointSize+1)), http.StatusRequestEntityTooLarge, "64 MB")
	for fields, want := range map[string]string{
		`,"id":"ckpt-cccc0002"`: "given twice", `,"commit_sha":"XYZ"`: "commit_sha", `,"issue_number":0`: "at least 1", `,"tool_calls":null`: "tool_calls is null",
		`,"schemaVersion":"3.0"`: "format is 3.0", `,`: "invalid body",
	} {
		h.expect(post("writer", delivery(fields)), http.StatusBadRequest, want)
	}
	secret := "ghp_" + strings.Repeat("aB3", 12)
	h.expect(post("writer", delivery(`,"later_key":"`+secret+`"`)), http.StatusCreated, `"added":["ckpt-cccc0001"]`)
	h.expect(post("writer", delivery(`,"later_key":"changed"`)), http.StatusOK, `"already_stored":["ckpt-cccc0001"]`)
	h.expect(h.get("/ckpt-cccc0001?source_repo=acme/own"), http.StatusOK, `"later_key":"[REDACTED:github-pat]"`)
	if commits := testkit.Git(t, h.path("hub/acme/own.git"), "rev-list", "--count", checkpoint.Branch); commits != "2" {
		t.Errorf("the store has %s commits, want 2", commits)
	}
}

func TestInASharedStoreALimitedTokenHasOnlyItsOwnRepository(t *testing.T) {
	h := newHarness(t)
	h.write("repositories.yaml", repositoriesFile+"  acme/site.js: {checkpoint_repo: acme/checkpoints}\n")
	h.write("tokens", tokenFile+"site acme/site.js write\n")
	h.start()
	site := func(method, path, body string) response {
		return h.send(method, "site", "/api/v1/checkpoints"+path+"?limit=0&source_repo=acme/site.js", body)
	}
	if got, want := site(http.MethodGet, "", ""), h.get(shop+"&limit=0&repo=acme/site.js"); !slices.Equal(got.Data.Checkpoints, want.Data.Checkpoints) || len(want.Data.Checkpoints) == 0 {
		t.Errorf("it lists %d, want %d", len(got.Data.Checkpoints), len(want.Data.Checkpoints))
	}
	if got, want := site(http.MethodGet, "/cost", ""), h.get("/cost"+shop+"&repo=acme/site.js"); got.Data.Total != want.Data.Total {
		t.Errorf("it adds up %v, want %v", got.Data.Total, want.Data.Total)
	}
	h.expect(site(http.MethodGet, "/ckpt-11180535c173d811", ""), http.StatusNotFound, "")
	h.expect(site(http.MethodPost, "", delivery(`,"repo":"acme/shop"`)), http.StatusForbidden, "only checkpoints whose repo")
}

func TestALimitedTokenDoesNotSeeARepositoryThatIsNoLongerServed(t *testing.T) {
	h := newHarness(t)
	h.write("tokens", tokenFile+"only-shop acme/shop write\n")
	h.start()
	send := func(method, query, body string) response {
		return h.send(method, "only-shop", "/api/v1/checkpoints"+shop+query, body)
	}
	all, others := h.get(shop+"&limit=0").Data.Checkpoints, h.get(shop+"&limit=0&repo=acme/site.js").Data.Checkpoints
	h.expect(send(http.MethodPost, "", delivery("")), http.StatusCreated, "")
	if got := send(http.MethodGet, "&limit=0", "").Data.Checkpoints; len(others) == 0 || len(got) != len(all)-len(others)+1 {
		t.Errorf("it lists %d of %d, where %d are another's and one, which names no repository, is new", len(got), len(all), len(others))
	}
}
