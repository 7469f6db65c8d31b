//go:build unix

package acceptance

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/testkit"
	"egg-checkpoint/internal/testkit/pgtest"
)

// expect runs a command, whose output must have a text and never the database's password.
func (w *world) expect(code int, text string, args ...string) {
	w.t.Helper()
	done := finish(w.command(args...))
	printed := done.stdout + done.stderr
	if done.code != code || !strings.Contains(printed, text) || strings.Contains(printed, pgtest.Password) {
		w.t.Errorf("%v: want exit %d and %q, got %+v", args, code, text, done)
	}
}

func (w *world) expectNoPasswordIn(folders ...string) {
	w.t.Helper()
	for _, folder := range folders {
		for _, path := range filesUnder(w.t, w.path(folder)) {
			if bytes.Contains(testkit.Must(os.ReadFile(path)), []byte(pgtest.Password)) {
				w.t.Errorf("%s has the password", path)
			}
		}
	}
}

// recall returns what a session is told at its start.
func (w *world) recall(session string) string {
	hook := w.command("capture", "hook", "recall")
	hook.Stdin = strings.NewReader(`{"hook_event_name":"SessionStart","session_id":"` + session + `"}`)
	return finish(hook).stdout
}

func TestCommandsOnADatabase(t *testing.T) {
	server, w := pgtest.For(t), newWorld(t)
	url := server.Database(t)
	w.setenv("EGG_CHECKPOINT_STORE="+url, "EGG_CHECKPOINT_BACKGROUND=false")
	first, _ := writeSession(t, w.root, "session-1", 6)
	second, _ := writeSession(t, w.root, "session-2", 6)
	w.expect(0, "Added 1 checkpoint", "capture", first, "--verbose")
	w.expect(0, "Added 0 checkpoints", "capture", first)
	id := strings.TrimSpace(w.ok("list", "--jq", ".[0].id"))
	for _, args := range [][]string{{"show", id}, {"search", "go", "test"}, {"search", "--text", "the"}, {"errors"}, {"timeline"}, {"browse"}} {
		w.expect(0, id, append(args, "--json", "--verbose")...)
	}
	w.expect(0, "1 checkpoint in postgres://127.0.0.1", "doctor")

	w.expect(0, "", "capture", "install", "--recall")
	server.Stop()
	if told := w.recall("one"); !strings.Contains(told, "additionalContext") {
		t.Errorf("without the database, a new session is told %q", told)
	}
	for _, command := range []string{"list", "cost", "errors", "fsck", "sync"} {
		w.expect(1, "the database cannot be reached", command, "--verbose")
	}
	w.expect(1, "must wait in the spool", "capture", second)
	w.expectNoPasswordIn("home", "repos")
	testkit.Check(t, server.Resume())
	w.expect(0, "Added 1 checkpoint", "capture", "flush")

	spent := w.ok("cost", "--jq", ".total_cost_usd")
	w.expect(0, "VACUUM FULL", "forget", "--session", "session-1", "--yes")
	w.ok("capture", first)
	if found := w.ok("search", "--text", "the", "--jq", "[.[].session_id]"); found != "[\"session-2\"]\n" {
		t.Errorf("after forget, a search finds %s", found)
	}
	w.expect(0, spent, "cost", "--jq", ".total_cost_usd")
	w.expect(0, "Checked 2 checkpoints", "fsck")

	// Another machine forgets the rest.
	w.expect(0, "Synced 2 checkpoints", "sync")
	forget := w.command("forget", "--session", "session-2", "--yes")
	forget.Env = append(slices.Clone(w.env), "EGG_CHECKPOINT_CACHE_DIR="+w.path("elsewhere"))
	testkit.Check(t, forget.Run())
	before := w.recall("two")
	w.ok("sync")
	if after := w.recall("three"); before == "" || after != "" {
		t.Errorf("a new session is told %q before sync, and %q after it", before, after)
	}
}

// oddStore has what only another writer would store: keys that we do not know, a zero byte, and half an emoji.
func oddStore(t *testing.T, dir string) {
	const header = `"id":"ckpt-0dd00001","trigger_type":"session_end","session_id":"odd\u0000","agent_type":"coder",
		"created_at":"2026-03-02T09:00:00Z","mood":{"n":12345678901234567890}`
	testkit.WriteFile(t, dir+"/"+checkpoint.Path("ckpt-0dd00001"), `{`+header+`,"session_started_at":"2026-03-02T08:00:00Z",
		"session":{"session_id":"odd\u0000","started_at":"2026-03-02T08:00:00Z"},
		"transcript":{"messages":[{"role":"user","content":"zero\u0000byte, half \ud83d an emoji"}]}}`)
	testkit.WriteFile(t, dir+"/"+checkpoint.IndexPath, `{"schemaVersion":"2.0","owner":["ops"],"checkpoints":[{`+header+`}]}`)
}

