"""Read Qwen Code's transcripts, whose messages are lists of parts as in Gemini's API."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path

from jouet.agents.description import Env, describe
from jouet.agents.json_lines import OPENING_LINES, Lines
from jouet.agents.payload import at_path, field, text
from jouet.agents.plain_steps import RECORD, Place, counts, items, said
from jouet.agents.transcript import Compaction, Header, Prompt, Result, Say, Step, Tokens, epoch
from jouet.base.documents import Json

COUNTS = ("promptTokenCount", "cachedContentTokenCount", "candidatesTokenCount")
ADDED_BY_HOOKS = re.compile(r"(?s)\s*<qwen:user-prompt-submit-context>.*")


def files(env: Env) -> Iterator[Path]:
    return (describe("qwen").folder(env) / "projects").glob("*/chats/*.jsonl")


def header(lines: Lines) -> Header | None:
    for _, record in lines.records(RECORD, OPENING_LINES):
        if (id := text(record, "sessionId")) and items(record.get("message"), "parts"):
            started, version = epoch(text(record, "timestamp")), text(record, "version")
            return Header(id, "qwen", text(record, "cwd"), started, version=version)
    return None


def steps(lines: Lines, header: Header) -> Iterator[Step]:
    for line, record in lines.records(RECORD):
        place = Place(header, line, epoch(text(record, "timestamp")))
        kind, parts = text(record, "type"), items(record.get("message"), "parts")
        if text(record, "subtype") == "chat_compression":
            yield Compaction(line, place.at)
        elif kind == "user" and text(record, "provenance") in (None, "real_user"):
            if typed := ADDED_BY_HOOKS.sub("", said(parts)):
                yield Prompt(line, place.at, typed)
        elif kind == "assistant":
            yield from _reply(place, record, parts)
        elif kind == "tool_result":
            responses = (field(part, "functionResponse", dict) for part in parts)
            yield from (_result(place, record, each) for each in responses if each)


def _reply(place: Place, record: Json, parts: list[object]) -> Iterator[Step]:
    read, cached, written = counts(record.get("usageMetadata"), *COUNTS)
    tokens = Tokens(max(read - cached, 0), cached, 0, written)
    yield (request := place.request(text(record, "uuid"), text(record, "model"), tokens))
    if words := said([part for part in parts if not field(part, "thought", bool)]):
        yield Say(place.line, place.at, words)
    for found in filter(None, (field(part, "functionCall", dict) for part in parts)):
        call = place.call(text(found, "id"), text(found, "name"), found.get("args"))
        call.request = request.id
        yield call


def _result(place: Place, record: Json, found: Json) -> Result:
    response, shown = found.get("response"), at_path(record, "toolCallResult.resultDisplay")
    error = text(response, "error")
    output = field(shown, "output", str)
    if output is None:
        output = error or text(response, "output") or ""
    code = field(shown, "exitCode", int)
    return place.result(text(found, "id"), output, failed=bool(error), code=code)
