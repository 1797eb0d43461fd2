"""Read Cline's transcripts. Each is one JSON document, so a step's line is its message's number.

One call can hold several commands or files. Each becomes a call of its own, with the id that
`hooks/cline/plugin.js` gave it.
"""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from msgspec import DecodeError

from jouet.agents.description import Env, describe
from jouet.agents.gemini.records import MAX_DOCUMENT_BYTES
from jouet.agents.json_lines import Lines
from jouet.agents.payload import field, text
from jouet.agents.plain_steps import RECORD, Place, counts, from_milliseconds, items, said
from jouet.agents.transcript import Header, Prompt, Say, Step, Tokens, epoch
from jouet.base.documents import Json
from jouet.base.errors import Precondition

OPENING = re.compile(rb'\A\{\s*"version": ?\d+,[^{\[]*"agent": ?"[^{\[]*"sessionId": ?"([\w.-]+)"')
OPENING_BYTES = 1024
TYPED = re.compile(r"(?s)<user_input[^>]*>(.*)</user_input>")
FAILED = re.compile(r"exited with code (\d{1,3})")
LISTS: dict[str | None, str] = {"run_commands": "commands", "read_files": "files"}
COUNTS = ("inputTokens", "cacheReadTokens", "cacheWriteTokens", "outputTokens")


def files(env: Env) -> Iterator[Path]:
    return (describe("cline").folder(env) / "data/sessions").glob("*/*.messages.json")


def header(lines: Lines) -> Header | None:
    opening = OPENING.match(_bytes(lines.path, OPENING_BYTES))
    if opening is None:
        return None
    id, folder = opening[1].decode(), lines.path.absolute().parent
    about: Json = {}
    with suppress(Precondition):
        about = _document(folder / f"{folder.name}.json")
    # A subagent's messages are in its parent's folder.
    parent = folder.name if about and id != folder.name else None
    return Header(id, "cline", text(about, "cwd"), epoch(text(about, "started_at")), parent)


def steps(lines: Lines, header: Header) -> Iterator[Step]:
    for line, message in enumerate(items(_document(lines.path), "messages"), 1):
        place = Place(header, line, from_milliseconds(field(message, "ts", int)))
        if text(message, "role") == "assistant":
            yield from _reply(place, message)
        elif text(message, "role") == "user":
            typed = TYPED.match(said(message.get("content")))
            if typed and not header.parent:
                yield Prompt(line, place.at, typed[1])
            for part in items(message, "content"):
                if text(part, "type") == "tool_result":
                    yield from _results(place, part)


def _reply(place: Place, message: Json) -> Iterator[Step]:
    read, cached, stored, written = counts(message.get("metrics"), *COUNTS)
    tokens = Tokens(max(read - cached - stored, 0), cached, stored, written)
    request = place.request(text(message, "id"), text(message.get("modelInfo"), "id"), tokens)
    yield request
    if words := said(message.get("content")):
        yield Say(place.line, place.at, words)
    for part in items(message, "content"):
        if text(part, "type") == "tool_use":
            name = text(part, "name")
            for index, given in enumerate(_inputs(name, part.get("input"))):
                call = place.call(_id(text(part, "id"), index), name, given)
                call.request = request.id
                yield call


def _inputs(name: str | None, given: object) -> list[object]:
    if name not in LISTS:
        return [given]
    listed = given.get(LISTS[name], given) if isinstance(given, dict) else given
    each = listed if isinstance(listed, list) else [listed]
    if name == "read_files":
        return [{"path": one} if isinstance(one, str) else one for one in each]
    return [{"command": _command(one)} for one in each]


def _command(given: object) -> str:
    if isinstance(given, str):
        return given
    return f"{text(given, 'command') or ''} {shlex.join(map(str, items(given, 'args')))}".strip()


def _results(place: Place, part: Json) -> Iterator[Step]:
    id, name, content = text(part, "tool_use_id"), text(part, "name"), part.get("content")
    if not (name in LISTS and isinstance(content, list)):
        yield place.result(id, said(content), failed=bool(part.get("is_error")))
        return
    for index, each in enumerate(content):
        failed, error, code = not field(each, "success", bool), text(each, "error") or "", None
        if name == "run_commands":
            status = FAILED.search(error)
            code = 0 if not failed else int(status[1]) if status else None
        yield place.result(_id(id, index), text(each, "result") or error, failed=failed, code=code)


def _id(call: str | None, index: int) -> str | None:
    return f"{call}:{index}" if index else call


def _bytes(path: Path, most: int) -> bytes:
    try:
        with open(path, "rb") as file:
            return file.read(most)
    except OSError as error:
        raise Precondition(f"can't read {path}: {error.strerror}") from None


def _document(path: Path) -> Json:
    if len(content := _bytes(path, MAX_DOCUMENT_BYTES + 1)) > MAX_DOCUMENT_BYTES:
        limit = f"{MAX_DOCUMENT_BYTES >> 20} MiB"
        raise Precondition(f"{path} is over {limit}, the limit for such a transcript")
    try:
        return RECORD.decode(content)
    except (DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise Precondition(f"{path} is damaged: {error}") from None
