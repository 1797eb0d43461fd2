// OpenCode and Kilo Code both load this.
export const Jouet = async ({ client, directory }) => {
  const sessions = new Map();
  const started = new Set();
  const waiting = new Map(); // What a compaction said, until there is a message to carry it.
  let stopping;

  // A subagent has a session of its own here. For jouet it is part of its parent's.
  async function identify(id) {
    const parent = (await client.session.get({ path: { id } })).data?.parentID;
    if (!parent) return { session_id: id };
    return { session_id: (await sessionOf(parent)).session_id, agent_id: id };
  }

  function sessionOf(id) {
    if (!sessions.has(id)) sessions.set(id, identify(id).catch(() => ({ session_id: id })));
    return sessions.get(id);
  }

  async function ask(event, id, fields) {
    return hook(event, { ...(await sessionOf(id)), cwd: directory, ...fields });
  }

  async function contextFrom(event, id, fields) {
    const earlier = waiting.get(id);
    waiting.delete(id);
    return joined(earlier, (await ask(event, id, fields)).context);
  }

  async function atMessage(id, parts) {
    // A subagent's prompt was written by the model, so it must not count as the user's words.
    if ((await sessionOf(id)).agent_id) return contextFrom("SubagentStart", id);
    const isNew = !started.has(id);
    started.add(id);
    const opening = isNew && (await contextFrom("SessionStart", id, { source: "startup" }));
    const prompt = textOf(parts.filter((part) => !part.synthetic));
    return joined(opening, await contextFrom("UserPromptSubmit", id, { prompt }));
  }

  const judge = harmless(({ tool, sessionID, callID }, { args }) =>
    ask("PreToolUse", sessionID, { tool_name: tool, tool_input: args, tool_use_id: callID }),
  );

  return {
    "chat.message": harmless(async ({ sessionID }, { message, parts }) => {
      const text = await atMessage(sessionID, parts);
      // Parts are ordered by id.
      const ids = { id: `${parts.at(-1).id}j`, sessionID, messageID: message.id };
      if (text) parts.push({ ...ids, type: "text", text, synthetic: true });
    }),
    "tool.execute.before": async (input, output) => {
      const denial = (await judge(input, output))?.denial;
      if (denial) throw new Error(denial);
    },
    "tool.execute.after": harmless(async ({ tool, sessionID, callID, args }, result) => {
      const call = { tool_name: tool, tool_input: args, tool_use_id: callID };
      const ending = { tool_response: result.output, exit_code: result.metadata?.exit };
      const text = await contextFrom("PostToolUse", sessionID, { ...call, ...ending });
      if (!text) return;
      // An MCP tool's result has `content` in place of `output`.
      if (Array.isArray(result.content)) result.content.push({ type: "text", text });
      else result.output = joined(result.output, text);
    }),
    // This tells a jouet command which session it runs in.
    "shell.env": harmless(async ({ sessionID }, { env }) => {
      if (sessionID) env.JOUET_SESSION_ID = (await sessionOf(sessionID)).session_id;
    }),
    "experimental.session.compacting": harmless(async ({ sessionID }) => {
      await ask("PreCompact", sessionID);
    }),
    event: harmless(async ({ event }) => {
      const id = event.properties?.sessionID;
      if (!started.has(id)) return;
      if (event.type === "session.idle") stopping = ask("Stop", id);
      if (event.type === "session.compacted") {
        waiting.set(id, (await ask("SessionStart", id, { source: "compact" })).context);
      }
    }),
    dispose: harmless(async () => {
      await stopping;
      await Promise.all([...started].map((id) => ask("SessionEnd", id)));
    }),
  };
};
