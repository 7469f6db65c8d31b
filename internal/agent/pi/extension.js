// Written by `egg-checkpoint capture install` for one repository. `egg-checkpoint capture uninstall` removes it.
// It passes Pi's events on in the form of Claude Code's hooks.
import { execFile } from "node:child_process"

const commands = COMMANDS
const timeout = 5000

// Whatever goes wrong, the agent is told nothing and goes on.
const run = (command, { cwd, sessionManager }, fields) =>
  new Promise((resolve) => {
    const session = { session_id: sessionManager.getSessionId(), transcript_path: sessionManager.getSessionFile(), cwd }
    const child = execFile("sh", ["-c", command], { cwd, timeout }, (_, reply) => resolve(reply))
    child.stdin.on("error", () => {})
    child.stdin.end(JSON.stringify({ ...session, ...fields }))
  })
    .then(JSON.parse)
    .then((reply) => reply.reason ?? reply.hookSpecificOutput.additionalContext)
    .catch(() => "")

export default function (pi) {
  let brief = ""
  pi.on("session_start", async (_, context) => {
    brief = await run(commands.recall || commands.start, context, { hook_event_name: "SessionStart" })
  })
  pi.on("session_shutdown", async (_, context) => {
    await run(commands.end, context)
  })
  if (commands.verify) {
    pi.on("agent_before_settle", async ({ outcome, entries }, context) => {
      const content = outcome === "completed" && (await run(commands.verify, context, { hook_event_name: "Stop" }))
      if (!content) return
      return { entries: [...entries, { type: "custom_message", customType: "egg-checkpoint", content, display: true }], continue: true }
    })
  }
  if (!commands.recall) return

  // The system prompt is made anew for each turn, so the brief is added each time.
  pi.on("before_agent_start", ({ systemPrompt }) => (brief ? { systemPrompt: systemPrompt + "\n\n" + brief } : undefined))
  pi.on("tool_result", async ({ toolName, input, content, isError, parentToolCallId }, context) => {
    // The result of a nested call goes to a script, and not to the model.
    if (!["bash", "powershell"].includes(toolName) || parentToolCallId) return
    const output = content.map((part) => part.text ?? "").join("\n")
    const outcome = isError
      ? { hook_event_name: "PostToolUseFailure", error: output, is_interrupt: output.endsWith("Command aborted") }
      : { hook_event_name: "PostToolUse", tool_response: { stdout: output } }
    const hint = await run(commands.recall, context, { tool_input: input, ...outcome })
    if (hint) return { content: [...content, { type: "text", text: hint }] }
  })
}
