"""Gemini CLI's payloads and replies. Its calls have no id, and it reports no durations."""

from __future__ import annotations

from typing import Any

from jouet.agents import claude_style
from jouet.agents.events import Event, Kind, Outcome, Reply, Tool
from jouet.agents.gemini.exits import exit_code
from jouet.agents.payload import event_names, folder_of_call, kind_of, read_call, text

WARNS_BEFORE_A_CALL = False
TELLS_THE_USER = True
NOTICE_KINDS = claude_style.NOTICE_KINDS

EVENTS = event_names(__file__)
TOOLS: dict[str, Tool] = {
    "run_shell_command": "shell",
    "read_file": "read",
    "write_file": "edit",
    "replace": "edit",
}


def read(event: str, payload: dict[str, Any]) -> Event | None:
    kind = kind_of(event, EVENTS)
    # An "auto" PreCompress comes before every request to the model, compaction or not.
    if kind is None or (kind == "pre-compact" and text(payload, "trigger") == "auto"):
        return None
    found = claude_style.read_event(kind, payload)
    if found.prompt:
        return found._replace(prompt=_as_typed(found.prompt))
    if kind not in claude_style.TOOL_KINDS:
        return found
    call = read_call(payload, TOOLS, "mcp_")
    if call.tool != "shell":
        return found._replace(call=call)
    cwd = folder_of_call(found.cwd, text(payload.get("tool_input"), "dir_path"))
    if kind == "pre-tool":
        return found._replace(call=call, cwd=cwd)
    outcome = Outcome(call.id, exit_code(payload.get("tool_response")))
    return found._replace(call=call, cwd=cwd, outcomes=(outcome,))


def answer(kind: Kind, reply: Reply) -> dict[str, Any] | None:
    if kind == "pre-tool":
        return {"decision": "deny", "reason": reply.deny} if reply.deny else None
    return claude_style.answer(kind, reply, EVENTS)


def _as_typed(prompt: str) -> str:
    """Gemini puts what the session-start hooks said in front of the user's first prompt."""
    if prompt.startswith("<hook_context>") and "</hook_context>" in prompt:
        return prompt.partition("</hook_context>")[2].lstrip("\n")
    return prompt
