const FAILED = /\n?Command exited with code (\d+)$/;

export default function (pi) {
  let waiting = ""; // What a session's start said, until there is a message to carry it.

  function on(name, handler) {
    const handle = (event, context) => {
      const session = {
        session_id: context.sessionManager.getSessionId(),
        transcript_path: context.sessionManager.getSessionFile(),
        cwd: context.cwd,
      };
      return handler(event, (hookName, fields) => hook(hookName, { ...session, ...fields }));
    };
    pi.on(name, harmless(handle));
  }

  function withWaiting(context) {
    const text = joined(waiting, context);
    waiting = "";
    return text;
  }

  function callOf(event) {
    return { tool_name: event.toolName, tool_input: event.input, tool_use_id: event.toolCallId };
  }

  on("session_start", async ({ reason }, ask) => {
    const source = { new: "startup", reload: "resume" }[reason] ?? reason;
    waiting = (await ask("SessionStart", { source })).context;
  });
  on("before_agent_start", async ({ prompt }, ask) => {
    const content = withWaiting((await ask("UserPromptSubmit", { prompt })).context);
    if (content) return { message: { customType: "jouet", content, display: false } };
  });
  on("tool_call", async (event, ask) => {
    const { denial } = await ask("PreToolUse", callOf(event));
    if (denial) return { block: true, reason: denial };
  });
  on("tool_result", async (event, ask) => {
    const printed = textOf(event.content);
    const code = event.isError ? Number(FAILED.exec(printed)?.[1]) : 0;
    const result = { tool_response: printed, exit_code: code };
    const text = withWaiting((await ask("PostToolUse", { ...callOf(event), ...result })).context);
    if (text) return { content: [...event.content, { type: "text", text }] };
  });
  on("session_before_compact", async (_, ask) => void (await ask("PreCompact")));
  on("session_compact", async (_, ask) => {
    waiting = (await ask("SessionStart", { source: "compact" })).context;
  });
  on("agent_end", async (_, ask) => void (await ask("Stop")));
  on("session_shutdown", async (_, ask) => void (await ask("SessionEnd")));
}