func TestACopyThroughEveryKindOfStoreChangesNothing(t *testing.T) {
	server, w := pgtest.For(t), newWorld(t)
	oddStore(t, w.path("odd"))
	stores := []string{w.path("odd"), server.Database(t), w.path("copy.git"), server.Database(t), server.Database(t), w.path("back")}
	for i, to := range stores[1:] {
		w.expect(0, "Copied and checked 1 checkpoint", "store", "copy", stores[i], to)
		w.expect(0, "1 already there", "store", "copy", stores[i], to)
		w.expect(0, `zero\u0000byte`, "search", "--text", "an emoji", "--json", "--store", to)
	}
	type index struct {
		Owner       []string
		Checkpoints []map[string]any
	}
	var files [2][]byte
	var indexes [2]index
	for i, store := range []fs.FS{os.DirFS(w.path("odd")), os.DirFS(w.path("back"))} {
		files[i] = testkit.Must(fs.ReadFile(store, checkpoint.Path("ckpt-0dd00001")))
		decoder := json.NewDecoder(bytes.NewReader(testkit.Must(fs.ReadFile(store, checkpoint.IndexPath))))
		decoder.UseNumber()
		testkit.Check(t, decoder.Decode(&indexes[i]))
	}
	if !bytes.Equal(files[0], files[1]) || !reflect.DeepEqual(indexes[0], indexes[1]) {
		t.Errorf("what came back is %s, with %v", files[1], indexes[1])
	}
	w.expect(1, "no checkpoints to copy", "store", "copy", server.Database(t), w.path("back"))
	w.expect(2, "the same store", "store", "copy", stores[1], stores[1])
}

// testdata/formats/1-postgres is a dump of the first schema. Every later version must open it, whole.
func TestTheFirstSchemaStillOpens(t *testing.T) {
	url, w := pgtest.For(t).Database(t), newWorld(t)
	testkit.Check(t, pgtest.Exec(url, string(testkit.Must(os.ReadFile("testdata/formats/1-postgres/dump.sql")))))
	folder := w.openSample("1") + "/store"
	expectSameAnswers := func(questions ...string) {
		t.Helper()
		for _, question := range questions {
			got, want := w.ok(question, "--format", "csv", "--store", url), w.ok(question, "--format", "csv", "--store", folder)
			if got != want {
				t.Errorf("%s gives %s, want %s", question, got, want)
			}
		}
	}
	expectSameAnswers("list", "cost")
	w.ok("fsck", "--repair", "--store", url)
	expectSameAnswers("list", "cost")
	w.expect(0, "Copied and checked 0 checkpoints", "store", "copy", folder, url)
}

func TestForgettingInADatabaseTakesEverySessionThatFitsAndNoOther(t *testing.T) {
	url, w := pgtest.For(t).Database(t), newWorld(t)
	var checkpoints []string
	for i := range 50 {
		program := []string{"codex", "claude-code"}[i%2]
		checkpoints = append(checkpoints, fmt.Sprintf(`{"id":"ckpt-%08x","session_id":"s%[1]d","program":%q}`, i, program))
	}
	testkit.WriteFolder(t, w.path("folder"), testkit.Store(t, checkpoints...))
	w.ok("store", "copy", w.path("folder"), url)
	w.expect(0, "Forgot 25 runs", "forget", "--before", "2026-04-01", "--program", "codex", "--yes", "--store", url)
	w.expect(0, `[25,["claude-code"]]`, "list", "--store", url, "--jq", "map(select(.forgotten_at | not).program) | [length, unique]")
}

// testdata/formats/1-postgres-forgotten has a marker, which the first schema did not count.
func TestAMarkerOfTheFirstSchemaStillKeepsWordsOut(t *testing.T) {
	url, w := pgtest.For(t).Database(t), newWorld(t)
	testkit.Check(t, pgtest.Exec(url, string(testkit.Must(os.ReadFile("testdata/formats/1-postgres-forgotten/dump.sql")))))
	w.setenv("EGG_CHECKPOINT_STORE=" + url)
	w.ok("capture", w.openSample("1-forgotten")+"/forgotten.jsonl")
	w.expect(0, `["(forgotten)"]`, "list", "--session", "forgotten", "--jq", "map(.title) | unique")
	w.ok("fsck", "--repair")
}

func TestForgetNamesTheGitStoreThatADatabaseReplaced(t *testing.T) {
	url, w := pgtest.For(t).Database(t), newWorld(t)
	old := "file://" + w.path("old.git")
	testkit.Check(t, w.program("git", "init", "--quiet", "--bare", w.path("old.git")).Run())
	testkit.Check(t, w.program("git", "remote", "set-url", "origin", "https://github.com/acme/shop.git").Run())
	testkit.Check(t, w.program("git", "config", "--global", "url."+old+".insteadOf", "https://github.com/acme/old.git").Run())
	session, _ := writeSession(t, w.root, "session-1", 2)
	w.ok("capture", session, "--store", old)
	w.ok("store", "copy", old, url)
	settings := fmt.Sprintf("repo_settings: {acme/shop: {checkpoint_repo: acme/old, checkpoint_store: %q}}", url)
	testkit.WriteFile(t, w.path("repositories.yaml"), settings)
	w.setenv("EGG_REPO_CONFIG=" + w.path("repositories.yaml"))

	forget := []string{"forget", "--session", "session-1", "--yes"}
	for range 2 {
		w.expect(0, "run this again with --store https://github.com/acme/old.git", forget...)
	}
	w.expect(0, "Forgot 1 run", append(forget, "--store", "https://github.com/acme/old.git")...)
	w.expect(0, "[]", append(forget, "--jq", ".other_stores")...)
	testkit.Check(t, os.RemoveAll(w.path("old.git")))
	w.expect(0, "acme/old was not checked", forget...)
}
