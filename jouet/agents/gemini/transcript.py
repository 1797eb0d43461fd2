"""Gemini CLI's chats. A message is written again, whole, each time that it changes."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from jouet.agents.gemini import calls, records
from jouet.agents.gemini.records import RECORD, Content, Record, parts
from jouet.agents.lines import UNKNOWN, Lines
from jouet.agents.transcript import (
    Compaction,
    Header,
    Interrupt,
    Prompt,
    Request,
    Say,
    Step,
    Tokens,
    epoch,
)
from jouet.agents.wiring import wiring

FOLDER_MARKER = ".project_root"
WORKSPACE = re.compile(r"\*\*Workspace Directories:\*\*\n +- (.+)")
HOOK_CONTEXT = re.compile(r"(?s)\A(?:\s*<hook_context>.*?</hook_context>)++")
NOT_TYPED = ("<session_context>", "System: ", "[System")
NOTICES = ("info", "warning", "error")


def files(env: Mapping[str, str]) -> Iterable[Path]:
    projects = wiring("gemini", env).folder / "tmp"
    found = [*projects.glob("*/chats/session-*.json*"), *projects.glob("*/chats/*/*.json*")]
    chats = [path for path in found if path.suffix in (".json", ".jsonl")]
    # Gemini leaves the old file behind when it converts a chat, or renames a project's folder.
    chats.sort(key=lambda path: (path.suffix == ".jsonl", _marked_folder(path) is not None))
    return {path.stem: path for path in chats}.values()


def header(lines: Lines) -> Header | None:
    chat = records.description(lines)
    if chat is None or chat.session_id is None:
        return None
    cwd = _marked_folder(lines.path) or next(iter(chat.directories or ()), None) or _told(lines)
    parent = lines.path.parent.name if chat.kind == "subagent" else None
    return Header(chat.session_id, "gemini", cwd, epoch(chat.start_time), parent)


def steps(lines: Lines, header: Header) -> Iterator[Step]:
    # Hashes, because a checkpoint may write the oldest message again and so none can be forgotten.
    seen: set[int] = set()

    def is_new(*what: str | None) -> bool:
        before = len(seen)
        seen.add(hash(what))
        return len(seen) > before

    for line, message in records.messages(lines):
        at, said = epoch(message.timestamp), _text(message.display_content or message.content)
        if message.type not in ("user", "gemini", *NOTICES):
            lines.passed_over[UNKNOWN] += 1
            continue
        if message.tokens and message.id:
            yield _request(message.id, message.tokens, message, header, line)
        if said and is_new("text", message.id):
            yield from _spoken(message.type, said, header, line, at)
        for call in message.tool_calls or ():
            if is_new("call", call.id):
                yield calls.call(call, message, header, line)
            if call.status in calls.ENDED and is_new("result", call.id):
                yield calls.result(call, line)


def _request(id: str, used: records.Usage, message: Record, header: Header, line: int) -> Request:
    fresh = max(used.input - used.cached, 0) + used.tool
    tokens = Tokens(fresh, used.cached, 0, used.output + used.thoughts)
    at = epoch(message.timestamp)
    return Request(line, at, id, message.model, tokens, subagent=bool(header.parent))


def _spoken(kind: str, said: str, header: Header, line: int, at: float | None) -> Iterator[Step]:
    if kind == "gemini":
        yield Say(line, at, said)
    elif kind in NOTICES:
        if said == "Request cancelled.":
            yield Interrupt(line, at)
    elif said.rstrip("`\n ").endswith("</state_snapshot>"):
        yield Compaction(line, at)
    elif not header.parent:
        typed = HOOK_CONTEXT.sub("", said).strip()
        if typed and not typed.startswith(NOT_TYPED):
            yield Prompt(line, at, typed)


def _text(content: Content) -> str:
    return "".join(part.text for part in parts(content) if not part.thought)


def _marked_folder(chat: Path) -> str | None:
    for chats in chat.absolute().parents[:2]:
        if chats.name == "chats":
            with suppress(OSError):
                return os.fsdecode((chats.parent / FOLDER_MARKER).read_bytes()).strip() or None
    return None


def _told(lines: Lines) -> str | None:
    """The folder that the first message names, for a chat that was copied elsewhere."""
    named = (WORKSPACE.search(_text(record.content)) for _, record in lines.records(RECORD, 2))
    return next((found[1] for found in named if found), None)
