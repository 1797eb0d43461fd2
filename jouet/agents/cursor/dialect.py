"""Cursor's payloads and replies, as its documentation gives them."""

from __future__ import annotations

import json
from typing import Any

from jouet.agents.events import Event, Kind, Outcome, Reply, Tool
from jouet.agents.payload import (
    TOOL_KINDS,
    event_names,
    field,
    folder_of_call,
    kind_of,
    milliseconds,
    patched,
    read_call,
    text,
)

WARNS_BEFORE_A_CALL = False
TELLS_THE_USER = False  # It shows a hook's `user_message` only when that hook blocks something.
NOTICE_KINDS: tuple[Kind, ...] = ("session-start", "prompt")
PASS_IT_ON = "Begin your next reply with this notice for the user, and leave acting on it to them:"

EVENTS = event_names(__file__)
TOOLS: dict[str, Tool] = {
    "Shell": "shell",
    "Read": "read",
    "Write": "edit",
    "StrReplace": "edit",
    "ApplyPatch": "edit",
    "EditNotebook": "edit",
    "Delete": "edit",
}


def read(event: str, payload: dict[str, Any]) -> Event | None:
    kind = kind_of(event, EVENTS)
    # A refused call never ran, so it has no outcome and needs no warning.
    if kind is None or text(payload, "failure_type") == "permission_denied":
        return None
    found = Event(
        kind,
        session=text(payload, "conversation_id") or text(payload, "session_id"),
        cwd=text(payload, "cwd") or _first_root(payload),
        transcript=text(payload, "transcript_path"),
        prompt=field(payload, "prompt", str) if kind == "prompt" else None,
        source="startup" if kind == "session-start" else None,
    )
    if kind not in TOOL_KINDS:
        return found
    call = read_call(payload, TOOLS, "MCP:")
    if call.name == "ApplyPatch":
        patch = text(payload, "tool_input") or text(payload.get("tool_input"), "patch")
        call = call._replace(paths=patched(patch) or call.paths)
    if call.tool != "shell":
        return found._replace(call=call)
    cwd = folder_of_call(found.cwd, text(payload.get("tool_input"), "working_directory"))
    if kind == "pre-tool":
        return found._replace(call=call, cwd=cwd)
    outcome = Outcome(call.id, _exit_code(payload), milliseconds(payload, "duration"))
    return found._replace(call=call, cwd=cwd, outcomes=(outcome,))


def answer(kind: Kind, reply: Reply) -> dict[str, Any] | None:
    if kind == "pre-tool":
        # Cursor blocks a call on a reply without a `permission`, so no verdict means no reply.
        if not reply.deny:
            return None
        return {"permission": "deny", "user_message": reply.deny, "agent_message": reply.deny}
    notice = f"{PASS_IT_ON} {reply.notice}" if reply.notice and kind in NOTICE_KINDS else None
    context = "\n\n".join(filter(None, (notice, reply.context)))
    if context and kind == "prompt":
        return {"continue": True, "additional_context": context}
    if context and kind in ("session-start", "post-tool", "tool-failure"):
        return {"additional_context": context}
    return None


def _first_root(payload: dict[str, Any]) -> str | None:
    roots = field(payload, "workspace_roots", list) or ()
    return next((root for root in roots if isinstance(root, str)), None)


def _exit_code(payload: dict[str, Any]) -> int | None:
    try:
        return field(json.loads(text(payload, "tool_output") or "{}"), "exitCode", int)
    except ValueError:
        return None
