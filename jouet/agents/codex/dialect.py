"""Codex's payloads and replies. Its `cwd` is already the call's own `workdir`."""

from __future__ import annotations

from typing import Any

from jouet.agents import claude_style
from jouet.agents.codex.exits import latest_outcomes
from jouet.agents.events import Event, Kind, Outcome, Reply, Tool
from jouet.agents.payload import event_names, kind_of, patched, read_call, text

WARNS_BEFORE_A_CALL = True
TELLS_THE_USER = True
NOTICE_KINDS = claude_style.NOTICE_KINDS

EVENTS = event_names(__file__)
TOOLS: dict[str, Tool] = {"Bash": "shell", "apply_patch": "edit"}

SHORTEST_WAIT_MS = 250
"""Codex waits at least this long for a command before it leaves it running."""


def read(event: str, payload: dict[str, Any]) -> Event | None:
    kind = kind_of(event, EVENTS)
    if kind is None:
        return None
    found = claude_style.read_event(kind, payload)
    if kind in ("stop", "session-end"):
        return found._replace(outcomes=latest_outcomes(found.transcript))
    if kind not in claude_style.TOOL_KINDS:
        return found
    call = read_call(payload, TOOLS, "mcp__")
    if call.name == "apply_patch":
        call = call._replace(paths=patched(text(payload.get("tool_input"), "command")))
    if kind == "pre-tool" or call.tool != "shell":
        return found._replace(call=call)
    return found._replace(call=call, outcomes=_outcomes(call.id, found.transcript))


def answer(kind: Kind, reply: Reply) -> dict[str, Any] | None:
    return claude_style.answer(kind, reply, EVENTS)


def _outcomes(call_id: str | None, transcript: str | None) -> tuple[Outcome, ...]:
    """This call's, then those of commands that may have ended with no hook of their own.

    A command that was left running gets a PostToolUse only if the model asks after it.
    """
    latest = {outcome.call_id: outcome for outcome in latest_outcomes(transcript)}
    own = latest.pop(call_id, Outcome(call_id))
    return own, *(late for late in latest.values() if (late.duration_ms or 0) >= SHORTEST_WAIT_MS)
