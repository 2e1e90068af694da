// Forwards OpenCode's events to `kmd hook`, and applies the answers. Without kmd it does nothing.
import { execFile } from "node:child_process"

// Shared, since the plugin may be installed both for the project and for the user.
const started = (globalThis.kmdStarted ??= new Set())

export const Kmd = async ({ client, directory }) => {
  const parents = new Map()
  const sentBack = new Set()

  // Never rejects, since an error before a call would deny it.
  const forward = (event, session, fields) =>
    new Promise((resolve) => {
      const parent = parents.get(session)
      const payload = { session_id: parent ?? session, agent_id: parent && session, cwd: directory, ...fields }
      const command = ["hook", event, "--harness", "opencode"]
      const child = execFile("kmd", command, { timeout: 60_000 }, (_, output) => resolve(output))
      child.stdin.on("error", () => {})
      child.stdin.end(JSON.stringify(payload))
    })
      .then(JSON.parse)
      .catch(() => ({}))

  return {
    async event({ event: { type, properties } }) {
      const session = properties?.sessionID
      if (type === "session.created") parents.set(session, properties.info.parentID)
      if (type === "session.compacted") await forward("session-start", session, { source: "compact" })
      if (type !== "session.idle") return
      const { back } = await forward("stop", session, { stop_hook_active: sentBack.delete(session) })
      if (!back) return
      sentBack.add(session)
      await client.session.promptAsync({ path: { id: session }, body: { parts: [{ type: "text", text: back }] } })
    },

    async "chat.message"({ sessionID }, { message, parts }) {
      // A resumed session has no event of its own.
      if (!started.has(sessionID)) await forward("session-start", sessionID, { source: "startup" })
      started.add(sessionID)
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic)
      const prompt = typed.map((part) => part.text).join("\n")
      const { context } = await forward("prompt", sessionID, { prompt, prompt_id: message.id })
      if (!context) return
      const id = `${parts.at(-1)?.id ?? "prt_"}z` // parts are sorted by id
      parts.push({ id, sessionID, messageID: message.id, type: "text", text: context, synthetic: true })
    },

    async "tool.execute.before"({ sessionID, tool, callID }, { args }) {
      const { deny } = await forward("pretool", sessionID, { tool_name: tool, tool_input: args, tool_use_id: callID })
      if (deny) throw new Error(deny)
    },

    async "tool.execute.after"({ sessionID, tool, callID, args }, result) {
      if (!result) return
      const call = { tool_name: tool, tool_input: args, tool_use_id: callID }
      const outcome = { tool_response: result.output, failed: Boolean(result.metadata?.exit) }
      const { context } = await forward("posttool", sessionID, { ...call, ...outcome })
      if (!context) return
      if (Array.isArray(result.content)) result.content.push({ type: "text", text: context })
      else result.output = `${result.output}\n\n${context}`
    },
  }
}
