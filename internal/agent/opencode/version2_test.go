package opencode

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"egg-checkpoint/internal/agent"
	"egg-checkpoint/internal/testkit"
	"egg-checkpoint/internal/testkit/readertest"
)

const upgrade = `
create table session_v2 (id, project_id, parent_id, directory, title, version, time_created, time_updated, fork_session_id, cost default 0,
  tokens_input default 0, tokens_output default 0, tokens_reasoning default 0, tokens_cache_read default 0, tokens_cache_write default 0);
create table session_part (message_id, session_id, ordinal, time_updated, data);
insert into session_v2 (id, project_id, parent_id, directory, title, version, time_created, time_updated) select * from session`

func (db fixture) exec(query string) { testkit.Must(db.Exec(query)) }

func newVersion2(t *testing.T) fixture {
	db := newDatabase(t)
	db.exec(upgrade + `; drop table session; drop table message; drop table part`)
	return db
}

func (db fixture) addEntry(id, kind string, at int, data string) {
	testkit.Must(db.Exec(`insert into session_message values (?1, 's', ?2, ?3, ?3, ?3, ?4)`, id, kind, at, data))
}

func reply(output int, content ...string) string {
	return fmt.Sprintf(`{"model":{"id":"m"},"tokens":{"output":%d},"content":[%s]}`, output, strings.Join(content, ","))
}

func command(line, state string) string {
	return fmt.Sprintf(`{"type":"tool","id":"same","name":"shell","state":{"input":{"command":%q},%s}}`, line, state)
}

func TestEachFormOfACallInVersion2HasItsOutcome(t *testing.T) {
	const completed = `"status":"completed","content":[{"type":"text","text":"boom"},{"type":"text","text":"Exited with code 2"}],"metadata":`
	db := newVersion2(t)
	db.addEntry("1", "assistant", 2000, reply(1,
		command("make a", completed+`{"exit":2}`),
		command("make b", completed+`{"timeout":true}`),
		command("make c", completed+`{"shellID":"late"}`),
		command("make d", completed+`{"shellID":"endless"}`),
		command("make e", `"status":"error","error":{"type":"aborted","message":"The user declined this tool call"}`)))
	db.addEntry("2", "synthetic", 3000, `{"metadata":{"shellID":"late","exit":3},"text":"<shell id=\"late\">\nlate boom\n</shell>"}`)
	db.addEntry("3", "assistant", 4000, reply(1))
	testkit.Must(db.Exec(`insert into session_part values ('3', 's', 0, 4000, ?)`, command("make f", `"status":"running"`)))
	got := db.read(t)
	readertest.Want(t, got.Calls(), "make a: failed", "make b: failed", "make c: failed", "make d: unclear", "make e: declined", "make f:")
	results := []string{string(got.ToolCalls[0].Result), string(got.ToolCalls[2].Result)}
	readertest.Want(t, results, "Exit code 2\nboom", "Exit code 3\nlate boom")
}

func TestWhatOnlyTheTotalsOfVersion2HaveCountsAndAForksCopiesDoNot(t *testing.T) {
	db := newVersion2(t)
	db.exec(`update session_v2 set title = 'Named', fork_session_id = 'parent', tokens_output = 730, tokens_reasoning = 5`)
	db.addEntry("copy", "assistant", 500, reply(9000))
	db.addEntry("1", "assistant", 2000, `{"model":{"id":"m"},"tokens":{"output":10,"reasoning":5}}`)
	db.addEntry("2", "compaction", 3000, `{"summary":"So far.","tokens":{"output":20}}`)
	got := db.read(t)
	if got.Usage.Output != 735 || len(got.Responses()) != 3 || len(got.Usage.Unrecorded) > 0 || got.SessionStartedAt != atMilli(1000) {
		t.Errorf("got %+v from %v", got.Usage, got.SessionStartedAt)
	}
}

