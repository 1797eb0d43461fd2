// Cline gives a hook three seconds, and takes a late one for a fault.
const PATIENCE_MS = 2700;
const LISTS = { run_commands: "commands", read_files: "files" };
const TYPED = /<user_input[^>]*>([\s\S]*)<\/user_input>/;

const denied = new Set();
let session = { cwd: process.cwd() };
let waiting = ""; // Text for the model, until there is a hook in time to carry it.

function inTime(work) {
  let timer;
  const late = new Promise((resolve) => (timer = setTimeout(resolve, PATIENCE_MS)));
  return Promise.race([work, late]).finally(() => clearTimeout(timer));
}

function ask(event, snapshot, fields) {
  const subagent = snapshot?.parentAgentId ? snapshot.agentId : undefined;
  return hook(event, { ...session, agent_id: subagent, ...fields });
}

async function contextFrom(answers) {
  const keep = ({ context }) => (waiting = joined(waiting, context));
  await inTime(Promise.all(answers.map((answer) => answer.then(keep))));
  const appendContext = waiting;
  waiting = "";
  return appendContext ? { appendContext } : undefined;
}

// One call can hold several commands or files. jouet is told of each as a call of its own.
function callsOf({ toolName, toolCallId }, input) {
  const list = LISTS[toolName];
  const items = list ? [input[list] ?? input].flat() : [input];
  return items.map((item, index) => ({
    tool_name: toolName,
    tool_use_id: index ? `${toolCallId}:${index}` : toolCallId,
    tool_input: list === "commands" ? { command: lineOf(item) } : list ? fileOf(item) : item,
  }));
}

function lineOf(item) {
  if (typeof item === "string") return item;
  const quoted = (item.args ?? []).map((word) => `'${word.replaceAll("'", "'\\''")}'`);
  return [item.command ?? item.cmd, ...quoted].join(" ");
}

function fileOf(item) {
  return typeof item === "string" ? { path: item } : item;
}

function endingOf(result) {
  const code = result?.success ? 0 : Number(/exited with code (\d+)/.exec(result?.error)?.[1]);
  return { tool_response: result?.result, exit_code: code };
}

export default {
  name: "jouet",
  manifest: { capabilities: ["hooks", "rules"] },
  setup: harmless((api, context) => {
    const cwd = context.cwd ?? context.workspaceInfo?.rootPath ?? process.cwd();
    session = { session_id: context.session?.sessionId, cwd };
    let opening;
    const start = () => (opening ??= ask("SessionStart", null, { source: "startup" }));
    api.registerRule({ id: "jouet", content: async () => (await start()).context ?? "" });
  }),
  hooks: {
    beforeRun: harmless(({ snapshot }) => {
      // A subagent's prompt was written by the model, so it must not count as the user's words.
      if (snapshot.parentAgentId) return undefined;
      const said = textOf(snapshot.messages.findLast(({ role }) => role === "user").content);
      const prompt = TYPED.exec(said)?.[1] ?? said;
      return contextFrom([ask("UserPromptSubmit", snapshot, { prompt })]);
    }),
    beforeTool: harmless(async ({ snapshot, toolCall, input }) => {
      let reason = "";
      const judged = callsOf(toolCall, input).map(async (call) => {
        const { denial } = await ask("PreToolUse", snapshot, call);
        reason = joined(reason, denial);
      });
      await inTime(Promise.all(judged));
      if (!reason) return undefined;
      denied.add(toolCall.toolCallId);
      return { skip: true, reason };
    }),
    afterTool: harmless(({ snapshot, toolCall, input, result }) => {
      if (denied.delete(toolCall.toolCallId)) return undefined; // It never ran.
      const tell = (call, index) =>
        ask("PostToolUse", snapshot, { ...call, ...endingOf([result.output].flat()[index]) });
      return contextFrom(callsOf(toolCall, input).map(tell));
    }),
    afterRun: harmless(async ({ snapshot }) => {
      if (!snapshot.parentAgentId) await inTime(ask("Stop", snapshot));
    }),
  },
};
