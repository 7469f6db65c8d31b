package geminicli

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/agent"
	"egg-checkpoint/internal/testkit"
	"egg-checkpoint/internal/testkit/readertest"
)

const opening = `{"sessionId":"s","projectHash":"h"}`

func entry(id, kind string, second int, more string) string {
	return fmt.Sprintf(`{"id":%q,"type":%q,"timestamp":"2026-03-02T09:00:%02dZ",%s}`, id, kind, second, more)
}

func answer(id string, second, output int) string {
	return entry(id, "gemini", second, fmt.Sprintf(`"content":"ok","model":"m","tokens":{"output":%d}`, output))
}

func read(t *testing.T, lines ...string) readertest.Captured {
	t.Helper()
	return readertest.Read(t, New(), readertest.File(t, "session-1.jsonl", append([]string{opening}, lines...)...))
}

func TestAnOlderChatIsFoundByItsHashAndCountsOnceWithItsMigratedCopy(t *testing.T) {
	home, top := t.TempDir(), t.TempDir()
	t.Setenv("GEMINI_CLI_HOME", home)
	top = testkit.Must(filepath.EvalSymlinks(top))
	chat := filepath.Join(home, ".gemini", "tmp", hashOf(top), "chats", "session-1.json")
	start := fmt.Sprintf(`{ "sessionId": "s", "projectHash": %q`, hashOf(top))
	testkit.WriteFile(t, chat, start+",\n\"messages\": [\n"+entry("1", "user", 1, `"content":"Fix the cart total"`)+",\n"+answer("2", 2, 10)+"]}")
	testkit.WriteFile(t, chat+"l", start+"}\n"+answer("2", 2, 10)+"\n"+answer("3", 3, 1))
	format := New()
	found, _ := format.OfCheckout(top, time.Time{})
	if len(found) != 1 {
		t.Fatalf("found %v", found)
	}
	if got := readertest.Read(t, format, found[0].Path); got.Usage.Output != 11 || got.Title != "Fix the cart total" || got.BadLines != 0 {
		t.Errorf("got %q with %+v", got.Title, got.Usage.Tokens)
	}
}

func TestACutDocumentKeepsTheMessagesBeforeTheCut(t *testing.T) {
	path := readertest.File(t, "chat.json", `{"sessionId":"s","projectHash":"h","messages":[`+answer("1", 1, 5)+`,{"id":"2","tok`)
	if got := readertest.Read(t, New(), path); got.Usage.Output != 5 || got.BadLines != 1 {
		t.Errorf("got %+v with %d bad lines", got.Usage, got.BadLines)
	}
}

func TestWhatWasRewoundWasStillPaidForAndWhatWasImportedWasNot(t *testing.T) {
	tokens := `"tokens":{"input":100,"cached":60,"output":1,"thoughts":2,"tool":5}`
	got := read(t, entry("import-1", "info", 5, `"content":"Imported"`), answer("theirs", 1, 1000),
		answer("a", 6, 10), `{"$rewindTo":"a"}`, answer("b", 7, 500), `{"$set":{"messages":[`+entry("b", "gemini", 7, tokens)+`]}}`)
	if want := (checkpoint.Tokens{Input: 45, Output: 13, CacheRead: 60}); got.Usage.Tokens != want || got.BadLines != 0 {
		t.Errorf("got %+v with %d bad lines", got.Usage.Tokens, got.BadLines)
	}
}

func TestAPromptIsWhatThePersonTyped(t *testing.T) {
	got := read(t, entry("1", "user", 1, `"content":[{"text":"<hook_context>recalled</hook_context>\n\nFix it"}]`),
		entry("2", "user", 2, `"content":["See @a.go","\n--- Content from referenced files ---","package a"]`))
	readertest.Want(t, append(got.Said("user"), got.Said("system")...), "Fix it", "See @a.go")
}

