package pi

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"egg-checkpoint/internal/testkit"
	"egg-checkpoint/internal/testkit/readertest"
)

const asked = `"type":"message","message":{"role":"user","content":"Fix the tax"}`

// read gives each entry an id and a time.
func read(t *testing.T, entries ...string) readertest.Captured {
	lines := []string{`{"type":"session","id":"made-up","timestamp":"2026-03-02T09:00:00Z","cwd":"/srv/shop"}`}
	for i, fields := range entries {
		lines = append(lines, fmt.Sprintf(`{"id":"%d","timestamp":"2026-03-02T09:01:%02dZ",%s}`, i, i, fields))
	}
	return readertest.Read(t, New(), readertest.File(t, "session.jsonl", lines...))
}

func called(name, arguments string) string {
	return `"type":"message","message":{"role":"assistant","model":"m","provider":"openai-codex","usage":{"output":1},` +
		`"content":[{"type":"toolCall","id":"c","name":"` + name + `","arguments":` + arguments + `}]}`
}

func answered(fields string) string {
	return `"type":"message","message":{"role":"toolResult","toolCallId":"c",` + fields + `}`
}

func TestCallsBesideTheConversationAreCountedOrNamed(t *testing.T) {
	got := read(t, asked, called("helper", "{}"), answered(`"usage":{"output":10}`),
		`"type":"usage","model":"m","usage":{"output":100}`, `"type":"compaction","usage":{"output":1000}`, `"type":"compaction"`)
	if got.Usage.Output != 1111 || len(got.Usage.Unrecorded) != 1 || !got.Responses()[0].Subscription {
		t.Errorf("got %+v", got.Usage)
	}
}

func TestACommandThatWasStoppedOrIsRunningIsNoFailure(t *testing.T) {
	command := called("bash", `{"command":"make"}`)
	readertest.Want(t, read(t, asked, command, answered(`"isError":true,"content":"Command aborted"`)).Calls(), "make: interrupted")
	readertest.Want(t, read(t, asked, command).Calls(), "make:")
}

func TestAScriptShowsWhatItDidAndKeepsNoValueOfAnEnvFile(t *testing.T) {
	got := read(t, asked, called("codemode", `{"code":"run()"}`), answered(`"content":"GREETING=purple otter","nestedCalls":{"calls":[`+
		`{"id":"c/1","name":"bash","arguments":{"command":"cat .env"},"status":"ok"},`+
		`{"id":"c/2","name":"bash","arguments":{"command":"make"},"status":"error","error":"no\n\nCommand exited with code 2"},`+
		`{"id":"c/3","name":"edit","arguments":{"path":"tax.go","oldText":"a","newText":"b"},"status":"ok"}]}`))
	readertest.Want(t, got.Calls()[:2], "cat .env: passed", "make: failed")
	readertest.Want(t, got.Changes(), "edit tax.go")
	if stored := string(testkit.Must(json.Marshal(got.Checkpoint))); strings.Contains(stored, "otter") {
		t.Errorf("it leaves %s", stored)
	}
}

func TestOnlyWhatThePersonTypedIsTheirs(t *testing.T) {
	got := read(t,
		`"type":"message","message":{"role":"user","content":"<skill name=\"ship\" location=\"/s\">\notter\n</skill>\n\nthe tax"}`,
		`"type":"message","message":{"role":"user","content":"<file name=\"/pay.csv\">\notter\n</file>\nSum it"}`,
		`"type":"message","message":{"role":"bashExecution","command":"cat .env","output":"GREETING=purple otter"}`,
		`"type":"message","message":{"role":"bashExecution","command":"echo otter","excludeFromContext":true}`)
	readertest.Want(t, got.Said("user")[:2], "/skill:ship the tax", "@/pay.csv Sum it")
	if stored := string(testkit.Must(json.Marshal(got.Checkpoint))); strings.Contains(stored, "otter") {
		t.Errorf("it leaves %s", stored)
	}
}
