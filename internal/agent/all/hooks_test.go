package all_test

import (
	"encoding/json"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"egg-checkpoint/internal/agent"
	"egg-checkpoint/internal/agent/all"
	"egg-checkpoint/internal/testkit"
)

const (
	ranMake       = `"session_id":"s","tool_input":{"command":"make"},`
	copilotFailed = `"sessionId":"s","timestamp":1,"toolResult":{"textResultForLlm":"no\n<shellId: 0 completed with exit code 2>"}`
)

var (
	start  = agent.Event{Session: "s", Starts: true}
	failed = agent.Event{Session: "s", Command: "make", Output: "Exit code 2\nno", Failed: true}
	events = []struct {
		program, fields string
		want            agent.Event
	}{
		{"claude-code", ranMake + `"hook_event_name":"PostToolUseFailure","error":"Exit code 2\nno"`, failed},
		{"codex", `"session_id":"s","hook_event_name":"SessionStart","source":"startup"`, start},
		{"codex", ranMake + `"hook_event_name":"PostToolUse","tool_response":"no"`, agent.Event{Session: "s", Command: "make", Output: "no"}},
		{"gemini-cli", `"session_id":"s","hook_event_name":"SessionStart","timestamp":"2026-01-01T00:00:00Z"`, start},
		{"gemini-cli", ranMake + `"hook_event_name":"AfterTool","tool_response":{"llmContent":"Output: no\nExit Code: 2"}`, failed},
		{"gemini-cli", ranMake + `"hook_event_name":"AfterTool","tool_response":{"llmContent":"Command was cancelled by user"}`, agent.Event{Session: "s"}},
		{"copilot-cli", `"sessionId":"s","source":"new"`, start},
		{"copilot-cli", copilotFailed + `,"toolArgs":{"command":"make"}`, failed},
		{"copilot-cli", copilotFailed + `,"toolArgs":"{\"command\":\"make\"}"`, failed},
	}
)

func read(program, fields string) agent.HookInput {
	return testkit.Must(testkit.Must(all.Agents().Named(program)).Hooks().ReadInput(strings.NewReader("{" + fields + "}")))
}

func TestEachProgramsEventsMeanTheSame(t *testing.T) {
	for _, c := range events {
		if got := read(c.program, c.fields).Event(); got != c.want {
			t.Errorf("%s %s: got %+v", c.program, c.fields, got)
		}
	}
}

func TestCodexsExitCodeComesFromItsRollout(t *testing.T) {
	rollout := filepath.Join(t.TempDir(), "rollout.jsonl")
	testkit.WriteFile(t, rollout, `{"payload":{"item":{"id":"a","exit_code":0,"aggregated_output":"b"}}}
{"payload":{"item":{"id":"b","exit_code":1}}}`)
	for call, want := range map[string]bool{"a": false, "b": true, "c": false} {
		message := read("codex", ranMake+`"hook_event_name":"PostToolUse","tool_use_id":"`+call+`","transcript_path":`+strconv.Quote(rollout))
		if message.Event().Failed != want {
			t.Errorf("%s has failed: want %v", call, want)
		}
	}
}

func TestAReplyHasOnlyTheKeysThatTheProgramKnows(t *testing.T) {
	for program, want := range map[string]string{
		"codex":       `{"hookSpecificOutput":{"hookEventName":"SessionStart","additionalContext":"hello"}}`,
		"copilot-cli": `{"additionalContext":"hello"}`,
	} {
		got := testkit.Must(read(program, `"hook_event_name":"SessionStart"`).Reply("hello"))
		if strings.TrimSpace(string(got)) != want {
			t.Errorf("%s gets %s", program, got)
		}
	}
}

func TestClaudeCodesHookKnowsWhenAnotherProgramRunsIt(t *testing.T) {
	const ofCopilot = `"hook_event_name":"SessionStart","session_id":"s","timestamp":"2026-01-01T00:00:00Z"`
	if !read("claude-code", ofCopilot).IsForeign() || read("claude-code", ofCopilot+`,"transcript_path":"t"`).IsForeign() {
		t.Error("the two are not told apart")
	}
	if !read("claude-code", `"transcript_path":"t","cursor_version":"3.1.0"`).IsForeign() {
		t.Error("Cursor passes for Claude Code")
	}
}

func TestASessionsIDLeadsToCopilotsTranscript(t *testing.T) {
	want := filepath.Join(testkit.Isolate(t), ".copilot", "session-state", "s", "events.jsonl")
	got, err := read("copilot-cli", `"sessionId":"../s"`).Transcript()
	if got != want || err != nil {
		t.Errorf("got %s, %v", got, err)
	}
	_, err = read("copilot-cli", "").Transcript()
	if err == nil {
		t.Error("no session is no error")
	}
}

func FuzzMessage(f *testing.F) {
	for _, c := range events {
		f.Add(c.program, "{"+c.fields+"}")
	}
	f.Fuzz(func(t *testing.T, program, input string) {
		named, err := all.Agents().Named(program)
		if err != nil {
			return
		}
		message, err := named.Hooks().ReadInput(strings.NewReader(input))
		if err != nil {
			return
		}
		reply, err := message.Reply(message.Event().Output)
		if err != nil || !json.Valid(reply) {
			t.Fatalf("the reply is %s, %v", reply, err)
		}
	})
}
