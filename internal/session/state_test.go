package session

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"egg-checkpoint/checkpoint"
)

// talk builds a checkpoint in which each line comes a second after the last. A line is "user: …", "assistant: …",
// "edit: FILE", or a tool's name with its parameters, and perhaps " => " and its result.
func talk(lines ...string) *checkpoint.Checkpoint {
	c := &checkpoint.Checkpoint{Transcript: &checkpoint.Transcript{}}
	for i, line := range lines {
		at := checkpoint.Time(i+1) * 1e6
		switch who, what, _ := strings.Cut(line, ": "); who {
		case "user", "assistant":
			message := checkpoint.Message{Role: who, Content: checkpoint.Label(what), Timestamp: at, UUID: checkpoint.Label(fmt.Sprint(i))}
			c.Transcript.Messages = append(c.Transcript.Messages, message)
		case "edit":
			c.Files = append(c.Files, checkpoint.FileOperation{Path: "/shop/" + what, Relative: what, Operation: "edit", Timestamp: at})
		default:
			parameters, result, _ := strings.Cut(what, " => ")
			name, isSubagents := strings.CutPrefix(who, "subagent ")
			c.ToolCalls = append(c.ToolCalls, checkpoint.ToolCall{
				Name: name, Parameters: json.RawMessage(parameters), Result: checkpoint.Label(result), Timestamp: at,
				Success: new(result != "error"), Subagent: isSubagents,
			})
		}
	}
	return c
}

func stateOf(lines ...string) State {
	c := talk(lines...)
	return DigestOf(ConversationOf(c)).State
}

func TestEveryAgentsToDoListGivesTheStepsLeft(t *testing.T) {
	for name, calls := range map[string][]string{
		"Claude Code": {
			`TodoWrite: {"todos":[{"content":"Old","status":"pending"}]}`,
			`TodoWrite: {"todos":[{"content":"Store","status":"completed"},{"content":"Warn 'em","status":"in_progress"}]}`,
			`subagent TodoWrite: {"todos":[{"content":"Look","status":"pending"}]}`,
			`TodoWrite: {"todos":[]} => error`,
		},
		"Claude Code's tasks": {
			`TaskCreate: {"subject":"Store","description":"At length"} => Task #7 created`, `TaskCreate: {"subject":"Warn"} => Task #8 created`,
			`TaskCreate: {"subject":"Old"} => Task #9 created`, `TaskUpdate: {"taskId":"7","status":"completed"}`,
			`TaskUpdate: {"taskId":"8","subject":"Warn 'em"}`, `TaskUpdate: {"taskId":"9","status":"deleted"}`, `TaskUpdate: {"taskId":"1"}`,
		},
		"Codex":       {`update_plan: {"plan":[{"step":"Store","status":"completed"},{"step":"Warn 'em","status":"pending"}]}`},
		"Gemini CLI":  {`write_todos: {"todos":[{"description":"Store","status":"completed"},{"description":"Warn 'em","status":"blocked"}]}`},
		"OpenCode":    {`todowrite: {"todos":[{"id":"1","content":"Store","status":"completed"},{"content":"Warn 'em","status":"pending"}]}`},
		"Copilot CLI": {`update_todo: {"todos":"- [x] Store\n- [ ] Warn 'em"}`},
		"Copilot CLI's table": {
			`sql: {"query":"INSERT INTO todos (id, title, description) VALUES ('a', 'Store', 'x; (y, z'), ('b', 'Warn ''em', ''), ('c', 'Old', '')"}`,
			`sql: {"query":"UPDATE todos SET status = 'done' WHERE id IN ('a'); DELETE FROM todos WHERE id = 'c'; SELECT * FROM todos"}`,
		},
		"Pi": {`todo: {"action":"add","text":"Store"}`, `todo: {"action":"add","text":"Warn 'em"}`, `todo: {"action":"toggle","id":1}`},
	} {
		if got := stateOf(calls...).Steps; got.Done != 1 || !cmp.Equal(got.Left, []string{"Warn 'em"}) {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestOnlyAPlanThatWasAcceptedCounts(t *testing.T) {
	const proposal = "assistant: I propose:\n1. Store\n2. Warn\n3. Test"
	for _, c := range []struct {
		want  string
		lines []string
	}{
		{"Expiry:\nThey lapse.", []string{"user: Implement the following plan:\n\n# Plan: Expiry\n\n## Context\n\nThey lapse.\n```go\nx\n```"}},
		{"Lint **/*.md and **/*.mdx now.", []string{`ExitPlanMode: {"plan":"Lint **/*.md and **/*.mdx **now**."}`}},
		{"I propose:\n1. Store\n2. Warn\n3. Test", []string{proposal, "user: Implement the proposed plan.", "edit: a.go"}},
		{"Second", []string{`ExitPlanMode: {"plan":"First"}`, `ExitPlanMode: {"plan":"Second"}`, `ExitPlanMode: {"plan":"Third"} => error`}},
		{"Drafted", []string{`write_file: {"file_path":"/tmp/plans/a.md","content":"Drafted"}`, `exit_plan_mode: {"plan_path":"a.md"}`}},
		{"", []string{`exit_plan_mode: {"summary":"First"} => Plan rejected. Revise it.`}},
		{"I propose:\n1. Store\n2. Warn\n3. Test", []string{proposal, "user: OK, go ahead", "edit: a.go"}},
		{"", []string{"user: Store them", "edit: a.go", proposal, "user: go ahead", "edit: a.go"}},
		{"", []string{proposal, "user: No, leave it", "edit: a.go"}},
		{"", []string{proposal, "user: ok", "user: Round the tax", "edit: a.go"}},
		{"", []string{"assistant: Done:\n- Store\n- Warn\n- Test", "user: ok", "edit: a.go"}},
	} {
		if got := stateOf(c.lines...).Plan.Text; got != c.want {
			t.Errorf("%q gives the plan %q", c.lines, got)
		}
	}
}

func TestStateHasTheGoalAndWhatWasTurnedDown(t *testing.T) {
	got := stateOf("user: hello", "user: Let coupons expire.", "user: I don't know where they are stored.",
		"user: Fine, but never mock the database.", "assistant: Let me revert the debug logging.",
		"assistant: The cache went stale.\n\nLet me revert it.", "user: push")
	want := State{
		Goal: "Let coupons expire.", LastAsked: "push", LastSaid: "The cache went stale.\nLet me revert it.",
		Objections: []string{"Fine, but never mock the database."}, GivenUp: []string{"The cache went stale.\nLet me revert it."},
	}
	if difference := cmp.Diff(want, got); difference != "" {
		t.Error(difference)
	}
}
