package opencode

import (
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"egg-checkpoint/internal/agent"
	"egg-checkpoint/internal/testkit"
	"egg-checkpoint/internal/testkit/readertest"
)

const schema = `pragma journal_mode = wal; pragma synchronous = off;
create table project (id, worktree);
create table session (id, project_id, parent_id, directory, title, version, time_created, time_updated);
create table message (id, session_id, time_created, time_updated, data);
create table part (id, message_id, session_id, time_created, time_updated, data);
create table session_message (id, session_id, type, seq, time_created, time_updated, data);
insert into project values ('p', '/gone/shop');
insert into session values ('s', 'p', null, '/gone/worktree', 'New session - 2026', '1', 1000, 1000)`

// fixture is a database that is open for writing, as a running OpenCode has it.
type fixture struct {
	*sql.DB
	file string
}

func newDatabase(t *testing.T) fixture {
	dir := filepath.Join(t.TempDir(), "a #%41 b")
	testkit.Check(t, os.Mkdir(dir, 0o700))
	file := filepath.Join(dir, "opencode.db")
	db := testkit.Must(sql.Open("sqlite", file))
	t.Cleanup(func() { _ = db.Close() })
	testkit.Must(db.Exec(schema))
	t.Setenv("OPENCODE_DB", file)
	return fixture{db, file}
}

func (db fixture) add(message string, parts ...string) {
	const id = "1"
	testkit.Must(db.Exec(`insert into message values (?, 's', 2000, 2000, ?)`, id, message))
	for i, part := range parts {
		testkit.Must(db.Exec(`insert into part values (?, ?, 's', 2000, 2000, ?)`, fmt.Sprint(id, i), id, part))
	}
}

func (db fixture) read(t *testing.T) readertest.Captured {
	return readertest.Read(t, New(), db.file+"#s")
}

const answer = `{"role":"assistant","modelID":"m","tokens":{"output":1}}`

func TestADatabaseIsReadWhileInUseAndNeverChanged(t *testing.T) {
	db := newDatabase(t)
	db.add(answer)
	writing := testkit.Must(db.Begin())
	testkit.Must(writing.Exec(`insert into message values ('2', 's', 2000, 2000, ?)`, answer))
	if got := db.read(t).Usage.Output; got != 1 {
		t.Errorf("during a write, it has %d tokens", got)
	}
	testkit.Check(t, writing.Commit())
	testkit.Check(t, db.Close())
	before := agent.StampFiles(db.file)
	got := db.read(t).Usage.Output
	files := testkit.Must(os.ReadDir(filepath.Dir(db.file)))
	if got != 2 || len(files) != 1 || agent.StampFiles(db.file) != before {
		t.Errorf("once closed, it has %d tokens, and reading it leaves %v", got, files)
	}
}

func TestARemovedWorktreesSessionIsItsRepositorys(t *testing.T) {
	db := newDatabase(t)
	if found, _ := New().OfCheckout("/gone/shop", time.Time{}); len(found) != 1 || found[0].Path != db.file+"#s" {
		t.Errorf("found %v", found)
	}
}

func TestADatabaseThatCannotBeReadIsNamed(t *testing.T) {
	t.Setenv("OPENCODE_DB", readertest.File(t, "opencode.db", "not a database"))
	found, _ := New().OfCheckout("/gone/shop", time.Time{})
	if len(found) != 1 || found[0].Unreadable == nil || !strings.Contains(found[0].Unreadable.Error(), "not a database") {
		t.Errorf("found %v", found)
	}
}

func TestRowsOfANewerLayoutAreCounted(t *testing.T) {
	db := newDatabase(t)
	testkit.Must(db.Exec(`insert into session_message values ('1', 's', 'new', 1, 2000, 2000, '{}'), ('2', 's', 'user', 2, 2000, 2000, '[')`))
	if got := testkit.Must(readertest.Try(t, New(), agent.Extent{Path: db.file + "#s"})); got.BadLines != 2 {
		t.Errorf("%d are counted", got.BadLines)
	}
}

func TestReasoningIsOutputOnce(t *testing.T) {
	step := func(tokens string) string {
		return `{"type":"step-finish","cost":0.5,"tokens":{"input":100,` + tokens + `}}`
	}
	db := newDatabase(t)
	db.add(answer, step(`"total":130,"output":20,"reasoning":10`), step(`"total":130,"output":30,"reasoning":10`),
		step(`"output":30,"reasoning":10`), step(`"output":10,"reasoning":20`))
	if usage := db.read(t).Usage; usage.Output != 4*30 || usage.Reported.Dollars != 2 || len(usage.Unrecorded) > 0 {
		t.Errorf("got %+v", usage)
	}
}

func TestEachFormOfACallHasItsOutcome(t *testing.T) {
	use := func(tool, input, state string) string {
		return fmt.Sprintf(`{"type":"tool","tool":%q,"state":{"input":%s,%s}}`, tool, input, state)
	}
	const corrected = "The user rejected permission to use this specific tool call with the following feedback: not that"
	db := newDatabase(t)
	db.add(answer,
		use("bash", `{"command":"make a"}`, `"status":"error","error":"`+corrected+`"`),
		use("bash", `{"command":"make b"}`, `"status":"completed","output":"User aborted the command","metadata":{"exit":null}`),
		use("bash", `{"command":"make c"}`, `"status":"running"`),
		use("edit", `{"filePath":"a","oldString":"x","newString":"y"}`, `"status":"error","error":"oldString not found"`),
		use("apply_patch", `{"patchText":"*** Begin Patch\n*** Add File: b\n+x\n*** End Patch"}`, `"status":"completed"`),
		use("invalid", `{"path":"c"}`, `"status":"completed"`))
	got := db.read(t)
	readertest.Want(t, got.Calls(), "make a: declined not that", "make b: interrupted", "make c:", "a: failed", "b:", "c: failed")
	readertest.Want(t, got.Changes(), "write b")
}

func FuzzRows(f *testing.F) {
	f.Add(answer, `{"type":"tool","tool":"bash","state":{"input":{"command":"ls"},"status":"completed","metadata":{"exit":1}}}`)
	f.Add(`{"role":"user"}`, `{"type":"text","text":"hi"}`)
	f.Fuzz(func(t *testing.T, message, part string) {
		db := newDatabase(t)
		db.add(message, part)
		_, err := readertest.Try(t, New(), agent.Extent{Path: db.file + "#s"})
		testkit.Check(t, err)
	})
}
