package pi

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"egg-checkpoint/internal/agent"
	"egg-checkpoint/internal/testkit"
)

// asPi gives the extension the events of a session, and prints what the model would be told.
const asPi = `
import extend from "./extension.mjs"
const handlers = {}
extend({ on: (name, handler) => (handlers[name] = handler) })
const context = { cwd: ".", sessionManager: { getSessionId: () => "s", getSessionFile: () => "s.jsonl" } }
await handlers.session_start({}, context)
const start = handlers.before_agent_start({ systemPrompt: "own" })
const result = await handlers.tool_result({ toolName: "bash", input: {}, content: [{ text: "no" }], isError: true }, context)
await handlers.session_shutdown({}, context)
console.log(JSON.stringify([start?.systemPrompt, result?.content.map((part) => part.text)]))
`

func TestTheExtensionPassesEventsOn(t *testing.T) {
	node, err := exec.LookPath("node")
	if err != nil {
		t.Skip("it needs Node.js")
	}
	for reply, want := range map[string]string{
		`echo '{"hookSpecificOutput":{"additionalContext":"told"}}'`: `["own\n\ntold",["no","told"]]`,
		"echo broken; exit 1": `[null,null]`,
	} {
		dir := t.TempDir()
		commands := agent.Commands{End: "cat > ended", Recall: reply}
		testkit.WriteFile(t, filepath.Join(dir, "extension.mjs"), string(testkit.Must(commands.In(extension))))
		run := exec.Command(node, "--input-type=module", "--eval", asPi)
		run.Dir = dir
		printed, err := run.Output()
		ended, _ := os.ReadFile(filepath.Join(dir, "ended"))
		if err != nil || strings.TrimSpace(string(printed)) != want || string(ended) != `{"session_id":"s","transcript_path":"s.jsonl","cwd":"."}` {
			t.Errorf("the model is told %s (%v), and the last hook is given %s", printed, err, ended)
		}
	}
}

// asPiSettles ends a run that was completed, and one that broke.
const asPiSettles = `
import extend from "./extension.mjs"
const handlers = {}
extend({ on: (name, handler) => (handlers[name] = handler) })
const context = { cwd: ".", sessionManager: { getSessionId: () => "s", getSessionFile: () => "s.jsonl" } }
for (const outcome of ["completed", "error"]) {
  const result = await handlers.agent_before_settle({ outcome, entries: [{ content: "theirs" }] }, context)
  console.log(JSON.stringify([result?.continue, result?.entries.map((entry) => entry.content)]))
}
`

func TestTheExtensionSendsTheAgentBack(t *testing.T) {
	node, err := exec.LookPath("node")
	if err != nil {
		t.Skip("it needs Node.js")
	}
	for reply, want := range map[string]string{
		`echo '{"decision":"block","reason":"test"}'`: `[true,["theirs","test"]]`,
		"true": `[null,null]`,
	} {
		dir := t.TempDir()
		testkit.WriteFile(t, filepath.Join(dir, "extension.mjs"), string(testkit.Must(agent.Commands{Verify: reply}.In(extension))))
		run := exec.Command(node, "--input-type=module", "--eval", asPiSettles)
		run.Dir = dir
		if printed, err := run.Output(); err != nil || string(printed) != want+"\n[null,null]\n" {
			t.Errorf("Pi is given %s (%v)", printed, err)
		}
	}
}
