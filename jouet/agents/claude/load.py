"""What Claude Code puts into its prompts."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from msgspec import ValidationError

from jouet.agents import context_parts
from jouet.agents.claude.context_records import (
    BY_ATTACHMENT,
    LISTING,
    RECORD,
    TYPED,
    Block,
    Listings,
    Message,
    Record,
    of_skill,
    of_tool,
)
from jouet.agents.context_parts import Added, CachedForAnHour, Fact, Part, Used
from jouet.agents.description import Env, describe
from jouet.agents.json_lines import Lines
from jouet.agents.transcript import Header, ToolCall
from jouet.base.places import Places

SIGNATURE_PER_TOKEN = 4.3
"""Thinking is sent back whole, inside its signature, even where its text is not recorded."""

PROJECT_FILES = ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md")
COMMAND = re.compile(r"<command-name>/?([^<\s]++)")
# Older versions don't record what an attachment became. The model is known to be given these.
SENT = frozenset(
    {
        "diagnostics",
        "directory",
        "edited_text_file",
        "file",
        "hook_additional_context",
        "nested_memory",
        "queued_command",
        "selected_lines_in_ide",
    }
)


def facts(lines: Lines, header: Header) -> Iterator[Fact]:
    listings = Listings()
    for line, record in lines.records(RECORD):
        if record.is_sidechain and not header.parent:
            continue
        if record.message:
            if record.type == "assistant":
                yield from _from_model(record.message, line)
            elif record.type == "user" and (text := _text(record.message.content)):
                yield from _to_model(record, text, line)
        elif record.attachment or record.shape:
            with suppress(ValidationError, UnicodeDecodeError):
                yield from _attached(record, listings, line)


def owners(call: ToolCall) -> list[Part]:
    if call.name == "Skill" and call.subject:
        return [of_skill(call.subject.lstrip("/")), of_tool(call.name)]
    return [of_tool(call.name)]


def instruction_files(env: Env, project: Path | None) -> list[Path]:
    own = describe("claude").folder(env)
    paths = [own / "CLAUDE.md", *_rules(own)]
    for folder in (*reversed(project.parents), project) if project else ():
        paths += [*(folder / name for name in PROJECT_FILES), *_rules(folder / ".claude")]
    return context_parts.with_imports(paths, Places.of(env).home)


def skill_folders(env: Env, project: Path | None) -> list[Path]:
    ours = [folder / ".claude/skills" for folder in context_parts.down_to(project)]
    return [*ours, describe("claude").folder(env) / "skills"]


def _rules(folder: Path) -> list[Path]:
    """A rule that names paths is loaded only when one of them is read."""
    found = sorted((folder / "rules").rglob("*.md"))
    return [path for path in found if "paths" not in context_parts.front_matter(path)]


def _from_model(message: Message, line: int) -> Iterator[Fact]:
    writes = message.usage.cache_creation if message.usage else None
    if message.id and writes and writes.ephemeral_1h_input_tokens:
        yield CachedForAnHour(message.id, writes.ephemeral_1h_input_tokens)
    for block in [Block(message.content)] if isinstance(message.content, str) else message.content:
        if block.input:
            yield Added(line, "inputs", len(block.input))
        elif block.text:
            yield Added(line, "agent", len(block.text))
        else:
            sealed = len(block.signature) / SIGNATURE_PER_TOKEN * context_parts.CHARACTERS_PER_TOKEN
            yield Added(line, "thinking", max(int(sealed), len(block.thinking)))


def _to_model(record: Record, text: str, line: int) -> Iterator[Fact]:
    if record.is_compact_summary:
        yield Added(line, "agent", len(text))
    else:
        yield Added(line, "attachments" if record.is_meta else "user", len(text))
        if typed := COMMAND.search(text):
            yield Used(line, of_skill(typed[1]))


def _attached(record: Record, listings: Listings, line: int) -> Iterator[Fact]:
    if record.shape:
        yield from listings.shape(record.shape, line)
        return
    kind = TYPED.decode(record.attachment).type
    if kind in BY_ATTACHMENT:
        yield from BY_ATTACHMENT[kind](listings, LISTING.decode(record.attachment), line)
    elif record.rendered:
        yield Added(line, "attachments", sum(len(_text(one.content)) for one in record.rendered))
    elif kind in SENT:
        yield Added(line, "attachments", len(record.attachment))


def _text(content: str | list[Block]) -> str:
    return content if isinstance(content, str) else "".join([block.text for block in content])
