package acceptance

import (
	"net/http/cgi"
	"net/http/httptest"
	"strings"
	"testing"

	"egg-checkpoint/internal/testkit"
)

// worldWithPublicHost has one session, and an empty acme/checkpoints on a host that asks nobody for a password.
func worldWithPublicHost(t *testing.T) (w *world, stored func() bool) {
	w = newWorld(t)
	hub := w.path("hub/acme/checkpoints.git")
	testkit.InitHub(t, hub)
	host := httptest.NewServer(&cgi.Handler{
		Path: needs(t, "git"), Args: []string{"http-backend"},
		Env: []string{"GIT_PROJECT_ROOT=" + w.path("hub"), "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=test"},
	})
	t.Cleanup(host.Close)
	testkit.WriteFile(t, w.path("home/.gitconfig"), "[url \""+host.URL+"/\"]\ninsteadOf = https://github.com/\n")
	w.setenv("GIT_ALLOW_PROTOCOL=file:http", "EGG_CHECKPOINT_BACKGROUND=false")
	writeSession(t, w.root, "first", 1)
	return w, func() bool { return testkit.Git(t, hub, "cat-file", "--batch-all-objects", "--batch-check") != "" }
}

const publicAdvice = "--public-store https://github.com/acme/checkpoints.git"

func TestCheckpointsForAPublicStoreWaitUntilTheUserSaysSo(t *testing.T) {
	t.Parallel()
	w, stored := worldWithPublicHost(t)
	w.setenv("EGG_CHECKPOINT_REPO=acme/checkpoints")
	for _, args := range [][]string{
		{"capture"}, {"capture", "flush"}, {"doctor"}, {"store", "copy", testkit.Data("store"), "https://github.com/acme/checkpoints.git"},
	} {
		if done := finish(w.command(args...)); done.code != 1 || !strings.Contains(done.stdout+done.stderr, publicAdvice) || stored() {
			t.Fatalf("%v: %+v", args, done)
		}
	}
	w.ok("capture", "flush", "--public-store", "acme/checkpoints")
	writeSession(t, w.root, "second", 1)
	w.ok("capture")
	if listed := w.ok("list", "--jq", "length"); listed != "2\n" {
		t.Errorf("the store has %s", listed)
	}
}

func TestServeStartsAPublicStoreOnlyIfItIsToldTo(t *testing.T) {
	t.Parallel()
	for setting, starts := range map[string]bool{"acme/other": false, "acme/checkpoints": true} {
		w, stored := worldWithPublicHost(t)
		env, stop := startServer(t, w.root, "env", "GIT_ALLOW_PROTOCOL=http", "EGG_CHECKPOINT_PUBLIC_STORE="+setting, "egg-checkpoint")
		t.Cleanup(stop)
		w.setenv(env...)
		done := finish(w.command("capture"))
		waits := strings.Contains(done.stderr, publicAdvice) && strings.Contains(w.ok("capture", "spool", "list"), " waiting ")
		if stored() != starts || waits == starts {
			t.Errorf("with %s: %+v", setting, done)
		}
	}
}
