//go:build unix

package acceptance

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cespare/xxhash/v2"
	"github.com/klauspost/compress/zstd"

	"egg-checkpoint/internal/store/layout"
	"egg-checkpoint/internal/testkit"
)

// privateWord is in a session's title, messages, file name, edit and commit subject.
const privateWord = "zanzibarquux"

// writePrivateSession returns the path of a transcript, which lies outside the home folder.
func (w *world) writePrivateSession(turns int) string {
	folder := w.path("repos", "shop")
	var text strings.Builder
	line := func(kind string, second int, message string) {
		fmt.Fprintf(&text, `{"type":%q,"sessionId":"private","uuid":"u%d","timestamp":"2026-02-02T09:00:%02dZ","cwd":%q,"message":%s}`+"\n",
			kind, second, second, folder, strings.ReplaceAll(message, "WORD", privateWord))
	}
	line("user", 0, `{"role":"user","content":"Import WORD today"}`)
	for turn := 1; turn <= turns; turn++ {
		line("assistant", 2*turn, fmt.Sprintf(`{"id":"m%d","role":"assistant","model":"claude-opus-4-6",`+
			`"usage":{"input_tokens":10,"output_tokens":500},"content":[{"type":"text","text":"Adding WORD."},{"type":"tool_use","id":"t%[1]d",`+
			`"name":"Write","input":{"file_path":"%s/WORD.go","content":"const customer = WORD + 12345\n"}}]}`, turn, folder))
		line("user", 2*turn+1, fmt.Sprintf(`{"role":"user","content":[{"type":"tool_result","tool_use_id":"t%d","content":"ok"}]}`, turn))
	}
	testkit.WriteFile(w.t, w.path("private.jsonl"), text.String())
	return w.path("private.jsonl")
}

// holders returns the files under dir that have the private word, plainly or in zstd, and the repositories that have it in any object.
func (w *world) holders(dir string) (found []string) {
	decoder := testkit.Must(zstd.NewReader(nil))
	defer decoder.Close()
	// The index of words keeps each as a hash.
	hashed := binary.AppendVarint(nil, int64(xxhash.Sum64String(privateWord)))
	for _, path := range filesUnder(w.t, dir) {
		content := testkit.Must(os.ReadFile(path))
		texts := [][]byte{content, []byte(path)}
		if filepath.Base(path) == "HEAD" {
			texts = append(texts, []byte(testkit.Git(w.t, dir, "--git-dir", filepath.Dir(path), "cat-file", "--batch", "--batch-all-objects")))
		}
		magic := []byte("\x28\xb5\x2f\xfd")
		for _, frame := range bytes.Split(content, magic)[1:] {
			// What follows a frame is an error, which comes after its text.
			text, _ := decoder.DecodeAll(slices.Concat(magic, frame), nil)
			texts = append(texts, text)
		}
		if all := bytes.Join(texts, nil); bytes.Contains(all, []byte(privateWord)) || bytes.Contains(all, hashed) {
			found = append(found, strings.TrimPrefix(path, dir))
		}
	}
	return found
}

func (w *world) checkHolders(dir string, kinds ...string) {
	w.t.Helper()
	found := strings.Join(w.holders(dir), " ")
	for _, kind := range kinds {
		if !strings.Contains(found, kind) {
			w.t.Errorf("the search finds nothing in %s of %s, only in: %s", kind, dir, found)
		}
	}
	if len(kinds) == 0 && found != "" {
		w.t.Errorf("the words are still in %s: %s", dir, found)
	}
}

// fillCache asks the questions that each keep something of their own.
func (w *world) fillCache() {
	w.ok("sync")
	w.ok("search", "import", privateWord)
	w.ok("blame", "customer.go")
}

