"""Claude Code's transcripts: one record a line, and one for each block of a message."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from jouet.agents.claude import calls
from jouet.agents.claude.records import BOOKKEEPING, RECORD, Block, Message, Origin, Record
from jouet.agents.lines import OPENING_LINES, UNKNOWN, Lines
from jouet.agents.recent import Recent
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

SESSION_ID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
INTERRUPTION = "[Request interrupted by user"
# The user's own words may follow one of these.
PREAMBLE = re.compile(r"(?s)(?:\s*<(system-reminder|ide_\w+)>.*?</\1>)*+\s*")
NOT_TYPED = re.compile(
    r"<(?:(?:local-)?command-\w+|bash-\w+|task-notification|teammate-message|system-reminder"
    r"|user-memory-input|[\w-]+-hook|tick)[ >]"
    r"|This session is being continued from a previous|Caveat: The messages below were generated"
    r"|Base directory for this skill:|\w+ hook feedback:|\[Image[: ][^\n\]]*\]$"
)


def files(env: Mapping[str, str]) -> Iterator[Path]:
    projects = wiring("claude", env).folder / "projects"
    yield from projects.glob("*/*.jsonl")
    yield from projects.glob("*/*/subagents/**/agent-*.jsonl")


def header(lines: Lines) -> Header | None:
    if not any(_is_ours(record) for _, record in lines.records(RECORD, OPENING_LINES)):
        return None
    name = lines.path.name.partition(".")[0]
    said = (record for _, record in lines.records(RECORD) if record.message and record.session_id)
    first = next(said, None)
    if first is None:
        return Header(name, "claude")
    started = epoch(first.timestamp)
    if first.is_sidechain and (first.agent_id or name.startswith("agent-")):
        own = f"agent-{first.agent_id}" if first.agent_id else name
        return Header(own, "claude", first.cwd, started, parent=first.session_id)
    # A resumed session begins with copies of records that bear the earlier session's id.
    own = name if SESSION_ID.fullmatch(name) else first.session_id or name
    return Header(own, "claude", first.cwd, started)


def steps(lines: Lines, header: Header) -> Iterator[Step]:
    tools: Recent[str] = Recent()
    counted = None
    for line, record in lines.records(RECORD):
        if record.type in BOOKKEEPING:
            continue
        if record.type == "progress":
            nested = record.data.message if record.data else None
            if not (record.data and isinstance(nested, Record)):
                continue
            nested.is_sidechain, nested.agent_id = True, record.data.agent_id
            nested.cwd, record = nested.cwd or record.cwd, nested
        inline = record.is_sidechain and not header.parent
        if inline and _has_own_file(record.agent_id, lines.path):
            continue
        kind, message = record.type, record.message
        if kind == "assistant" and message:
            # Most blocks only repeat the usage of the block before.
            if message.id and (message.id, message.usage) == counted:
                message.usage = None
            else:
                counted = message.id, message.usage
            yield from _from_model(record, message, line, tools, speaks=not inline)
        elif kind == "user" and message:
            yield from _to_model(record, message, line, tools)
        elif kind == "attachment":
            yield from _queued(record, line)
        elif kind == "system":
            if record.subtype == "compact_boundary" and not inline:
                yield Compaction(line, epoch(record.timestamp))
        else:
            lines.passed_over[UNKNOWN] += 1


def _is_ours(record: Record) -> bool:
    if record.type in ("user", "assistant"):
        return bool(record.session_id and record.message)
    known = record.type in BOOKKEEPING and bool(record.session_id or record.leaf_uuid)
    return known or record.type == "file-history-snapshot"


def _has_own_file(agent: str | None, path: Path) -> bool:
    """A subagent's own file has the whole of what its parent's shows a part of."""
    folders = (path.parent / path.name.partition(".")[0] / "subagents", path.parent)
    return bool(agent) and any(os.path.exists(f"{at}/agent-{agent}.jsonl") for at in folders)


def _from_model(
    record: Record, message: Message, line: int, tools: Recent[str], *, speaks: bool
) -> Iterator[Step]:
    if message.model == "<synthetic>":
        return
    at = epoch(record.timestamp)
    request = message.id or record.uuid or f"{record.session_id}:{line}"
    if usage := message.usage:
        tokens = Tokens(
            usage.input_tokens or 0,
            usage.cache_read_input_tokens or 0,
            usage.cache_creation_input_tokens or 0,
            usage.output_tokens or 0,
        )
        cache_reported = usage.cache_read_input_tokens is not None
        yield Request(line, at, request, message.model, tokens, cache_reported, record.is_sidechain)
    for block in _blocks(message.content):
        if block.type == "tool_use":
            tools[block.id] = block.name
            call = calls.call(block, record, line, at)
            call.request = request
            yield call
        elif block.text and speaks:
            yield Say(line, at, block.text)


def _to_model(record: Record, message: Message, line: int, tools: Recent[str]) -> Iterator[Step]:
    at, blocks = epoch(record.timestamp), _blocks(message.content)
    has_text = False
    for block in blocks:
        if block.type == "tool_result":
            yield calls.result(block, record, tools.get(block.tool_use_id, ""), line, at)
        elif block.text:
            has_text = True
    if has_text and not (record.is_sidechain or record.is_meta or record.is_compact_summary):
        yield from _typed(blocks, record.origin, line, at)


def _queued(record: Record, line: int) -> Iterator[Step]:
    """What the user types while the agent works reaches it as an attachment."""
    sent = record.attachment
    if not sent or sent.type != "queued_command" or sent.command_mode != "prompt":
        return
    if not (sent.is_meta or record.is_sidechain):
        yield from _typed(_blocks(sent.prompt), sent.origin, line, epoch(record.timestamp))


def _typed(
    blocks: list[Block], origin: Origin | None, line: int, at: float | None
) -> Iterator[Step]:
    if origin and origin.kind != "human":
        return
    typed = []
    for text in [block.text for block in blocks if block.text]:
        preamble = PREAMBLE.match(text)
        text = text[preamble.end() if preamble else 0 :].rstrip()
        if text.startswith(INTERRUPTION):
            yield Interrupt(line, at)
            text = text.partition("]")[2].lstrip()
        if text and not NOT_TYPED.match(text):
            typed.append(text)
    if typed:
        yield Prompt(line, at, "\n".join(typed))


def _blocks(content: str | list[Block]) -> list[Block]:
    return [Block("text", content)] if isinstance(content, str) else content