func TestAnUpgradeAddsNothingAndLaterTurnsCount(t *testing.T) {
	db := newDatabase(t)
	db.add(answer, `{"type":"text","text":"Done."}`)
	before := db.read(t)
	db.exec(upgrade + `; update session_v2 set tokens_output = 1`)
	db.addEntry("1", "assistant", 2000, reply(1))
	if after := db.read(t); after.ID != before.ID {
		t.Errorf("the upgrade gives %+v", after.Usage)
	}
	stamp := New().Stamp(db.file + "#s")
	db.addEntry("2", "assistant", 3000, reply(10))
	found, _ := New().OfCheckout("/gone/worktree", time.UnixMilli(2500))
	if got := db.read(t); got.Usage.Output != 11 || len(found) != 1 || New().Stamp(found[0].Path) == stamp {
		t.Errorf("a later turn gives %+v, in %v", got.Usage, found)
	}
}

func TestTablesOfALaterVersionAreNamed(t *testing.T) {
	db := newVersion2(t)
	db.exec(`create table session_v3 (id)`)
	if found, _ := New().OfCheckout("/gone/shop", time.Time{}); len(found) != 2 || found[0].Unreadable == nil {
		t.Errorf("found %v", found)
	}
}

func TestAnExportGivesTheCheckpointThatTheDatabaseDoes(t *testing.T) {
	const (
		info = `{"info":{"id":"ses_1","title":"New session - 2026","time":{"created":1000},%s},"messages":[%s]}`
		part = `{"id":"10","type":"text","text":"Done."}`
	)
	first, second := newDatabase(t), newVersion2(t)
	first.add(answer, part)
	first.exec(`update session set id = 'ses_1'; update message set session_id = 'ses_1'`)
	second.addEntry("1", "assistant", 2000, reply(1, part))
	second.exec(`update session_v2 set id = 'ses_1'; update session_message set session_id = 'ses_1'`)
	const head = `{"id":"1","type":"assistant","time":{"created":2000},`
	for file, export := range map[string]string{
		first.file:  fmt.Sprintf(info, `"directory":"/gone"`, `{"info":`+head+answer[1:]+`,"parts":[`+part+`]}`),
		second.file: fmt.Sprintf(info, `"location":{"directory":"/gone"}`, head+reply(1, part)[1:]),
	} {
		exported := readertest.File(t, "a.json", export)
		claimed, _ := New().Claim(exported, agent.PeekAt(exported))
		got, want := readertest.Read(t, New(), claimed[0]), readertest.Read(t, New(), file+"#ses_1")
		if got.ID != want.ID || got.BadLines > 0 || got.Said("assistant")[0] != "Done." {
			t.Errorf("%s gives %+v", export, got.Usage)
		}
	}
}

func TestAnExportSaysWhatItLacks(t *testing.T) {
	export := func(more, content string) string {
		return `{"info":{"location":{"directory":"/gone"},` + more + `},"messages":[{"id":"` + fmt.Sprint(len(more)) +
			`","type":"assistant","time":{"created":2000},` + reply(1, content)[1:]
	}
	const task = `{"type":"tool","name":"subagent","state":{"status":"completed","metadata":{"sessionID":"ses_2"}}}`
	file := readertest.File(t, "a.json", export(`"id":"ses_1"`, task)+`,{"id`)
	readertest.Want(t, readertest.Read(t, New(), file).Usage.Unrecorded,
		"the end of an export that is cut off", "a subagent that was not exported with its session")
	testkit.WriteFile(t, file, export(`"id":"ses_1"`, task)+"]}")
	testkit.WriteFile(t, filepath.Join(filepath.Dir(file), "b.json"), export(`"id":"ses_2","parentID":"ses_1"`, "")+"]}")
	if usage := readertest.Read(t, New(), file).Usage; usage.Output != 2 || len(usage.Unrecorded) > 0 {
		t.Errorf("with its subagent, it gives %+v", usage)
	}
}
