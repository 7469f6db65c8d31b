package codex

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/agent"
	"egg-checkpoint/internal/testkit"
	"egg-checkpoint/internal/testkit/readertest"
)

const (
	parentID = "01990000-0000-7000-8000-000000000001"
	ownID    = "01990000-0005-7000-8000-000000000002"
	ownFile  = "rollout-2026-03-02T09-00-00-" + ownID + ".jsonl"
)

func at(second int, kind, payload string) string {
	return fmt.Sprintf(`{"timestamp":"2026-03-02T09:00:%02dZ","type":%q,"payload":%s}`, second, kind, payload)
}

func opens(id, more string) string {
	return at(0, "session_meta", fmt.Sprintf(`{"id":%q,"cwd":"/gone/shop"%s}`, id, more))
}

func says(second int, role, text string) string {
	return at(second, "response_item", fmt.Sprintf(`{"type":"message","role":%q,"content":[{"text":%q}]}`, role, text))
}

func counts(second, total, last int) string {
	const count = `{"type":"token_count","rate_limits":{"primary":{}},` +
		`"info":{"total_token_usage":{"output_tokens":%d},"last_token_usage":{"output_tokens":%d}}}`
	return at(second, "event_msg", fmt.Sprintf(count, total, last))
}

func turn(second int, id string) string {
	return at(second, "event_msg", fmt.Sprintf(`{"type":"task_started","turn_id":%q}`, id))
}

func uses(id, tool, arguments, output string) string {
	return at(1, "response_item", fmt.Sprintf(`{"type":"function_call","call_id":%q,"name":%q,"arguments":%q}`, id, tool, arguments)) + "\n" +
		at(1, "response_item", fmt.Sprintf(`{"type":"function_call_output","call_id":%q,"output":%q}`, id, output))
}

func read(t *testing.T, lines ...string) readertest.Captured {
	t.Helper()
	return readertest.Read(t, New(), readertest.File(t, ownFile, lines...))
}

func TestRunningTotalsCountOnceThoughTheyRepeatOrStartAgain(t *testing.T) {
	got := read(t, opens(ownID, ""), at(0, "turn_context", `{"model":"gpt-5","service_tier":"flex"}`),
		says(1, "assistant", "one"), counts(1, 10, 10), counts(2, 10, 10), says(3, "assistant", "two"), counts(3, 15, 5),
		says(4, "assistant", "resumed"), counts(4, 7, 7))
	want := checkpoint.Billing{Mode: "flex", Subscription: true}
	if got.Usage.Output != 22 || got.Session.Model != "gpt-5" || got.Responses()[0].Billing != want {
		t.Errorf("got %+v", got.Usage)
	}
}

func TestAForkLeavesWhatItInheritsToItsParent(t *testing.T) {
	copied := []string{opens(parentID, ""), says(0, "user", "theirs"), says(0, "assistant", "paid"), counts(0, 100, 100)}
	own := func(second int) []string {
		return []string{says(second, "user", "mine"), counts(second, 100, 100), says(9, "assistant", "new"), counts(9, 103, 3)}
	}
	for name, parts := range map[string][][]string{
		"a copy that a pause ends": {{opens(ownID, "")}, copied, own(5)},
		"a slow copy that a turn ends": {
			{opens(ownID, `,"forked_from_id":"p"`), turn(0, parentID)}, copied, {says(3, "user", "theirs too")},
			{turn(3, "01990000-0006-7000-8000-000000000003")}, own(3),
		},
		"a pointer": {{opens(ownID, `,"forked_from_id":"p","history_base":{}`)}, own(0)},
	} {
		var lines []string
		for _, part := range parts {
			lines = append(lines, part...)
		}
		if got := read(t, lines...); got.Usage.Output != 3 || got.Title != "mine" || got.SessionID != ownID {
			t.Errorf("%s gives %q with %+v", name, got.Title, got.Usage.Tokens)
		}
	}
}

func TestEachFormOfACommandHasItsOutcome(t *testing.T) {
	script := `{"type":"custom_tool_call","call_id":"8","name":"exec","input":"text(await tools.exec_command({cmd: \"make lint\"}))"}`
	scriptOutput := `{"type":"custom_tool_call_output","call_id":"8","output":["Script completed","{\"exit_code\":2,\"output\":\"no\"}"]}`
	got := read(t, opens(ownID, ""),
		uses("1", "shell", `{"command":["bash","-lc","make a"]}`, `{"output":"boom","metadata":{"exit_code":2}}`),
		uses("2", "shell_command", `{"command":"make b"}`, "Exit code: 0\nWall time: 1 seconds\nOutput:\nExit code: 1"),
		uses("3", "exec_command", `{"cmd":"make slow"}`, "Chunk ID: a\nProcess running with session ID 7\nOutput:\nstart\n"),
		uses("4", "write_stdin", `{"session_id":7}`, "Chunk ID: b\nProcess exited with code 1\nOutput:\nend\n"),
		uses("5", "exec_command", `{"cmd":"make serve"}`, "Chunk ID: c\nProcess running with session ID 8\nOutput:\n"),
		uses("6", "shell", `{"command":["rm","a b"]}`, "exec command rejected by user"),
		uses("7", "shell", `{"command":["grep","x","y"]}`, `{"output":"","metadata":{"exit_code":1}}`),
		at(1, "response_item", script), at(1, "response_item", scriptOutput))
	readertest.Want(t, got.Calls(), "make a: failed", "make b: passed", "make slow: failed", "make serve: unclear",
		"rm 'a b': declined", "grep x y: unclear", "make lint: failed")
	readertest.Want(t, []string{string(got.ToolCalls[2].Result)}, "Exit code 1\nstart\nend\n")
}

