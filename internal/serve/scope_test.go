package serve

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/url"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"egg-checkpoint/internal/ask"
	"egg-checkpoint/internal/capture"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/access"
	"egg-checkpoint/internal/ask/param"
	"egg-checkpoint/internal/blame"
	"egg-checkpoint/internal/config"
	"egg-checkpoint/internal/store"

	"egg-checkpoint/internal/testkit"
	"egg-checkpoint/remote"
)

// Both tenants draw from the same few ids, sessions, commits and words, so that they collide in every way.
var (
	commonIDs     = []string{"ckpt-abcd000000000001", "ckpt-abcd000000000002", "ckpt-abcd0003", "ckpt-1234000000000004", "ckpt-12340005"}
	commonCommits = []string{"abcd0000aa", "1234999bbb"}
	commonWords   = []string{"refund", "logo", "timeout"}
)

// shared starts a server on which acme/shop and acme/site share an empty store. Each has a token of its name.
func shared(t *testing.T) *harness { return sharedIn(t, "") }

// sharedIn is shared with the store in a database, unless that is "".
func sharedIn(t *testing.T, database string) *harness {
	h := newHarness(t)
	h.sharedStore = cmp.Or(database, h.path("hub/acme/bare.git"))
	entry := fmt.Sprintf("{checkpoint_repo: acme/bare, checkpoint_store: %q}", database)
	h.write("repositories.yaml", "repo_settings:\n  acme/shop: "+entry+"\n  acme/site: "+entry+"\n")
	h.write("tokens", "reader\nshop write acme/shop\nsite write acme/site\nboth write acme/shop acme/site\n")
	return h.start()
}

func (h *harness) deliver(token string, checkpoints ...string) response {
	body := `{"checkpoints":[` + strings.Join(checkpoints, ",") + `]}`
	return h.send(http.MethodPost, token, "/api/v1/checkpoints?checkpoint_repo=acme/bare", body)
}

func pick[T any](random *rand.Rand, from ...T) T { return from[random.IntN(len(from))] }

func randomCheckpoint(random *rand.Rand, repo, id string) string {
	ending := pick(random, `"trigger_type":"commit","commit_sha":"`+pick(random, commonCommits...)+`"`,
		`"trigger_type":"session_end","session_status":"`+pick(random, checkpoint.Statuses()...)+`"`)
	agent := "coder"
	if repo == "acme/site" {
		agent = pick(random, "coder", "tester")
	}
	return fmt.Sprintf(`{"id":%q,"repo":%q,%s,"agent_type":%q,"session_id":%[5]q,"issue_number":1,"pr_number":1,"pipeline_id":"p",
		"branch":"b","created_at":"2026-03-02T09:%02[6]d:00Z","session_started_at":%[7]q,
		"session":{"session_id":%[5]q,"started_at":%[7]q,"model":%[8]q},
		"token_usage":{"output_tokens":%[9]d,"total_tokens":%[9]d},
		"files_touched":[{"path":"%[10]s.go","operation":"edit"}],
		"tool_calls":[{"name":"Bash","parameters":{"command":"make %[10]s"},"success":false,
			"result_summary":"Exit code 2\nerror: no %[10]s could be made","timestamp":%[7]q},
			{"name":"Edit","parameters":{"file_path":"%[10]s.go","new_string":"mend(%[10]s)"},"success":true,"timestamp":%[7]q},
			{"name":"Bash","parameters":{"command":"make %[10]s"},"success":true,"result_summary":"ok","timestamp":%[7]q}],
		"transcript":{"message_count":1,"messages":[{"role":"user","content":"Mend the %[10]s of %[2]s","timestamp":%[7]q}]}}`,
		id, repo, ending, agent, pick(random, "s1", "s2"), random.IntN(60), pick(random, "2026-03-02T08:00:00Z", "2026-03-02T08:30:00Z"),
		pick(random, "claude-sonnet-4-5", "model-of-"+repo), 1+random.IntN(100_000), pick(random, commonWords...))
}

// valuesFor lists values worth trying for a parameter. Those that it does not take only give the same refusal twice.
func valuesFor(p param.Param) []string {
	switch {
	case p.Values != nil:
		return p.Values
	case p.Name == "hashes":
		return []string{slices.Concat(blame.FileKeys("refund.go"), blame.FileKeys("logo.go"), blame.FileKeys("timeout.go")).String()}
	case p.Name == "like":
		return []string{"error: no refund could be made", "error: no logo could be made", "error: no timeout could be made"}
	case p.Type == param.Boolean:
		return []string{"true"}
	case p.Type != param.String:
		return []string{"1"}
	}
	others := []string{"abcd", "s1", "s2", "p", "b", "tester", "acme/site", "logo.go", "refund.go", "2026-03-02T09:30:00Z"}
	return slices.Concat(commonWords, commonIDs, commonCommits, others)
}

