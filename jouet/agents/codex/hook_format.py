"""Read Codex's hooks, whose `cwd` is already the call's own `workdir`.

Codex puts no exit code in a payload. It writes one to the transcript, in an `item_completed`
record, before it fires PostToolUse.
"""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from itertools import islice

from jouet.agents.events import Call, Event, Kind, Outcome
from jouet.agents.hook_format import HookFormat
from jouet.agents.payload import field, text
from jouet.base.documents import Json

SHORTEST_WAIT_MS = 250
"""Codex waits at least this long for a command before it leaves it running."""
TAIL_BYTES = 512 * 1024
"""Codex keeps about 64 kB of a command's output in its record, and escapes can multiply that."""
LATEST_COMMANDS = 8

# Inside a JSON string these quotes would be escaped, so no command's output can hold this.
MARK = b'"CommandExecution"'


class CodexFormat(HookFormat):
    def read_session(self, kind: Kind, payload: Json) -> Event:
        event = super().read_session(kind, payload)
        if kind in ("stop", "session-end"):
            return event._replace(outcomes=latest_outcomes(event.transcript))
        return event

    def outcomes(self, kind: Kind, call: Call, payload: Json) -> tuple[Outcome, ...]:
        """Return this call's, then those of commands that may have ended without a hook.

        A command that was left running gets a PostToolUse only if the model asks after it.
        """
        latest = {one.call_id: one for one in latest_outcomes(text(payload, "transcript_path"))}
        own = latest.pop(call.id, Outcome(call.id))
        return own, *(one for one in latest.values() if (one.duration_ms or 0) >= SHORTEST_WAIT_MS)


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