func TestAPatchIsAnEditHoweverItIsGiven(t *testing.T) {
	patch := func(name string) string { return `*** Begin Patch\n*** Add File: ` + name + `\n+x\n*** End Patch` }
	got := read(t, opens(ownID, ""),
		uses("1", "shell", `{"command":["apply_patch","`+patch("a")+`"],"workdir":"/gone/shop/sub"}`, "Success."),
		uses("2", "shell_command", `{"command":"cd web && apply_patch <<'EOF'\n`+patch("b")+`\nEOF"}`, "Success."),
		uses("3", "apply_patch", `{"input":"`+patch("c")+`"}`, "apply_patch verification failed: no such line"),
		at(2, "turn_context", `{"cwd":"/gone/shop/api"}`), uses("4", "apply_patch", `{"input":"`+patch("d")+`"}`, "Success."))
	readertest.Want(t, got.Changes(), "write /gone/shop/sub/a", "write web/b", "write /gone/shop/api/d")
}

func TestTheFirstLayoutIsReadAndSaysThatItHasNoTokens(t *testing.T) {
	got := read(t, `{"id":"`+ownID+`","timestamp":"2025-08-01T09:00:00Z","git":{"branch":"old"}}`, `{"record_type":"state"}`,
		`{"type":"message","role":"user","content":[{"text":"<environment_context>\n<cwd>/gone</cwd></environment_context>"}]}`,
		`{"type":"message","role":"user","content":[{"text":"# AGENTS.md instructions for /gone"},{"text":"Fix the cart total"}]}`,
		`{"type":"message","role":"assistant","content":[{"text":"Hi"}]}`)
	if got.Title != "Fix the cart total" || got.Branch != "old" || got.BadLines != 0 || len(got.Usage.Unrecorded) != 1 {
		t.Errorf("got %+v with %d bad lines and %+v", got.Header, got.BadLines, got.Usage)
	}
}

func TestATurnThatBreaksFailsTheSessionUntilItGoesOn(t *testing.T) {
	broken := []string{opens(ownID, ""), says(1, "user", "go"), at(2, "event_msg", `{"type":"task_complete","error":{"message":"quota"}}`)}
	statuses := []string{string(read(t, broken...).Status), string(read(t, append(broken, says(3, "assistant", "on"))...).Status)}
	readertest.Want(t, statuses, checkpoint.StatusFailed, checkpoint.StatusCompleted)
}

func TestASessionIsAllItsFilesWhereverCodexMovedThem(t *testing.T) {
	home := t.TempDir()
	t.Setenv("CODEX_HOME", home)
	rollout := func(opening string, second, output int) string {
		return strings.Join([]string{opening, says(second, "assistant", "hi"), counts(second, output, output)}, "\n")
	}
	under := func(parent string) string {
		return `,"source":{"subagent":{"thread_spawn":{"parent_thread_id":"` + parent + `"}}}`
	}
	packed := testkit.Must(zstd.NewWriter(nil)).EncodeAll([]byte(rollout(opens(ownID, ""), 1, 1)), nil)
	for name, content := range map[string]string{
		"archived_sessions/" + ownFile + ".zst":               string(packed),
		"sessions/2026/03/03/rollout-3-" + ownID + "_2.jsonl": rollout(opens(ownID, `,"source":"cli"`), 2, 10),
		"sessions/2026/03/03/rollout-4-child.jsonl":           rollout(opens("child", under(ownID)), 3, 100),
		"sessions/2026/03/04/rollout-5-grandchild.jsonl":      rollout(opens("grandchild", under("child")), 4, 1000),
		"sessions/2026/03/04/rollout-6-orphan.jsonl":          rollout(opens("orphan", under("deleted")), 5, 10000),
		"session_index.jsonl":                                 `{"id":"` + ownID + `","thread_name":"Named"}`,
	} {
		testkit.WriteFile(t, filepath.Join(home, name), content)
	}
	found, _ := New().OfCheckout("/gone/shop", time.Time{})
	if len(found) != 1 {
		t.Fatalf("found %v", found)
	}
	if got := readertest.Read(t, New(), found[0].Path); got.Usage.Output != 1111 || got.Title != "Named" {
		t.Errorf("got %q with %+v", got.Title, got.Usage.Tokens)
	}
}

func FuzzRollout(f *testing.F) {
	f.Add(says(1, "assistant", "hi") + "\n" + counts(1, 2, 2) + "\n" + uses("1", "shell", `{"command":["ls"]}`, "Exit code: 1\nOutput:\n"))
	f.Add(at(1, "event_msg", `{"type":"item_completed","item":{"type":"FileChange","changes":{"a":{"type":"update","unified_diff":"+x"}}}}`))
	f.Fuzz(func(t *testing.T, lines string) {
		_, _ = readertest.Try(t, New(), agent.Extent{Path: readertest.File(t, ownFile, opens(ownID, ""), lines)})
	})
}
