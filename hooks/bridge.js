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