func TestNothingOfAForgottenSessionIsLeft(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	hub := w.path("hub/acme/checkpoints.git")
	testkit.InitHub(t, hub)
	w.setenv("EGG_CHECKPOINT_REPO=acme/checkpoints", "EGG_CHECKPOINT_BACKGROUND=false")
	testkit.WriteFile(t, w.path("repos/shop/customer.go"), "const customer = "+privateWord+" + 12345\n")
	testkit.Git(t, w.path("repos/shop"), "add", ".")
	testkit.Git(t, w.path("repos/shop"), "commit", "--quiet", "--message", "Add a customer")
	colleague := &world{t, w.root, append(slices.Clone(w.env), "XDG_CACHE_HOME="+w.path("colleague"), "XDG_DATA_HOME="+w.path("colleague"))}

	public, _ := writeSession(t, w.root, "public", 2)
	colleague.ok("capture", public, w.writePrivateSession(1))
	w.ok("capture", w.writePrivateSession(2))
	w.fillCache()
	colleague.fillCache()
	if offline := finish(w.command("capture", "--offline", w.writePrivateSession(3))); offline.code != 1 {
		t.Fatalf("nothing waits in the spool: %+v", offline)
	}
	cached := []string{"catalog-", "basics-", "details-", "mirror.git", "writer/kept"}
	w.checkHolders(w.path("home"), append(cached, "spool")...)
	w.checkHolders(w.path("colleague"), cached...)
	totals := func() string {
		return w.ok("cost", "--jq", ".total_cost_usd") + colleague.ok("cost", "--strict", "--jq", ".total_cost_usd")
	}
	spent := totals()

	if said := w.ok("forget", "--session", "private", "--yes", "--jq", ".remains"); !strings.Contains(said, "git gc --prune=now") {
		t.Errorf("of the host it says %s", said)
	}
	w.checkHolders(w.path("home"))
	testkit.Git(t, hub, "gc", "--quiet", "--prune=now")
	w.checkHolders(hub)
	if now := totals(); now != spent {
		t.Errorf("the totals went from %s to %s", spent, now)
	}
	w.checkHolders(w.path("colleague"))

	w.ok("capture", w.writePrivateSession(4))
	colleague.ok("capture", w.writePrivateSession(5))
	w.ok("fsck")
	for _, dir := range []string{hub, w.path("home"), w.path("colleague")} {
		w.checkHolders(dir)
	}
	if tokens := w.ok("cost", "--session", "private", "--jq", ".total_output_tokens"); tokens != "2500\n" {
		t.Errorf("its five replies cost %s tokens", tokens)
	}
}

// testdata/formats/1-forgotten has a store with a marker and hints, and a spool with a refused and a dropped checkpoint.
func TestMarkersHintsAndRefusalsOfVersion1StillOpen(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	root := w.openSample("1-forgotten")
	testkit.Publish(t, root+"/store.git", root+"/store")
	w.setenv("EGG_CHECKPOINT_STORE="+root+"/store.git", "EGG_CHECKPOINT_DATA_DIR="+root+"/data")

	hints := testkit.Must(os.ReadFile(filepath.Join(root, "store", layout.RecentPath)))
	index := testkit.Git(t, root+"/store.git", "rev-parse", "HEAD:index.json")
	if sessions := layout.ParseRecent(hints, index).Sessions(); !slices.Equal(sessions, []string{"kept"}) {
		t.Errorf("the hints cover %v", sessions)
	}
	if got := w.ok("capture", "spool", "list", "--jq", ".[] | [.state, .reason[:10]]"); got != `["refused","Not today."]`+"\n" {
		t.Errorf("the spool has %s", got)
	}
	w.ok("capture", "spool", "retry", "refused", "ckpt-20bab63e968cfd85")
	w.ok("capture", root+"/forgotten.jsonl")
	w.ok("fsck")
	if got := w.ok("list", "--session", "forgotten", "--jq", "map(.title) | unique"); got != `["(forgotten)"]`+"\n" {
		t.Errorf("the forgotten session is listed as %s", got)
	}
	if got := w.ok("cost", "--strict", "--jq", ".total_output_tokens"); got != "300\n" {
		t.Errorf("three replies cost %s tokens", got)
	}
}

// The hub holds the push of the capture until forget is started.
func TestForgetAndARunningCaptureBothFinish(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	hub := w.path("hub/acme/checkpoints.git")
	testkit.InitHub(t, hub)
	w.setenv("EGG_CHECKPOINT_REPO=acme/checkpoints", "EGG_CHECKPOINT_BACKGROUND=false")
	w.ok("capture", w.writePrivateSession(1))
	hook := "#!/bin/sh\ntouch pushing\nwhile [ ! -e go ]; do sleep 0.02; done\n"
	testkit.Check(t, os.WriteFile(filepath.Join(hub, "hooks/pre-receive"), []byte(hook), 0o700))

	public, _ := writeSession(t, w.root, "public", 1)
	captured, forgot := make(chan result), make(chan result)
	capture := w.command("capture", public, w.writePrivateSession(2))
	go func() { captured <- finish(capture) }()
	eventually(func() bool { return len(testkit.Must(filepath.Glob(hub+"/pushing"))) > 0 })
	if planned := w.ok("forget", "--session", "private", "--dry-run", "--jq", ".checkpoint_count"); planned != "2\n" {
		t.Errorf("of one stored checkpoint and one on its way, it would forget %s", planned)
	}
	go func() { forgot <- finish(w.command("forget", "--session", "private", "--yes")) }()
	testkit.WriteFile(t, filepath.Join(hub, "go"), "")
	for _, done := range []result{<-captured, <-forgot} {
		if done.code != 0 {
			t.Errorf("got %+v", done)
		}
	}
	w.checkHolders(w.path("home"))
	kept := w.ok("list", "--jq", "map([.session_id, .forgotten_at != null]) | sort")
	if kept != `[["private",true],["private",true],["public",false]]`+"\n" {
		t.Errorf("the store has %s", kept)
	}
}
