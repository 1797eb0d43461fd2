"""Codex's payloads and replies. Its `cwd` is already the call's own `workdir`."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from itertools import islice
from typing import Any

from jouet.agents import payload as claude_style
from jouet.agents.events import Event, Kind, Outcome, Reply, Tool
from jouet.agents.payload import event_names, field, kind_of, patched, read_call, text

# Exit codes, which Codex puts in no payload.
#
# It writes an `item_completed` record to the transcript when a command ends, before PostToolUse.

TAIL_BYTES = 512 * 1024
"""Codex keeps about 64 kB of a command's output in its record, and escapes can multiply that."""
LATEST_COMMANDS = 8

# Inside a JSON string these quotes would be escaped, so no command's output can hold this.
MARK = b'"CommandExecution"'


def latest_outcomes(transcript: str | None) -> tuple[Outcome, ...]:
    """How the last few commands ended, newest first."""
    lines = islice(_marked_lines(_tail(transcript)), LATEST_COMMANDS) if transcript else ()
    return tuple(filter(None, map(_outcome, lines)))


def _tail(path: str) -> bytes:
    try:
        with open(path, "rb") as file:
            file.seek(max(0, os.fstat(file.fileno()).st_size - TAIL_BYTES))
            return file.read(TAIL_BYTES)
    except OSError:
        return b""


def _marked_lines(tail: bytes) -> Iterator[bytes]:
    end = len(tail)
    while (mark := tail.rfind(MARK, 0, end)) >= 0:
        start, stop = tail.rfind(b"\n", 0, mark) + 1, tail.find(b"\n", mark)
        yield tail[start : stop if stop >= 0 else None]
        end = start


def _outcome(line: bytes) -> Outcome | None:
    try:
        record = field(json.loads(line), "payload", dict)
    except ValueError:  # The tail starts in the middle of a line, and the last may be unfinished.
        return None
    item = field(record, "item", dict)
    call_id = text(item, "id")
    if text(record, "type") != "item_completed" or call_id is None:
        return None
    started, ended = field(record, "started_at_ms", int), field(record, "completed_at_ms", int)
    duration = ended - started if started and ended else None
    exit_code = field(item, "exit_code", int)
    # Codex writes -1 for a command that never gave a status.
    return Outcome(call_id, None if exit_code == -1 else exit_code, duration)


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