// requestsFor lists paths for a question: every value of each parameter, with what else the question needs.
func requestsFor(q ask.Question) (paths []string) {
	params := q.NewRequest().Params()
	for _, varied := range params {
		for _, value := range valuesFor(varied) {
			values := url.Values{"checkpoint_repo": {"acme/bare"}, "issue": {"1"}}
			for _, p := range params {
				switch {
				case p.Name == "id":
					values.Set(p.Name, commonIDs[0])
				case p.Name == "words" && varied.Name == "text":
				case p.Required || p.Positional:
					values.Set(p.Name, valuesFor(p)[0])
				}
			}
			values.Set(varied.Name, value)
			route := strings.Replace(q.Describe().Route, "{id}", values.Get("id"), 1)
			paths = append(paths, route+"?"+values.Encode())
		}
	}
	return paths
}

// damage adds files of acme/site to the store by hand: one that the index lacks, one whose summary is unreadable,
// and one that the index lists and that is not JSON.
func (h *harness) damage(random *rand.Rand) {
	folder, hub := h.path("damaged"), h.path("hub/acme/bare.git")
	testkit.Check(h.t, os.RemoveAll(folder))
	testkit.Git(h.t, h.root, "clone", "--quiet", hub, folder)
	testkit.Check(h.t, os.RemoveAll(folder+"/.git"))
	for _, id := range []string{pick(random, commonIDs...), "ckpt-dddd0001"} {
		if _, err := os.Stat(folder + "/" + checkpoint.Path(id)); err != nil {
			h.write("damaged/"+checkpoint.Path(id), randomCheckpoint(random, "acme/site", id))
		}
	}
	h.write("damaged/"+checkpoint.Path("ckpt-dddd0002"), "{")
	summaries := `"checkpoints": [{"id":"ckpt-dddd0001","repo":"acme/site"}, {"id":"ckpt-dddd0002","repo":"acme/site","session_id":"s1",
		"trigger_type":"commit","created_at":"2026-03-02T09:00:00Z","issue_number":1,"total_tokens":5},`
	index := string(testkit.Must(os.ReadFile(folder + "/" + checkpoint.IndexPath)))
	h.write("damaged/"+checkpoint.IndexPath, strings.Replace(index, `"checkpoints": [`, summaries, 1))
	testkit.Publish(h.t, hub, folder)
}

func someCheckpoints(random *rand.Rand, repo string) (checkpoints []string) {
	for _, at := range random.Perm(len(commonIDs))[:3] {
		checkpoints = append(checkpoints, randomCheckpoint(random, repo, commonIDs[at]))
	}
	return checkpoints
}

// forget does what `forget --session ID --repo REPO` does.
func (h *harness) forget(session, repo string) {
	opener := &access.Opener{Settings: &config.Settings{Store: h.sharedStore, CacheDir: h.t.TempDir()}}
	defer opener.Close()
	request := ask.ForgetRequest{Filter: checkpoint.Filter{Session: session, Repo: repo}}
	plan := testkit.Must(access.NewReader(opener).PlanForget(h.t.Context(), request, store.None(""), false))
	testkit.Check(h.t, plan.Do(h.t.Context(), capture.Spool{Dir: h.t.TempDir()}, checkpoint.At(time.Date(2026, 3, 3, 0, 0, 0, 0, time.UTC))))
	if plan.Checkpoints == 0 {
		h.t.Fatalf("%s has no session %s to forget: use another seed", repo, session)
	}
}

// repliesToShop returns every reply that the token of acme/shop gets as it delivers and asks. meanwhile runs between its steps.
func repliesToShop(h *harness, seed uint64, meanwhile func(step int)) (replies []string) {
	random := rand.New(rand.NewPCG(seed, 0))
	note := func(what string, r response) {
		replies = append(replies, fmt.Sprintf("%s: %d %s", what, r.Status, r.Body))
	}
	meanwhile(0)
	note("before any delivery", h.send(http.MethodGet, "shop", "/api/v1/checkpoints?checkpoint_repo=acme/bare", ""))
	first := append(someCheckpoints(random, "acme/shop"), randomCheckpoint(random, "acme/shop", commonIDs[0]))
	note("the first delivery", h.deliver("shop", first...))
	meanwhile(1)
	note("the second delivery", h.deliver("shop", someCheckpoints(random, "acme/shop")...))
	h.forget("s1", "acme/shop")
	meanwhile(2)
	note("a delivery of what was forgotten", h.deliver("shop", first...))

	h.reuseLooks()
	waiting := `{"checkpoints":[` + strings.Join(slices.Concat(someCheckpoints(random, "acme/site"), first), ",") + `]}`
	note("cost with what waits", h.send(http.MethodPost, "shop", remote.CostRoute+"?checkpoint_repo=acme/bare", waiting))
	for _, q := range ask.All() {
		for _, path := range requestsFor(q) {
			note(path, h.send(http.MethodGet, "shop", path, ""))
		}
	}
	return replies
}

