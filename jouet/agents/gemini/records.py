"""Read the records of Gemini CLI's chats, from JSON lines or from the older single document."""

from __future__ import annotations

import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from msgspec import DecodeError, Raw, Struct, field
from msgspec.json import Decoder

from jouet.agents.json_lines import UNKNOWN, Lines
from jouet.base.errors import Precondition

MAX_DOCUMENT_BYTES = 32 << 20
OPENING_BYTES = 4096
DOCUMENT_OPENING = re.compile(rb'(\{\s*?\n\s*"sessionId".*?),\s*"messages":', re.S)


class Response(Struct):
    response: dict[str, Any] = {}


class Part(Struct, rename="camel"):
    text: str = ""
    thought: bool = False
    function_response: Response | None = None


Content = str | Part | list[Part | str] | None


class Call(Struct, rename="camel"):
    id: str
    name: str
    args: dict[str, Any] | None = None
    status: str = ""
    timestamp: str | None = None
    """When it was scheduled, and once it has ended, when that was."""
    result: Content = None
    result_display: Any = None
    display_name: str | None = None


class Usage(Struct):
    input: int = 0
    """This includes `cached`."""
    cached: int = 0
    tool: int = 0
    output: int = 0
    thoughts: int = 0


class Record(Struct, rename="camel"):
    """A message, the chat's own description, or a change to either."""

    id: str | None = None
    type: str = ""
    timestamp: str | None = None
    content: Content = None
    display_content: Content = None
    model: str | None = None
    tokens: Usage | None = None
    tool_calls: list[Call] | None = None

    session_id: str | None = None
    project_hash: str | None = None
    start_time: str | None = None
    kind: str | None = None
    directories: list[str] | None = None
    messages: list[Record] = []

    update: Record | None = field(default=None, name="$set")
    patch: Raw = field(default=Raw(), name="$patch")
    rewind: Raw = field(default=Raw(), name="$rewindTo")


class Document(Struct):
    messages: list[Raw]


RECORD = Decoder(Record)


def description(lines: Lines) -> Record | None:
    first = next((record for _, record in lines.records(RECORD, 1)), None)
    found = first or _document_opening(lines.path)
    return found if found and found.session_id and found.project_hash else None


def messages(lines: Lines) -> Iterator[tuple[int, Record]]:
    """Every version of every message.

    A patch or a rewind changes what the model remembers, and not what happened, so none is applied.
    """
    if _document_opening(lines.path):
        yield from _of_document(lines)
        return
    for line, record in lines.records(RECORD):
        if record.id:
            yield line, record
        elif record.update or record.session_id:
            yield from ((line, message) for message in (record.update or record).messages)
        elif not (record.patch or record.rewind):
            lines.passed_over[UNKNOWN] += 1


def parts(content: Content) -> list[Part]:
    listed = content if isinstance(content, list) else [content]
    return [Part(part) if isinstance(part, str) else part for part in listed if part]


def text_of(content: Content) -> str:
    return "".join(part.text for part in parts(content) if not part.thought)


def _document_opening(path: Path) -> Record | None:
    """A document describes the chat before its messages, so listing it needn't read them."""
    try:
        with path.open("rb") as file:
            opening = DOCUMENT_OPENING.match(file.read(OPENING_BYTES).removeprefix(BOM_UTF8))
        return RECORD.decode(opening[1] + b"}") if opening else None
    except (OSError, ValueError):
        return None


def _of_document(lines: Lines) -> Iterator[tuple[int, Record]]:
    with lines.path.open("rb") as file:
        data = file.read(MAX_DOCUMENT_BYTES + 1).removeprefix(BOM_UTF8)
    if len(data) > MAX_DOCUMENT_BYTES:
        limit = f"{MAX_DOCUMENT_BYTES >> 20} MiB, the limit for a chat that is one JSON document"
        raise Precondition(f"{lines.path} is larger than {limit}")
    try:
        document = Decoder(Document).decode(data)
    except (DecodeError, RecursionError) as error:
        raise Precondition(f"{lines.path} is damaged: {error}") from None
    lines.count = data.rstrip().count(b"\n") + 1
    line, offset = 1, 0
    for message in document.messages:
        start = data.index(bytes(message), offset + 1)
        line, offset = line + data.count(b"\n", offset, start), start
        try:
            record = RECORD.decode(message)
        except (DecodeError, UnicodeDecodeError, RecursionError):
            lines.passed_over[UNKNOWN] += 1
        else:
            if lines.watch:
                lines.watch(line, record)
            yield line, record
