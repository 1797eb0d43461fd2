"""Keep how shell commands ended, for an agent whose transcripts don't say.

The hooks append to one file for each session, and learning joins that to the transcript. A command
is known by its checksum, and of its output only the two ends are kept, redacted.
"""

from __future__ import annotations

import json
import os
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any
from zlib import crc32

from jouet.base.caller import Caller
from jouet.base.files import remove_older

if TYPE_CHECKING:
    from jouet.sessions.reading import Session, Use

KEPT_CHARACTERS = 1000
KEPT_SECONDS = 14 * 86400


def keep_output(caller: Caller, session: str, command: str, output: str) -> None:
    from jouet.base.redact import redact
    from jouet.sessions.reading import ends

    _append(caller, session, [_checksum(command), "output", ends(redact(output), KEPT_CHARACTERS)])


def keep_exit_code(caller: Caller, session: str, command: str, exit_code: int | None) -> None:
    _append(caller, session, [_checksum(command), "exit_code", exit_code])


def fill_in(caller: Caller, session: Session) -> None:
    """Give the session's commands their results, where it is certain which run each belongs to."""
    runs: dict[str, list[Use]] = defaultdict(list)
    for use in session.shell_calls:
        runs[_checksum(use.command)].append(use)
    for (command, field), values in _kept(caller, session.header.id).items():
        if len(values) != len(runs[command]):
            continue
        for use, value in zip(runs[command], values, strict=True):
            if use.result and field == "output" and isinstance(value, str):
                use.result.output = value
            elif use.result and field == "exit_code" and isinstance(value, int):
                use.result.exit_code, use.result.ending = value, "failed" if value else "ok"


def drop_old(caller: Caller) -> None:
    remove_older(_file(caller, "").parent, caller.clock() - KEPT_SECONDS)


def _kept(caller: Caller, session: str) -> dict[tuple[str, str], list[Any]]:
    kept: dict[tuple[str, str], list[Any]] = defaultdict(list)
    with suppress(OSError):
        for line in _file(caller, session).read_bytes().splitlines():
            with suppress(ValueError, TypeError):  # A line may be torn.
                command, field, value = json.loads(line)
                kept[command, field].append(value)
    return kept


def _append(caller: Caller, session: str, fields: list[object]) -> None:
    path = _file(caller, session)
    with suppress(OSError):  # Learning can do without it.
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with open(os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600), "wb", 0) as file:
            file.write(f"{json.dumps(fields)}\n".encode())


def _file(caller: Caller, session: str) -> Path:
    return caller.places.state / "results" / f"{_checksum(session)}.jsonl"


def _checksum(text: str) -> str:
    return f"{crc32(ascii(text).encode()):08x}"
