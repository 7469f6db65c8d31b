//go:build unix

package acceptance

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"egg-checkpoint/internal/testkit"
	"egg-checkpoint/internal/testkit/pgtest"
)

// startReplica serves acme/shop and acme/site from one database. Each has a token of its name.
func (w *world) startReplica(name, database string) (url string, kill func()) {
	w.t.Helper()
	testkit.WriteFile(w.t, w.path("tokens"), "shop write acme/shop\nsite write acme/site\n")
	testkit.WriteFile(w.t, w.path("repositories.yaml"),
		fmt.Sprintf("repo_settings: {acme/shop: {checkpoint_store: %q}, acme/site: {checkpoint_store: %[1]q}}", database))
	testkit.WriteFile(w.t, w.path("logs", name), "")
	log := testkit.Must(os.Create(w.path("logs", name)))
	defer log.Close()
	replica := w.command("serve", "--listen", "127.0.0.1:0", "--token-file", w.path("tokens"), "--verbose")
	replica.Env, replica.Stderr = append(slices.Clone(w.env), "EGG_REPO_CONFIG="+w.path("repositories.yaml")), log
	testkit.Check(w.t, replica.Start())
	kill = sync.OnceFunc(func() { _ = replica.Process.Kill(); _ = replica.Wait() })
	w.t.Cleanup(kill)
	var listening struct{ URL string }
	if !eventually(func() bool { return json.Unmarshal(testkit.Must(os.ReadFile(log.Name())), &listening) == nil }) {
		w.t.Fatalf("serve did not start: %s", testkit.Must(os.ReadFile(log.Name())))
	}
	return listening.URL, kill
}

func TestASandboxNeedsOnlyATokenAndAnyReplica(t *testing.T) {
	server, w := pgtest.For(t), newWorld(t)
	database := server.Database(t)
	one, _ := w.startReplica("one", database)
	other, _ := w.startReplica("other", database)
	first, _ := writeSession(t, w.root, "session-1", 3)
	second, _ := writeSession(t, w.root, "session-2", 3)
	w.setenv("GATEWAY_URL="+one, "EGG_SESSION_TOKEN=shop")
	w.expect(0, "Added 1 checkpoint", "capture", first)
	w.setenv("GATEWAY_URL=" + other)
	w.expect(0, "Added 0 checkpoints", "capture", first)
	w.expect(0, "session-1", "list", "--json")

	server.Stop()
	w.expect(1, "the server's database", "list")
	w.expect(1, "must wait in the spool", "capture", second)
	testkit.Check(t, server.Resume())
	w.expect(0, "Added 1 checkpoint", "capture", "flush")
	w.expectNoPasswordIn("logs", "home")

	testkit.Git(t, w.path("repos", "shop"), "remote", "set-url", "origin", "git@github.com:acme/site.git")
	w.setenv("EGG_SESSION_TOKEN=site")
	if seen := w.ok("list", "--jq", "length") + w.ok("cost", "--jq", ".total_output_tokens"); seen != "0\n0\n" {
		t.Errorf("another tenant sees %s", seen)
	}
}

// acknowledges delivers a checkpoint that has a session of its own and one output token.
func acknowledges(url, id string) bool {
	body := fmt.Sprintf(`{"checkpoints":[{"id":%q,"session_id":%[1]q,"repo":"acme/shop","trigger_type":"session_end","agent_type":"coder",
		"created_at":%[2]q,"session_started_at":%[2]q,"session":{"session_id":%[1]q,"started_at":%[2]q},
		"token_usage":{"output_tokens":1}}]}`, id, "2026-03-02T09:00:00Z")
	request := testkit.Must(http.NewRequest(http.MethodPost, url+"/api/v1/checkpoints?source_repo=acme/shop", strings.NewReader(body)))
	request.Header.Set("Authorization", "Bearer shop")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	return response.StatusCode < http.StatusMultipleChoices
}

func TestWhatWasAcknowledgedIsThereOnceAfterKillsAndCrashes(t *testing.T) {
	server, w := pgtest.For(t), newWorld(t)
	database := server.Database(t)
	one, killOne := w.startReplica("one", database)
	other, _ := w.startReplica("other", database)
	var sent, acknowledged atomic.Int64
	var enough atomic.Bool
	var writing sync.WaitGroup
	for writer := range 16 {
		writing.Go(func() {
			for !enough.Load() && t.Context().Err() == nil {
				id := fmt.Sprintf("ckpt-%08x", sent.Add(1))
				// As a spool does, it sends the same one until a replica has acknowledged it.
				for try := writer; !acknowledges([]string{one, other}[try%2], id) && t.Context().Err() == nil; try++ {
					time.Sleep(10 * time.Millisecond)
				}
				acknowledged.Add(1)
			}
		})
	}
	restartAfter := func(end func()) func() {
		return func() {
			end()
			testkit.Check(t, server.Resume())
		}
	}
	for _, mishap := range []func(){restartAfter(server.Crash), killOne, restartAfter(server.Stop), func() { enough.Store(true) }} {
		wanted := acknowledged.Load() + 50
		if !eventually(func() bool { return acknowledged.Load() >= wanted }) {
			t.Fatalf("the writers are stuck: %.2000s", testkit.Must(os.ReadFile(w.path("logs", "other"))))
		}
		mishap()
	}
	writing.Wait()
	w.setenv("EGG_CHECKPOINT_STORE=" + database)
	got := w.ok("list", "--limit", "0", "--jq", "[.[].id] | length, (unique | length)") + w.ok("cost", "--jq", ".total_output_tokens")
	if got != strings.Repeat(fmt.Sprintln(sent.Load()), 3) {
		t.Errorf("%d were acknowledged; the rows, the ids and the tokens are %q", sent.Load(), got)
	}
	w.ok("fsck")
}
