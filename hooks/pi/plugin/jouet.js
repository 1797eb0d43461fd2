// jouet's hooks, for an agent that loads scripts. `jouet setup` replaces this file.
// The commands are in jouet.json, beside it. Whatever goes wrong here, the agent carries on.
import { spawn } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

function output({ command, timeout }, payload) {
  return new Promise((resolve) => {
    const cwd = existsSync(payload.cwd) ? payload.cwd : "/";
    const child = spawn("/bin/sh", ["-c", command], { cwd, stdio: ["pipe", "pipe", "ignore"] });
    const chunks = [];
    const timer = setTimeout(() => end(""), (timeout ?? 30) * 1000);
    function end(text) {
      clearTimeout(timer);
      child.kill();
      child.stdout?.destroy();
      resolve(text);
    }
    child.on("error", () => end(""));
    child.on("close", () => end(Buffer.concat(chunks).toString()));
    child.stdout.on("data", (chunk) => chunks.push(chunk));
    child.stdin.on("error", () => {}); // A missing jouet reads nothing.
    child.stdin.end(JSON.stringify(payload));
  });
}

// Gives `denial` if the call must not run, and `context` if there is text for the model.
async function hook(event, payload) {
  try {
    const file = join(dirname(fileURLToPath(import.meta.url)), "jouet.json");
    const [entry] = JSON.parse(readFileSync(file, "utf8")).hooks[event];
    const said = JSON.parse(await output(entry, payload)).hookSpecificOutput;
    const denial = said.permissionDecision === "deny" && said.permissionDecisionReason;
    return { denial, context: said.additionalContext };
  } catch {
    return {};
  }
}

// Some agents take an exception in a handler for a denial.
function harmless(handler) {
  return async (...args) => {
    try {
      return await handler(...args);
    } catch {
      return undefined;
    }
  };
}

function joined(...texts) {
  return texts.filter(Boolean).join("\n\n");
}

function textOf(parts) {
  return joined(...parts.filter((part) => part.type === "text").map((part) => part.text));
}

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
