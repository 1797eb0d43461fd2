"""Read recorded sessions. A tool's kind is told from the names that agents commonly give it."""

from __future__ import annotations

import json
import re
import shlex
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any

from msgspec import Meta, Struct
from msgspec.json import Decoder

from jouet.agents.events import Tool
from jouet.agents.json_lines import Lines
from jouet.agents.payload import PATH_FIELDS, field, folder_of_call, text
from jouet.agents.transcript import (
    Ending,
    Header,
    Prompt,
    Purpose,
    Request,
    Result,
    Say,
    Step,
    Tokens,
    ToolCall,
)
from jouet.base.places import Places
from jouet.base.records import Moment

Count = Annotated[int, Meta(ge=0, le=10**12)]
Seconds = Annotated[float, Meta(ge=0, le=10**10)]


class Usage(Struct, omit_defaults=True, forbid_unknown_fields=True):
    input: Count = 0
    cache_read: Count | None = None
    cache_write: Count = 0
    output: Count = 0


class Opening(Struct, tag_field="t", tag="recorded-session"):
    id: str
    cwd: str
    at: float


class Timed(Struct, tag_field="t", omit_defaults=True, kw_only=True):
    at: Moment | Seconds | None = None

    @property
    def epoch(self) -> float | None:
        return self.at if self.at is None or isinstance(self.at, float) else self.at.timestamp()


class Typed(Timed, tag="prompt"):
    text: str


class FromModel(Timed, kw_only=True):
    tokens: Usage | None = None
    model: str | None = None


class Said(FromModel, tag="say"):
    text: str


class Used(FromModel, tag="tool"):
    name: Annotated[str, Meta(min_length=1)]
    input: Any = None
    result: Any = None
    exit_code: Annotated[int, Meta(ge=-(2**31), lt=2**32)] | None = None
    duration_ms: Seconds | None = None


Event = Typed | Said | Used


def folder(places: Places) -> Path:
    return places.state / "recorded"


# Each is matched against the whole name, in lower case and without its punctuation.
KINDS: dict[Tool, str] = {
    "shell": r"(?:run|exec|execute)?(?:(?:ba|z)?sh|shell|terminal)?(?:command|cmd)?",
    "read": r"(?:read|view|open)(?:file)?",
    "edit": r"(?:write|edit|multiedit|create|(?:str)?replace|applypatch)(?:(?:to|in)?file)?",
    "mcp": r"mcp.+",
}
PURPOSES: dict[Purpose, str] = {
    "web": r"web.*|fetch",
    "search": r"grep.*|glob|search.*|list(?:dir|directory|files)",
    "subagent": r"task|(?:sub)?agent",
}

LINE: Decoder[Opening | Event] = Decoder(Opening | Event)


def files(env: Mapping[str, str]) -> Iterator[Path]:
    return folder(Places.of(env)).glob("*.jsonl")


def header(lines: Lines) -> Header | None:
    for _, opening in lines.records(LINE, 1):
        if isinstance(opening, Opening):
            return Header(opening.id, "recorded", opening.cwd, opening.at)
    return None


def steps(lines: Lines, header: Header) -> Iterator[Step]:
    for line, event in lines.records(LINE):
        if isinstance(event, Opening):
            continue
        at, id = event.epoch, f"{header.id}:{line}"
        if isinstance(event, Typed):
            yield Prompt(line, at, event.text)
            continue
        if used := event.tokens:
            tokens = Tokens(used.input, used.cache_read or 0, used.cache_write, used.output)
            yield Request(line, at, id, event.model, tokens, used.cache_read is not None)
        if isinstance(event, Said):
            yield Say(line, at, event.text)
        else:
            yield (call := _call(event, id, header, line))
            yield _result(event, call)


def _call(event: Used, id: str, header: Header, line: int) -> ToolCall:
    name, given = re.sub(r"[\W_]", "", event.name.lower()) or "?", event.input
    tool: Tool = next((k for k, names in KINDS.items() if re.fullmatch(names, name)), "other")
    call = ToolCall(line, event.epoch, id, tool, event.name, cwd=header.cwd)
    call.request = id if event.tokens else None
    call.input = given
    if tool == "shell":
        call.command = _command(given)
        call.cwd = folder_of_call(header.cwd, text(given, "cwd"))
    elif tool in ("read", "edit"):
        named = [given] if isinstance(given, str) else [text(given, key) for key in PATH_FIELDS]
        call.paths = tuple(filter(None, named))
    else:
        call.subject = _as_text(given) or None
        call.purpose = next((p for p, names in PURPOSES.items() if re.fullmatch(names, name)), None)
    return call


def _command(given: object) -> str | None:
    if isinstance(given, str):
        return given
    words = given if isinstance(given, list) else field(given, "command", list)
    return shlex.join(map(str, words)) if words else text(given, "command") or text(given, "cmd")


def _result(event: Used, call: ToolCall) -> Result:
    code, output = event.exit_code, _as_text(event.result)
    unstated: Ending = "unknown" if call.tool == "shell" else "ok"
    ending: Ending = unstated if code is None else "failed" if code else "ok"
    seconds = None if event.duration_ms is None else event.duration_ms / 1000
    return Result(call.line, None, call.id, ending, code, output, len(output), seconds)


def _as_text(value: object) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    return json.dumps(value, ensure_ascii=False)
