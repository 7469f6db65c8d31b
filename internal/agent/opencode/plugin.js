// Written by `egg-checkpoint capture install` for one repository. `egg-checkpoint capture uninstall` removes it.
// It passes OpenCode's events on in the form of Claude Code's hooks. OpenCode 1 calls `server`, and OpenCode 2 calls `setup`.
import { execFile, spawnSync } from "node:child_process"
import { createHash } from "node:crypto"

const commands = COMMANDS
const timeout = 5000

// hooksIn returns what both versions need for the sessions of one folder.
const hooksIn = (directory) => {
  const parents = new Map()
  const busy = new Set()
  const briefs = new Map()
  const rootOf = (id) => (parents.has(id) ? rootOf(parents.get(id)) : id)
  const message = (id, fields) =>
    JSON.stringify({ session_id: rootOf(id), agent_id: parents.has(id) ? id : "", cwd: directory, ...fields })

  // OpenCode may exit right after a turn, and waits for no promise.
  const record = (command, id) => spawnSync("sh", ["-c", command], { cwd: directory, timeout, input: message(id) })

  // Whatever goes wrong, the agent is told nothing and goes on.
  const ask = (command, id, fields) =>
    new Promise((resolve) => {
      const child = execFile("sh", ["-c", command], { cwd: directory, timeout }, (_, reply) => resolve(reply))
      child.stdin.on("error", () => {})
      child.stdin.end(message(id, fields))
    })
      .then(JSON.parse)
      .then((reply) => reply.reason ?? reply.hookSpecificOutput.additionalContext)
      .catch(() => "")

  return {
    meet({ id, parentID }) {
      if (parentID) parents.set(id, parentID)
    },
    // A turn that is noted as it starts is stored even if OpenCode is killed before its end.
    start(id) {
      if (parents.has(id) || busy.has(id)) return
      busy.add(id)
      record(commands.start, id)
    },
    end(id) {
      if (parents.has(id)) return
      busy.delete(id)
      record(commands.end, id)
    },
    endAll() {
      for (const id of busy) this.end(id)
    },
    // The system prompt is made anew for each request, so the brief is asked for once and added each time.
    brief(id) {
      if (!id || parents.has(id)) return ""
      if (!briefs.has(id)) briefs.set(id, ask(commands.recall, id, { hook_event_name: "SessionStart" }))
      return briefs.get(id)
    },
    hint(id, input, output, exitCode) {
      const outcome = exitCode
        ? { hook_event_name: "PostToolUseFailure", error: output }
        : { hook_event_name: "PostToolUse", tool_response: { stdout: output } }
      return ask(commands.recall, id, { tool_input: input, ...outcome })
    },
    verify(id, background) {
      if (parents.has(id)) return ""
      return ask(commands.verify, id, { hook_event_name: "Stop", background_tasks: background.map(({ kind }) => ({ type: kind })) })
    },
  }
}

const server = async ({ directory }) => {
  const hooks = hooksIn(directory)
  const recording = {
    event: async ({ event: { type, properties } }) => {
      if (type === "session.created") hooks.meet(properties.info)
      if (type === "session.status" && properties.status?.type === "busy") hooks.start(properties.sessionID)
      if (type === "session.idle") hooks.end(properties.sessionID)
    },
  }
  const recalling = {
    "experimental.chat.system.transform": async ({ sessionID }, { system }) => {
      const brief = await hooks.brief(sessionID)
      if (brief) system.push(brief)
    },
    "tool.execute.after": async ({ tool, sessionID, args }, result) => {
      if (tool !== "bash" || !result) return
      const hint = await hooks.hint(sessionID, args, result.output, result.metadata?.exit)
      if (hint) result.output += "\n\n" + hint
    },
  }
  return commands.recall ? { ...recording, ...recalling } : recording
}

const setup = async ({ location, event, session, tool }) => {
  // Later releases of OpenCode 1 call this too, with none of these.
  if (!session?.hook || !event?.subscribe) return
  const hooks = hooksIn(location.directory)
  // One service runs the sessions of every folder, and the events of all come here. Only this folder's pass through its hooks.
  const own = new Set()
  await session.hook("context", async ({ sessionID, system }) => {
    if (!own.has(sessionID)) hooks.meet(await session.get({ sessionID }).catch(() => ({})))
    own.add(sessionID)
    hooks.start(sessionID)
    const text = commands.recall && (await hooks.brief(sessionID))
    if (text) system.push({ type: "text", text })
  })
  if (commands.recall) {
    await tool.hook("execute.after", async (call) => {
      if (call.tool !== "shell" || !Array.isArray(call.result?.content)) return
      const { content, metadata } = call.result
      const text = await hooks.hint(call.sessionID, call.input, content[0]?.text ?? "", metadata?.exit)
      if (text) call.result = { ...call.result, content: [...content, { type: "text", text }] }
    })
  }
  // OpenCode 1 has no such hook.
  if (commands.verify) {
    await session.hook("experimental.idle", async ({ sessionID, background = [] }) => {
      const text = own.has(sessionID) && (await hooks.verify(sessionID, background))
      if (text) await session.synthetic({ sessionID, text }).catch(() => {})
    })
  }
  const follow = async () => {
    for await (const { type, data } of event.subscribe()) {
      if (/^session\.execution\.(succeeded|failed|interrupted)$/.test(type) && own.has(data.sessionID)) hooks.end(data.sessionID)
    }
  }
  follow().catch(() => {})
  return () => hooks.endAll()
}

// OpenCode 2 loads one plugin for each id, and every repository has a file of its own.
const id = "egg-checkpoint-" + createHash("sha256").update(commands.end).digest("hex").slice(0, 12)

export default { id, server, setup }