// showsTheOtherTenant reports whether a token that is not limited gets more than other warnings. Only such a request can find a leak.
func (h *harness) showsTheOtherTenant(path string) bool {
	dataFor := func(token string) map[string]any {
		var reply struct{ Data map[string]any }
		_ = json.Unmarshal([]byte(h.send(http.MethodGet, token, path, "").Body), &reply)
		for _, key := range []string{"warnings", "notes", "incomplete"} {
			delete(reply.Data, key)
		}
		return reply.Data
	}
	whole := dataFor("reader")
	return whole != nil && !reflect.DeepEqual(whole, dataFor("shop"))
}

func TestNoReplyToALimitedTokenDependsOnAnotherTenant(t *testing.T) {
	for seed := range uint64(2) {
		checkTenantsApart(t, seed, func() string { return "" })
	}
}

// checkTenantsApart compares the replies to one tenant in a store of its own with those beside a busy tenant.
// newDatabase returns "" for a store in git.
func checkTenantsApart(t *testing.T, seed uint64, newDatabase func() string) {
	alone := repliesToShop(sharedIn(t, newDatabase()), seed, func(int) {})
	random, database := rand.New(rand.NewPCG(seed, 1)), newDatabase()
	h := sharedIn(t, database)
	crowded := repliesToShop(h, seed, func(step int) {
		fresh := randomCheckpoint(random, "acme/site", fmt.Sprintf("ckpt-abcd%08x", step))
		h.expect(h.deliver("site", append(someCheckpoints(random, "acme/site"), fresh)...), http.StatusCreated, "")
		switch {
		case step == 0 && database == "":
			h.damage(random)
		case step == 2:
			h.forget("s2", "acme/site")
		}
	})
	for i := range alone {
		if alone[i] != crowded[i] {
			t.Fatalf("with seed %d:\n  alone: %s\ncrowded: %s", seed, alone[i], crowded[i])
		}
	}
	for _, q := range ask.All() {
		if !slices.ContainsFunc(requestsFor(q), h.showsTheOtherTenant) {
			t.Errorf("with seed %d, no request for %s could show a leak: give valuesFor and randomCheckpoint what it needs",
				seed, q.Describe().Name)
		}
	}
}

// reuseLooks restarts the server with a long max-age, which spares each request a run of git.
func (h *harness) reuseLooks() {
	h.client.CloseIdleConnections()
	testkit.Check(h.t, h.stop())
	h.config.MaxAge = time.Hour
	h.start()
}

// spent returns a checkpoint of the session "s", made at a minute, with a running total of output tokens.
func spent(id, repo string, minute, tokens int) string {
	return fmt.Sprintf(`{"id":%q,"repo":%q,"trigger_type":"commit","session_id":"s","agent_type":"coder","created_at":"2026-03-02T09:%02d:00Z",
		"session_started_at":"2026-03-02T09:00:00Z","session":{"session_id":"s","started_at":"2026-03-02T09:00:00Z"},
		"token_usage":{"output_tokens":%d,"total_tokens":%[4]d}}`, id, repo, minute, tokens)
}

func TestASessionSpansRepositoriesOnlyWithinItsToken(t *testing.T) {
	for _, c := range []struct {
		name, shopToken, siteToken string
		siteSpent                  int
	}{
		{"one token for both", "both", "both", 700},
		{"a token for each", "shop", "site", 1000},
	} {
		t.Run(c.name, func(t *testing.T) {
			h := shared(t)
			forged := strings.Replace(spent("ckpt-aaaa0001", "acme/shop", 1, 300), "{", `{"delivered_by":"`+store.Scope{"acme/site"}.Key()+`",`, 1)
			h.expect(h.deliver(c.shopToken, forged), http.StatusCreated, "")
			h.expect(h.deliver(c.siteToken, spent("ckpt-aaaa0002", "acme/site", 2, 1000)), http.StatusCreated, "")
			h.expect(h.get("/cost?checkpoint_repo=acme/bare&repo=acme/site"), http.StatusOK, fmt.Sprintf(`"total_output_tokens":%d,`, c.siteSpent))
		})
	}
}

