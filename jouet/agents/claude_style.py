"""The hook format that Claude Code began. Codex follows it, and Gemini CLI all but its denial."""

from __future__ import annotations

from typing import Any

from jouet.agents.events import Event, Kind, Reply
from jouet.agents.payload import field, text

TOOL_KINDS: tuple[Kind, ...] = ("pre-tool", "post-tool", "tool-failure")
# Elsewhere context is either dropped or, at a stop, sets the model going again.
TAKES_CONTEXT: tuple[Kind, ...] = ("session-start", "prompt", *TOOL_KINDS)
NOTICE_KINDS: tuple[Kind, ...] = ("session-start", "stop")


def read_event(kind: Kind, payload: dict[str, Any]) -> Event:
    """Everything but the call and its outcome."""
    return Event(
        kind,
        session=text(payload, "session_id"),
        cwd=text(payload, "cwd"),
        transcript=text(payload, "transcript_path"),
        prompt=field(payload, "prompt", str) if kind == "prompt" else None,
        source=text(payload, "source") if kind == "session-start" else None,
    )


def answer(kind: Kind, reply: Reply, names: dict[Kind, str]) -> dict[str, Any] | None:
    notice = {"systemMessage": reply.notice} if reply.notice and kind in NOTICE_KINDS else {}
    output = {}
    if reply.deny and kind == "pre-tool":
        output = {"permissionDecision": "deny", "permissionDecisionReason": reply.deny}
    if reply.context and kind in TAKES_CONTEXT:
        output["additionalContext"] = reply.context
    if not output or kind not in names:
        return notice or None
    return notice | {"hookSpecificOutput": {"hookEventName": names[kind], **output}}
