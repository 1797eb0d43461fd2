"""Read Cursor's transcripts, as its users have shown them in public. Cursor documents no format.

They hold no ids, results or tokens, and the only times are the minutes of the prompts.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from typing import Any

from msgspec import Struct
from msgspec.json import Decoder

from jouet.agents.description import describe
from jouet.agents.events import Tool
from jouet.agents.json_lines import OPENING_LINES, UNKNOWN, Lines
from jouet.agents.payload import PATH_FIELDS, folder_of_call, patched, text
from jouet.agents.transcript import Header, Interrupt, Prompt, Purpose, Result, Say, Step, ToolCall

PUNCTUATION = re.compile(r"[^A-Za-z0-9]+")


@lru_cache
def folder_named(slug: str, below: str = "/") -> str | None:
    """The name can't be read backwards, so this looks for a folder on disk that would have it."""
    with suppress(OSError):
        for name in sorted(os.listdir(below)):
            own, path = PUNCTUATION.sub("-", name).strip("-"), os.path.join(below, name)
            if own == slug and os.path.isdir(path):
                return path
            leads_there = own and slug.startswith(f"{own}-")
            if leads_there and (found := folder_named(slug.removeprefix(f"{own}-"), path)):
                return found
    return None


KINDS: dict[str, Tool] = {
    **describe("cursor").tools,
    "run_terminal_cmd": "shell",
    "ReadFile": "read",
    "CallMcpTool": "mcp",
}
PURPOSES: dict[str, Purpose] = {
    "Grep": "search",
    "Glob": "search",
    "SemanticSearch": "search",
    "WebSearch": "web",
    "WebFetch": "web",
    "Task": "subagent",
    "Await": "wait",
    "AwaitShell": "wait",
}
SUBJECT_FIELDS = ("pattern", "glob_pattern", "query", "search_term", "url", "description")
TIMESTAMP = re.compile(r"<timestamp>\w+, ([^<(]{1,40}) \(UTC(?:([+-]\d\d?)(?::(\d\d))?)?\)<")
HIDDEN_THOUGHT = "[REDACTED]"


class Block(Struct):
    type: str = ""
    text: str = ""
    name: str = ""
    input: Any = None


class Message(Struct):
    content: str | list[Block]


class Record(Struct):
    role: str | None = None
    message: Message | None = None
    type: str | None = None
    status: str | None = None
    error: Any = None

    @property
    def blocks(self) -> list[Block]:
        content = self.message.content if self.message else []
        return [Block("text", content)] if isinstance(content, str) else content

    @property
    def text(self) -> str:
        return "\n".join(block.text for block in self.blocks if block.type == "text")


RECORD = Decoder(Record)


def files(env: Mapping[str, str]) -> Iterator[Path]:
    return (describe("cursor").folder(env) / "projects").glob("*/agent-transcripts/**/*.jsonl")


def header(lines: Lines) -> Header | None:
    opening = (record for _, record in lines.records(RECORD, OPENING_LINES))
    first = next(filter(_is_message, opening), None)
    if first is None:
        return None
    path = lines.path.absolute()
    project = next((up.parent for up in path.parents if up.name == "agent-transcripts"), None)
    cwd = folder_named(project.name) if project else None
    parent = path.parent.parent.name if path.parent.name == "subagents" else None
    return Header(path.name.partition(".")[0], "cursor", cwd, _time(first.text), parent)


def steps(lines: Lines, header: Header) -> Iterator[Step]:
    made = 0
    for line, record in lines.records(RECORD):
        if record.type == "turn_ended":
            if record.status == "aborted" or "User aborted" in str(record.error):
                yield Interrupt(line, None)
        elif not _is_message(record):
            lines.passed_over[UNKNOWN] += 1
        elif record.role == "user":
            if not header.parent and (typed := _typed(record.text)):
                yield Prompt(line, _time(record.text), typed)
        else:
            if said := record.text.strip().removesuffix(HIDDEN_THOUGHT).strip():
                yield Say(line, None, said)
            for block in record.blocks:
                if block.type == "tool_use":
                    made += 1
                    yield (call := _call(block, f"{header.id}:{made}", header, line))
                    yield Result(line, None, call.id, "unknown")


def _is_message(record: Record) -> bool:
    return record.role in ("user", "assistant") and record.message is not None and not record.type


def _typed(said: str) -> str:
    """Cursor puts what it attaches, and what it says in the user's place, in tags of its own."""
    _, opened, query = said.partition("<user_query>")
    if opened:
        return query.rsplit("</user_query>", 1)[0].strip()
    return "" if said.lstrip().startswith("<") else said.strip()


def _time(said: str) -> float | None:
    found = TIMESTAMP.search(said.partition("<user_query>")[0])
    if found is None:
        return None
    local, hours, minutes = found[1], found[2] or "+0", found[3] or "00"
    try:
        spelled = f"{local} {hours[0]}{hours[1:]:0>2}{minutes}"
        return datetime.strptime(spelled, "%b %d, %Y, %I:%M %p %z").timestamp()
    except ValueError:
        return None


def _call(block: Block, id: str, header: Header, line: int) -> ToolCall:
    tool, given = KINDS.get(block.name, "other"), block.input
    call = ToolCall(line, None, id, tool, block.name, cwd=header.cwd)
    call.subagent, call.purpose = bool(header.parent), PURPOSES.get(block.name)
    call.input = given
    if tool == "shell":
        call.command = text(given, "command")
        call.cwd = folder_of_call(header.cwd, text(given, "working_directory"))
    elif tool in ("read", "edit"):
        named = filter(None, (text(given, key) for key in PATH_FIELDS))
        call.paths = patched(given) if isinstance(given, str) else tuple(named)
    else:
        call.subject = next(filter(None, (text(given, key) for key in SUBJECT_FIELDS)), None)
    return call
