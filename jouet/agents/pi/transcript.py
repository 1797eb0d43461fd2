"""Read Pi's transcripts. A session is a tree, and every branch of it counts as having happened."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path

from jouet.agents.description import Env, describe
from jouet.agents.json_lines import Lines
from jouet.agents.payload import field, text
from jouet.agents.plain_steps import RECORD, Place, counts, items, said
from jouet.agents.transcript import (
    Compaction,
    Header,
    Interrupt,
    Prompt,
    Result,
    Say,
    Step,
    Tokens,
    epoch,
)
from jouet.base.documents import Json

FAILED = re.compile(r"Command exited with code (\d{1,3})\Z")


def files(env: Env) -> Iterator[Path]:
    return (describe("pi").folder(env) / "sessions").glob("*/*.jsonl")


def header(lines: Lines) -> Header | None:
    for _, record in lines.records(RECORD, 1):
        id, started = text(record, "id"), epoch(text(record, "timestamp"))
        if record.get("type") == "session" and id and field(record, "version", int):
            return Header(id, "pi", text(record, "cwd"), started)
    return None


def steps(lines: Lines, header: Header) -> Iterator[Step]:
    for line, record in lines.records(RECORD):
        place = Place(header, line, epoch(text(record, "timestamp")))
        message = field(record, "message", dict) or {}
        role = message.get("role")
        if record.get("type") == "compaction":
            yield Compaction(line, place.at)
        elif role == "user" and (typed := said(message.get("content"))):
            yield Prompt(line, place.at, typed)
        elif role == "assistant":
            yield from _reply(place, message)
        elif role == "toolResult":
            yield _result(place, message)


def _reply(place: Place, message: Json) -> Iterator[Step]:
    tokens = Tokens(*counts(message.get("usage"), "input", "cacheRead", "cacheWrite", "output"))
    yield (request := place.request(text(message, "responseId"), text(message, "model"), tokens))
    if words := said(message.get("content")):
        yield Say(place.line, place.at, words)
    for part in items(message, "content"):
        if text(part, "type") == "toolCall":
            call = place.call(text(part, "id"), text(part, "name"), part.get("arguments"))
            call.request = request.id
            yield call
    if message.get("stopReason") == "aborted":
        yield Interrupt(place.line, place.at)


def _result(place: Place, message: Json) -> Result:
    failed, code = bool(message.get("isError")), None
    output = said(message.get("content"))
    if message.get("toolName") == "bash":
        output = said(items(message, "content")[:1])  # Any further part is from a hook.
        status = FAILED.search(output)
        code = 0 if not failed else int(status[1]) if status else None
    return place.result(text(message, "toolCallId"), output, failed=failed, code=code)
