"""Describe a hook's event and jouet's reply, in terms that fit every agent."""

from __future__ import annotations

from typing import Literal, NamedTuple, get_args

Kind = Literal[
    "session-start",
    "prompt",
    "pre-tool",
    "post-tool",
    "tool-failure",
    "pre-compact",
    "stop",
    "session-end",
]
KINDS: tuple[Kind, ...] = get_args(Kind)

Tool = Literal["shell", "read", "edit", "mcp", "other"]
"""`edit` is any tool that writes a file."""


class Call(NamedTuple):
    tool: Tool
    name: str = ""
    """The agent's own name for the tool."""
    id: str | None = None
    command: str | None = None
    paths: tuple[str, ...] = ()
    """The files that it reads or edits, absolute or relative to the event's folder."""
    input: object = None
    """What a tool other than the shell was given, for `tool_input` to read. Never store it."""


class Outcome(NamedTuple):
    """How a shell call ended. What the agent doesn't report is None, never a guess."""

    call_id: str | None
    exit_code: int | None = None
    duration_ms: int | None = None


class Event(NamedTuple):
    kind: Kind
    session: str | None = None
    cwd: str | None = None
    """Where the call runs, if the agent says, and else where the session does."""
    transcript: str | None = None
    call: Call | None = None
    outcomes: tuple[Outcome, ...] = ()
    """Of this call, and of earlier ones whose end the agent has only now made known."""
    prompt: str | None = None
    source: str | None = None
    """Why a session starts: `startup`, `resume`, `fork`, `clear` or `compact`."""


class Reply(NamedTuple):
    deny: str | None = None
    """Stops the call, and tells the model why."""
    context: str | None = None
    """Text for the model."""
    notice: str | None = None
    """Text for the user, as a session starts or a turn ends. It doesn't set the model going."""
