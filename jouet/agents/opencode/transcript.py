"""Read the sessions of OpenCode and Kilo Code, which keep them all in one SQLite database.

The rest of jouet takes a session to be a file. So each gets a pointer in jouet's cache, which names
the database and has the time of the session's last change. Nothing that was said is copied. A
step's line is the number of its part in the session.
"""

from __future__ import annotations

import json
import os
import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any
from zlib import crc32

from msgspec import DecodeError

from jouet.agents.description import Env
from jouet.agents.json_lines import INVALID, Lines
from jouet.agents.payload import at_path, field, text
from jouet.agents.plain_steps import RECORD, Place, counts, from_milliseconds
from jouet.agents.transcript import Compaction, Header, Prompt, Say, Step, Tokens
from jouet.base import files as own_files
from jouet.base.documents import Json
from jouet.base.errors import Precondition
from jouet.base.places import Places

SESSIONS = """
    select id, directory, parent_id, version, time_created, max(time_updated, coalesce(
        (select max(time_updated) from message where session_id = session.id), 0))
    from session"""
PARTS = """
    select part.id, part.time_created, message.id, message.data, part.data
    from part join message on message.id = part.message_id
    where part.session_id = ? order by message.time_created, message.id, part.id"""
COUNTS = ("input", "cache.read", "cache.write", "output", "reasoning")
SAFE_ID = re.compile(r"[\w-]{1,100}")


class Database:
    """The reader for one of the two agents."""

    def __init__(self, agent: str) -> None:
        self.agent = agent

    def files(self, env: Env) -> list[Path]:
        places = Places.of(env)
        database = places.data.parent / self.agent / f"{self.agent}.db"
        folder = places.cache / "session-pointers" / f"{crc32(os.fsencode(database)):08x}"
        if not os.path.isfile(database):
            return []
        # In a sandbox that can't write the cache, the pointers that are there still serve.
        with suppress(Precondition, OSError):
            rows = (row for row in _rows(database, SESSIONS) if SAFE_ID.fullmatch(str(row[0])))
            current = {self._point(folder, database, row) for row in rows}
            for gone in set(folder.glob("*.json")) - current:
                gone.unlink(missing_ok=True)
        return list(folder.glob("*.json"))

    def header(self, lines: Lines) -> Header | None:
        pointer = self._pointer(lines)
        if not (id := text(pointer, "session")):
            return None
        cwd, parent, version = (text(pointer, key) for key in ("cwd", "parent", "version"))
        started = from_milliseconds(pointer.get("started"))
        return Header(id, self.agent, cwd, started, parent, version)

    def steps(self, lines: Lines, header: Header) -> Iterator[Step]:
        database = Path(text(self._pointer(lines), "database") or "")
        for line, row in enumerate(_rows(database, PARTS, header.id), 1):
            _, created, message_id, *documents = row
            try:
                message, part = map(RECORD.decode, documents)
            except (DecodeError, TypeError, RecursionError):
                lines.passed_over[INVALID] += 1
                continue
            place = Place(header, line, from_milliseconds(created))
            yield from _steps_of(place, str(message_id), message, part)

    def _pointer(self, lines: Lines) -> Json:
        first = next((record for _, record in lines.records(RECORD, 1)), {})
        return first if first.get("agent") == self.agent and text(first, "database") else {}

    def _point(self, folder: Path, database: Path, row: tuple[Any, ...]) -> Path:
        id, cwd, parent, version, started, changed = row
        path, moment = folder / f"{id}.json", int((from_milliseconds(changed) or 0) * 1000) * 10**6
        if not (path.exists() and path.stat().st_mtime_ns == moment):
            pointer = {"agent": self.agent, "database": str(database), "session": id, "cwd": cwd}
            pointer |= {"parent": parent, "version": version, "started": started}
            own_files.replace(path, json.dumps(pointer).encode() + b"\n")
            os.utime(path, ns=(moment, moment))
        return path


def _rows(database: Path, query: str, *values: str) -> Iterator[tuple[Any, ...]]:
    try:
        address = f"{database.absolute().as_uri()}?mode=ro"
        with closing(sqlite3.connect(address, uri=True)) as connection:
            yield from connection.execute(query, values)
    except sqlite3.Error as error:
        raise Precondition(f"can't read {database}: {error}") from None


def _steps_of(place: Place, request: str, message: Json, part: Json) -> Iterator[Step]:
    words = None if part.get("synthetic") else text(part, "text")
    match part.get("type"):
        case "text" if words and message.get("role") == "assistant":
            yield Say(place.line, place.at, words)
        case "text" if words and not place.header.parent:
            yield Prompt(place.line, place.at, words)
        case "compaction":
            yield Compaction(place.line, place.at)
        case "step-finish":
            read, cached, stored, written, thought = counts(part.get("tokens"), *COUNTS)
            tokens = Tokens(read, cached, stored, written + thought)
            yield place.request(request, text(message, "modelID"), tokens)
        case "tool":
            state = field(part, "state", dict) or {}
            call = place.call(text(part, "callID"), text(part, "tool"), state.get("input"))
            call.request = request
            yield call
            if (status := state.get("status")) in ("completed", "error"):
                output = text(state, "output") or text(state, "error") or ""
                code = field(state.get("metadata"), "exit", int)
                ended = place._replace(at=from_milliseconds(at_path(state, "time.end")))
                yield ended.result(call.id, output, failed=status == "error", code=code)