func TestForgettingARunSpansRepositoriesOnlyWithinItsToken(t *testing.T) {
	for _, c := range []struct {
		shopToken, siteToken string
		shopIsForgotten      bool
	}{{"both", "both", true}, {"shop", "site", false}} {
		h := shared(t)
		h.expect(h.deliver(c.shopToken, spent("ckpt-aaaa0001", "acme/shop", 1, 300)), http.StatusCreated, "")
		h.expect(h.deliver(c.siteToken, spent("ckpt-aaaa0002", "acme/site", 2, 1000)), http.StatusCreated, "")
		h.forget("s", "acme/site")
		shown := h.get("/ckpt-aaaa0001?checkpoint_repo=acme/bare")
		if shown.Status != http.StatusOK || strings.Contains(shown.Body, checkpoint.ForgottenTitle) != c.shopIsForgotten {
			t.Errorf("with the tokens %s and %s, acme/shop has %s", c.shopToken, c.siteToken, shown.Body)
		}
	}
}

func TestTwoTenantsWithOneIDAreBothStored(t *testing.T) {
	const id = "ckpt-aaaa0001"
	h := shared(t)
	h.expect(h.deliver("shop", spent(id, "acme/shop", 1, 1)), http.StatusCreated, id)
	h.expect(h.deliver("site", spent(id, "acme/site", 2, 2)), http.StatusCreated, id)
	h.expect(h.deliver("site", spent(id, "acme/site", 2, 2)), http.StatusOK, `"already_stored":["`+id)
	for _, token := range []string{"reader", "both"} {
		listed := h.send(http.MethodGet, token, "/api/v1/checkpoints?checkpoint_repo=acme/bare", "").Data.Checkpoints
		if len(listed) != 2 || listed[0].ID == id || listed[1].ID != id {
			t.Fatalf("%s lists %v, want an alias and %s", token, listed, id)
		}
		shown := h.send(http.MethodGet, token, "/api/v1/checkpoints/"+listed[0].ID+"?checkpoint_repo=acme/bare", "")
		h.expect(shown, http.StatusOK, `"delivered_as":"`+id)
	}
}

func TestALimitedTokenIsToldOfItsOwnDamage(t *testing.T) {
	h := shared(t)
	files := testkit.Store(t, spent("ckpt-aaaa0001", "acme/shop", 1, 1))
	files[checkpoint.Path("ckpt-aaaa0002")] = &fstest.MapFile{Data: []byte(spent("ckpt-aaaa0002", "acme/shop", 2, 2))}
	testkit.WriteFolder(t, h.path("files"), files)
	testkit.Publish(t, h.path("hub/acme/bare.git"), h.path("files"))
	h.expect(h.send(http.MethodGet, "shop", "/api/v1/checkpoints?source_repo=acme/shop", ""), http.StatusOK, "ckpt-aaaa0002 (its file is not in the index)")
	h.expect(h.send(http.MethodGet, "shop", "/api/v1/checkpoints/ckpt-aaaa0002?source_repo=acme/shop", ""), http.StatusOK, `"output_tokens":2`)
}

// The property above is tried on every question and on deliveries. Any other route must give no way to a store.
func TestEveryRouteToAStoreIsHeldToTheProperty(t *testing.T) {
	known := []string{"GET " + remote.HealthRoute, "GET " + MetricsRoute, "POST " + remote.ListRoute, "POST " + remote.CostRoute}
	for _, q := range ask.All() {
		known = append(known, "GET "+q.Describe().Route)
	}
	for _, pattern := range Routes() {
		if !slices.Contains(known, pattern) {
			t.Errorf("%s is not a question's route: add it to repliesToShop", pattern)
		}
	}
}

func TestATenantsMarkerBlanksOnlyItsOwnRun(t *testing.T) {
	h := shared(t)
	titled := func(id string, minute int) string {
		return `{"title":"Mend the logo",` + spent(id, "acme/shop", minute, 1)[1:]
	}
	h.expect(h.deliver("shop", titled("ckpt-aaaa0001", 1)), http.StatusCreated, "")
	marker := `{"forgotten_at":"2026-03-03T00:00:00Z",` + spent("ckpt-aaaa0002", "acme/site", 2, 1)[1:]
	h.expect(h.deliver("site", marker), http.StatusCreated, "")
	h.expect(h.deliver("shop", titled("ckpt-aaaa0003", 3)), http.StatusCreated, "")
	for _, id := range []string{"ckpt-aaaa0001", "ckpt-aaaa0003"} {
		h.expect(h.get("/"+id+"?checkpoint_repo=acme/bare"), http.StatusOK, "Mend the logo")
	}
}
