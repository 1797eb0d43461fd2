"""Claude Code's payloads and replies."""

from __future__ import annotations

import re
from typing import Any

from jouet.agents import payload as claude_style
from jouet.agents.events import Event, Kind, Outcome, Reply, Tool
from jouet.agents.payload import event_names, field, kind_of, milliseconds, read_call, text

WARNS_BEFORE_A_CALL = True
TELLS_THE_USER = True
NOTICE_KINDS = claude_style.NOTICE_KINDS

EVENTS = event_names(__file__)
TOOLS: dict[str, Tool] = {
    "Bash": "shell",
    "Read": "read",
    "Write": "edit",
    "Edit": "edit",
    "MultiEdit": "edit",
    "NotebookEdit": "edit",
}
# `Monitor` runs a command in the background, unless it is given a WebSocket to watch instead.
WITH_A_COMMAND: dict[str, Tool] = TOOLS | {"Monitor": "shell"}
# What Claude Code and its editor extensions add to a prompt.
NOT_TYPED = r"(?ms)^<(system-reminder|ide_opened_file|ide_selection)>.*?(?:</\1>\s*|\Z)"


def read(event: str, payload: dict[str, Any]) -> Event | None:
    kind = kind_of(event, EVENTS)
    # Cursor runs Claude Code's hooks as well as its own, which have judged the call already.
    if kind is None or "cursor_version" in payload:
        return None
    found = claude_style.read_event(kind, payload)
    # The end of a background task arrives as a prompt, though nobody typed it.
    if found.prompt and found.prompt.startswith("<task-notification>"):
        return None
    if found.prompt and "</" in found.prompt:
        return found._replace(prompt=re.sub(NOT_TYPED, "", found.prompt))
    if kind not in claude_style.TOOL_KINDS:
        return found
    tools = WITH_A_COMMAND if text(payload.get("tool_input"), "command") else TOOLS
    call = read_call(payload, tools, "mcp__")
    if kind == "pre-tool" or call.tool != "shell":
        return found._replace(call=call)
    outcome = Outcome(call.id) if call.name == "Monitor" else _outcome(kind, call.id, payload)
    return found._replace(call=call, outcomes=(outcome,))


def answer(kind: Kind, reply: Reply) -> dict[str, Any] | None:
    return claude_style.answer(kind, reply, EVENTS)


def _outcome(kind: Kind, call_id: str | None, payload: dict[str, Any]) -> Outcome:
    arguments, response = payload.get("tool_input"), payload.get("tool_response")
    # A command that outlasts its timeout is moved to the background too.
    if text(response, "backgroundTaskId") or field(arguments, "run_in_background", bool):
        return Outcome(call_id)
    if field(payload, "is_interrupt", bool) or field(response, "interrupted", bool):
        exit_code = None
    elif kind == "tool-failure":
        exit_code = _failed_with(text(payload, "error") or "")
    else:
        # A status that Claude Code finds harmless, such as grep's 1, comes without its number.
        exit_code = None if text(response, "returnCodeInterpretation") else 0
    return Outcome(call_id, exit_code, milliseconds(payload, "duration_ms"))


def _failed_with(error: str) -> int | None:
    """Only the first line is Claude Code's own. The rest is the command's output."""
    label, _, number = error.partition("\n")[0].rpartition(" ")
    return int(number) if label == "Exit code" and number.isdecimal() else None
