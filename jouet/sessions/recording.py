"""Store the transcript of an agent that jouet has no reader for, for `jouet record`."""

from __future__ import annotations

import os
import re
from codecs import BOM_UTF8
from pathlib import Path
from typing import Any, BinaryIO

import msgspec

from gitstate.disk import sync_folders
from jouet.agents.json_lines import MAX_LINE_BYTES
from jouet.agents.recorded.transcript import Event, Opening, folder
from jouet.base import locks
from jouet.base.caller import Caller
from jouet.base.errors import Precondition, Usage
from jouet.base.redact import holds_secret, redact, redact_argv, redact_foreign_json, require_rules
from jouet.base.text import shorten, unicode

MAX_INPUT_BYTES = 16 << 20
PATIENCE_SECONDS = 30
NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._:-]{0,127}")
FREE_FIELDS = ("text", "name", "input", "result", "model")
FORMS = (
    'nothing was stored; a line is {"t":"prompt","text":…}, {"t":"say","text":…} or '
    '{"t":"tool","name":…,"input":…,"result":…}'
)


class Recorded(msgspec.Struct):
    session: str
    path: str
    events: int
    ignored_fields: list[str]


def record(caller: Caller, session: str, source: BinaryIO) -> Recorded:
    """Add the events in `source` to the session: all of them, or none if one is bad."""
    if not NAME.fullmatch(session) or holds_secret(session):
        raise Usage("SESSION must be 1 to 128 letters, digits and `._:-`, and hold no secret")
    data = source.read(MAX_INPUT_BYTES + 1)
    if len(data) > MAX_INPUT_BYTES:
        hint = "nothing was stored; record it in several calls"
        raise Precondition(f"the input is larger than {MAX_INPUT_BYTES >> 20} MiB", hint=hint)
    require_rules()
    now = round(caller.clock(), 3)
    events: list[Event] = []
    lines: list[bytes] = []
    ignored: set[str] = set()
    for number, line in enumerate(data.removeprefix(BOM_UTF8).split(b"\n"), 1):
        if not line.strip():
            continue
        try:
            fields = msgspec.json.decode(line)
            events.append(event := _event(fields, now))
            lines.append(msgspec.json.encode(event) + b"\n")
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            raise Usage(f"line {number}: {shorten(redact(str(error)), 200)}", hint=FORMS) from None
        if len(lines[-1]) > MAX_LINE_BYTES:
            too_long = f"line {number} is longer than {MAX_LINE_BYTES >> 20} MiB"
            raise Precondition(too_long, hint="nothing was stored")
        ignored |= fields.keys() - {"t", *event.__struct_fields__}
    if not events:
        raise Usage("standard input has no events", hint=FORMS)
    path = folder(caller.places) / f"{session}.jsonl"
    _append(path, Opening(session, redact(unicode(caller.cwd)), events[0].epoch or now), lines)
    return Recorded(session, unicode(path), len(events), sorted(map(redact, ignored)))


def _event(fields: object, now: float) -> Event:
    event: Event = msgspec.convert(fields, Event)
    for name in FREE_FIELDS:
        if hasattr(event, name):
            setattr(event, name, redact_foreign_json(_without_passwords(getattr(event, name))))
    event.at = now if event.at is None else event.at
    return event


def _without_passwords(value: Any) -> Any:
    """In a command that is given as its words, a secret is known by the word before it."""
    if isinstance(value, dict):
        return {key: _without_passwords(item) for key, item in value.items()}
    is_argv = isinstance(value, list) and all(isinstance(word, str) for word in value)
    return redact_argv(value) if is_argv else value


def _append(path: Path, opening: Opening, lines: list[bytes]) -> None:
    with locks.locked(path.with_name(".lock"), PATIENCE_SECONDS):
        path.touch(mode=0o600)
        size = path.stat().st_size
        try:
            with path.open("a+b") as file:
                if not size:
                    file.write(msgspec.json.encode(opening) + b"\n")
                elif os.pread(file.fileno(), 1, size - 1) != b"\n":
                    file.write(b"\n")  # A writer was killed, and its last line must not take ours.
                file.writelines(lines)
                file.flush()
                os.fsync(file.fileno())
            sync_folders([path.parent, path.parent.parent])
        except OSError:
            os.truncate(path, size)
            raise
