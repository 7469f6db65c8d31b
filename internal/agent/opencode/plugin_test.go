package opencode

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"egg-checkpoint/internal/agent"
	"egg-checkpoint/internal/testkit"
)

// asVersion1 gives the plugin the events of a session with a subagent, and prints what the model would be told.
const asVersion1 = `
import exported from "./plugin.mjs"
const plugin = await exported.server({ directory: "." })
const send = (type, properties) => plugin.event({ event: { type, properties } })
await send("session.created", { info: { id: "helper", parentID: "main" } })
for (const sessionID of ["main", "helper", "main"]) await send("session.status", { sessionID, status: { type: "busy" } })
const system = []
for (const sessionID of ["main", "main", "helper"]) await plugin["experimental.chat.system.transform"]({ sessionID }, { system })
const result = { output: "no", metadata: { exit: 1 } }
await plugin["tool.execute.after"]({ tool: "bash", sessionID: "helper", args: { command: "make" } }, result)
for (const sessionID of ["helper", "main"]) await send("session.idle", { sessionID })
console.log(JSON.stringify([system, result.output]))
`

// asVersion2 does the same, and has the end of a session in another folder.
const asVersion2 = `
import exported from "./plugin.mjs"
const hooks = {}
const hook = async (name, run) => (hooks[name] = run)
const turn = {}
turn.promise = new Promise((resolve) => (turn.resolve = resolve))
async function* subscribe() {
  await turn.promise
  for (const sessionID of ["elsewhere", "helper", "main"]) yield { type: "session.execution.succeeded", data: { sessionID } }
}
const get = async ({ sessionID: id }) => ({ id, parentID: id === "helper" ? "main" : undefined })
await exported.setup({ location: { directory: "." }, session: { hook, get }, tool: { hook }, event: { subscribe } })
const system = []
for (const sessionID of ["main", "main", "helper"]) await hooks.context({ sessionID, system })
const result = { content: [{ text: "no" }], metadata: { exit: 1 } }
const call = { tool: "shell", sessionID: "helper", input: { command: "make" }, result }
await hooks["execute.after"](call)
turn.resolve()
console.log(JSON.stringify([system.map((part) => part.text), call.result.content.map((part) => part.text).join("\n\n")]))
`

func TestOpenCodesPluginPassesEventsOn(t *testing.T) {
	node, err := exec.LookPath("node")
	if err != nil {
		t.Skip("it needs Node.js")
	}
	const (
		keep     = "cat >> seen; echo >> seen"
		wantSeen = `start
{"session_id":"main","agent_id":"","cwd":".","hook_event_name":"SessionStart"}
{"session_id":"main","agent_id":"helper","cwd":".","tool_input":{"command":"make"},"hook_event_name":"PostToolUseFailure","error":"no"}
{"session_id":"main","agent_id":"","cwd":"."}
`
	)
	for reply, want := range map[string]string{
		`echo '{"hookSpecificOutput":{"additionalContext":"told"}}'`: `[["told","told"],"no\n\ntold"]`,
		"echo broken; exit 1": `[[],"no"]`,
	} {
		for _, asOpenCode := range []string{asVersion1, asVersion2} {
			dir := t.TempDir()
			commands := agent.Commands{Start: "echo start >> seen", End: keep, Recall: keep + "; " + reply}
			testkit.WriteFile(t, filepath.Join(dir, "plugin.mjs"), string(testkit.Must(commands.In(plugin))))
			run := exec.Command(node, "--input-type=module", "--eval", asOpenCode)
			run.Dir = dir
			printed, err := run.Output()
			seen := string(testkit.Must(os.ReadFile(filepath.Join(dir, "seen"))))
			if err != nil || strings.TrimSpace(string(printed)) != want || seen != wantSeen {
				t.Errorf("the model is told %s (%v), and the hooks are given:\n%s", printed, err, seen)
			}
		}
	}
}

// asVersion2Idles lets a subagent, a session of another folder and the folder's own session finish.
const asVersion2Idles = `
import exported from "./plugin.mjs"
const hooks = {}
const hook = async (name, run) => (hooks[name] = run)
const get = async ({ sessionID: id }) => ({ id, parentID: id === "helper" ? "main" : undefined })
const synthetic = async (message) => console.log(JSON.stringify(message))
await exported.setup({ location: { directory: "." }, session: { hook, get, synthetic }, event: { subscribe: () => [] } })
for (const sessionID of ["main", "helper"]) await hooks.context({ sessionID, system: [] })
for (const sessionID of ["helper", "elsewhere", "main"]) await hooks["experimental.idle"]({ sessionID, background: [{ kind: "shell" }] })
`

func TestOpenCodesPluginSendsTheAgentBack(t *testing.T) {
	node, err := exec.LookPath("node")
	if err != nil {
		t.Skip("it needs Node.js")
	}
	for reply, want := range map[string]string{
		`grep -q '"type":"shell"' && echo '{"decision":"block","reason":"test"}'`: `{"sessionID":"main","text":"test"}`,
		"true": "",
	} {
		dir := t.TempDir()
		commands := agent.Commands{Start: "true", End: "true", Verify: reply}
		testkit.WriteFile(t, filepath.Join(dir, "plugin.mjs"), string(testkit.Must(commands.In(plugin))))
		run := exec.Command(node, "--input-type=module", "--eval", asVersion2Idles)
		run.Dir = dir
		if printed, err := run.Output(); err != nil || strings.TrimSpace(string(printed)) != want {
			t.Errorf("OpenCode is given %s (%v)", printed, err)
		}
	}
}
