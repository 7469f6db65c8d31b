// Written by `egg-checkpoint capture install` for one repository. `egg-checkpoint capture uninstall` removes it.
// It passes OpenCode's events on in the form of Claude Code's hooks.
import { execFile, spawnSync } from "node:child_process"

const commands = COMMANDS
const timeout = 5000

export const EggCheckpoint = async ({ directory }) => {
  const parents = new Map()
  const busy = new Set()
  const briefs = new Map()
  const rootOf = (id) => (parents.has(id) ? rootOf(parents.get(id)) : id)
  const message = (id, fields) =>
    JSON.stringify({ session_id: rootOf(id), agent_id: parents.has(id) ? id : "", cwd: directory, ...fields })

  // Whatever goes wrong, the agent is told nothing and goes on.
  const recall = (id, fields) =>
    new Promise((resolve) => {
      const child = execFile("sh", ["-c", commands.recall], { cwd: directory, timeout }, (_, reply) => resolve(reply))
      child.stdin.on("error", () => {})
      child.stdin.end(message(id, fields))
    })
      .then((reply) => JSON.parse(reply).hookSpecificOutput.additionalContext)
      .catch(() => "")

  const recording = {
    event: async ({ event: { type, properties } }) => {
      if (type === "session.created" && properties.info.parentID) parents.set(properties.info.id, properties.info.parentID)
      const id = properties?.sessionID
      if (parents.has(id)) return
      // A turn that is noted as it starts is stored even if OpenCode is killed before its end.
      if (type === "session.status" && properties.status?.type === "busy" && !busy.has(id)) {
        busy.add(id)
        spawnSync("sh", ["-c", commands.start], { cwd: directory, timeout, input: message(id) })
      }
      if (type !== "session.idle") return
      busy.delete(id)
      // OpenCode may exit right after this event, and waits for no promise.
      spawnSync("sh", ["-c", commands.end], { cwd: directory, timeout, input: message(id) })
    },
  }

  const recalling = {
    // The system prompt is made anew for each request, so the brief is asked for once and added each time.
    "experimental.chat.system.transform": async ({ sessionID: id }, { system }) => {
      if (!id || parents.has(id)) return
      if (!briefs.has(id)) briefs.set(id, recall(id, { hook_event_name: "SessionStart" }))
      const brief = await briefs.get(id)
      if (brief) system.push(brief)
    },
    "tool.execute.after": async ({ tool, sessionID: id, args }, result) => {
      if (tool !== "bash" || !result) return
      const outcome = result.metadata?.exit
        ? { hook_event_name: "PostToolUseFailure", error: result.output }
        : { hook_event_name: "PostToolUse", tool_response: { stdout: result.output } }
      const hint = await recall(id, { tool_input: args, ...outcome })
      if (hint) result.output += "\n\n" + hint
    },
  }

  return commands.recall ? { ...recording, ...recalling } : recording
}