func TestEachFormOfACommandHasItsOutcome(t *testing.T) {
	run := func(command, status, key, text string) string {
		const call = `"toolCalls":[{"name":"run_shell_command","args":{"command":%q},"status":%q,"result":[{"functionResponse":{"response":{%q:%q}}}]}]`
		return entry(command, "gemini", 1, fmt.Sprintf(call, command, status, key, text))
	}
	const older = "Command: x\nDirectory: (root)\nOutput: %s\nError: (none)\nExit Code: %s\nSignal: %s\nBackground PIDs: (none)\nProcess Group PGID: 9"
	got := read(t,
		run("make a", "success", "output", fmt.Sprintf(older, "boom", "2", "(none)")),
		run("make b", "success", "output", fmt.Sprintf(older, "Exit Code: 1", "0", "0")),
		run("make c", "success", "output", fmt.Sprintf(older, "(empty)", "(none)", "9")),
		run("make d", "cancelled", "error", "[Operation Cancelled] Reason: User denied execution."),
		run("make e", "success", "output", "Command is running in background. PID: 4."))
	readertest.Want(t, got.Calls(), "make a: failed", "make b: passed", "make c: failed", "make d: declined", "make e: unclear")
	readertest.Want(t, got.Said("tool_result")[:1], "Exit code 2\nboom")
}

func TestACompressionRepeatsNothingAndItsCallsAreNamed(t *testing.T) {
	text := func(id, kind, text string) string {
		return entry(id, kind, 3, fmt.Sprintf(`"content":[{"text":%q}]`, text))
	}
	copies := []string{
		text("c1", "user", "So far."), text("c2", "gemini", afterSummary),
		text("c3", "user", "Fix it"), text("c4", "gemini", "ok"),
	}
	for _, compression := range []string{
		strings.Join(copies, "\n") + "\n" + `{"$patch":{"removeIds":["1","2"]}}`,
		`{"$set":{"messages":[` + strings.Join(copies, ",") + `]}}`,
	} {
		got := read(t, text("1", "user", "Fix it"), answer("2", 3, 1), compression, copies[2], text("3", "user", "Go on"))
		readertest.Want(t, slices.Concat(got.Said("user"), got.Said("assistant"), got.Said("system")), "Fix it", "Go on", "ok", "So far.")
		readertest.Want(t, got.Usage.Unrecorded, "the calls that compress a chat")
	}
}

func TestASearchIsNamedAsUnrecorded(t *testing.T) {
	got := read(t, entry("1", "gemini", 1, `"toolCalls":[{"name":"google_web_search","status":"success"}]`), answer("2", 2, 1))
	readertest.Want(t, got.Usage.Unrecorded, "the calls that search the web")
}

func TestAChatOfTheSandboxIsFound(t *testing.T) {
	home := t.TempDir()
	t.Setenv("GEMINI_CLI_HOME", home)
	project := filepath.Join(home, ".cache", ".gemini", "tmp", "shop")
	testkit.WriteFile(t, filepath.Join(project, ".project_root"), "/gone/shop")
	testkit.WriteFile(t, filepath.Join(project, "chats", "session-1.jsonl"), opening)
	if found, _ := New().OfCheckout("/gone/shop", time.Time{}); len(found) != 1 {
		t.Errorf("found %v", found)
	}
}

func FuzzChat(f *testing.F) {
	f.Add(answer("1", 1, 2))
	f.Add(entry("1", "gemini", 1, `"toolCalls":[{"name":"run_shell_command","status":"error","resultDisplay":"x\nExit Code: 1"}]`))
	f.Fuzz(func(t *testing.T, lines string) {
		_, _ = readertest.Try(t, New(), agent.Extent{Path: readertest.File(t, "a.jsonl", opening, lines)})
		_, _ = readertest.Try(t, New(), agent.Extent{Path: readertest.File(t, "a.json", opening[:len(opening)-1]+`,"messages":[`, lines)})
	})
}
