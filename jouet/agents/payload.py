"""Reading the JSON that an agent hands a hook, without trusting its types."""

from __future__ import annotations

import json
import os
from typing import Any, TypeVar

from jouet.agents.events import KINDS, Call, Event, Kind, Reply, Tool

T = TypeVar("T")

PATH_FIELDS = ("file_path", "notebook_path", "target_notebook", "path")
PATCH_HEADERS = ("*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: ")


def event_names(dialect_file: str) -> dict[Kind, str]:
    """The agent's own name for each kind of event, from the `hooks.json` beside its dialect."""
    with open(os.path.join(os.path.dirname(dialect_file), "hooks.json"), "rb") as file:
        return {hook["kind"]: name for name, hook in json.load(file).items()}


def kind_of(event: str, names: dict[Kind, str]) -> Kind | None:
    return next((kind for kind in KINDS if event in (kind, names.get(kind))), None)


def field(holder: object, name: str, expected: type[T]) -> T | None:
    """A field of a JSON object. One of another type is as good as missing.

    An agent that changes a field we barely need must not cost a call its verdict.
    """
    value = holder.get(name) if isinstance(holder, dict) else None
    return value if type(value) is expected else None


def text(holder: object, name: str) -> str | None:
    return field(holder, name, str) or None


def milliseconds(holder: object, name: str) -> int | None:
    value = field(holder, name, float) or field(holder, name, int)
    return round(value) if value is not None and 0 <= value < float("inf") else None


def read_call(payload: dict[str, Any], tools: dict[str, Tool], mcp_prefix: str) -> Call:
    """The call in a tool event, whose fields all four agents name alike."""
    name, arguments = text(payload, "tool_name"), payload.get("tool_input")
    if name is None:
        raise ValueError("the payload names no tool")
    tool = tools.get(name, "mcp" if name.startswith(mcp_prefix) else "other")
    call = Call(tool, name, text(payload, "tool_use_id"))
    if tool == "shell":
        command = field(arguments, "command", str)
        if command is None:
            raise ValueError(f"the {name} call has no command")
        return call._replace(command=command)
    call = call._replace(input=arguments)
    if tool in ("read", "edit"):
        paths = (text(arguments, key) for key in PATH_FIELDS)
        return call._replace(paths=tuple(filter(None, paths)))
    return call


def patched(patch: str | None) -> tuple[str, ...]:
    """The files that a patch touches, in the format that OpenAI's models write."""
    headers = (line for line in (patch or "").split("\n") if line.startswith(PATCH_HEADERS))
    return tuple(dict.fromkeys(line.partition(": ")[2].strip() for line in headers))


def folder_of_call(session_folder: str | None, call_folder: str | None) -> str | None:
    """Where a call runs. A folder of its own may be relative to the session's."""
    if call_folder is None:
        return session_folder
    return os.path.join(session_folder or "", call_folder)


# The hook format that Claude Code began. Codex follows it, and Gemini CLI all but its denial.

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
