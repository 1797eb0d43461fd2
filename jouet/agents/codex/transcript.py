"""Read Codex's rollouts: what the model saw and said, among events that repeat much of it."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from msgspec.structs import astuple

from jouet.agents.codex.calls import Calls
from jouet.agents.codex.records import (
    BOOKKEEPING,
    RECORD,
    Counts,
    Payload,
    Record,
    Source,
    Subagent,
    Usage,
    text_of,
)
from jouet.agents.description import describe
from jouet.agents.json_lines import OPENING_LINES, UNKNOWN, Lines
from jouet.agents.transcript import (
    Branch,
    Compaction,
    Header,
    Interrupt,
    Prompt,
    Request,
    Say,
    Step,
    Tokens,
    ToolCall,
    epoch,
)
from jouet.base.errors import Precondition

PAUSE_SECONDS = 1
"""The copy is written at one go, so what comes after a pause is the fork's own."""


class Replay:
    def __init__(self, header: Header) -> None:
        self.id = header.id
        self.latest = header.started
        self.copying = False
        self.begun = False
        """The session has records of its own, so no copy can follow."""

    def holds(self, kind: str, payload: Payload, at: float | None) -> bool:
        """Whether this record, the next in the file, is the parent's."""
        if self.begun:
            return False
        if kind == "session_meta":
            foreign = payload.id != self.id
            self.copying |= foreign or bool(payload.forked_from_id)
            return foreign
        self.begun = not self.copying or self._is_own_turn(payload.turn_id) or self._paused(at)
        return not self.begun

    def _is_own_turn(self, turn: str | None) -> bool:
        started, forked = _time_in(turn or ""), _time_in(self.id)
        return bool(started and forked) and started >= forked

    def _paused(self, at: float | None) -> bool:
        before, self.latest = self.latest, max(self.latest or 0, at or 0)
        return bool(before and at and at - before > PAUSE_SECONDS)


def _time_in(id: str) -> str:
    """A version 7 UUID begins with when it was made, in digits that sort."""
    return id[:13] if id[14:15] == "7" else ""


class Meter:
    def __init__(self) -> None:
        self.total: Tokens | None = None
        self.reports_cache = True

    def added(self, counts: Counts) -> Tokens | None:
        """None for a count that only repeats the one before it."""
        total, last = counts.total_token_usage, counts.last_token_usage
        usage = last or total
        if usage is None:
            return None
        self.reports_cache = usage.cached_input_tokens is not None
        added = _tokens(usage)
        if total:
            before, self.total = self.total, _tokens(total)
            if before:
                pairs = zip(astuple(self.total), astuple(before), strict=True)
                growth = [now - then for now, then in pairs]
                # A count that has fallen was started again, and then only `last` can be believed.
                added = Tokens(*growth) if min(growth) >= 0 else added
        return added if added.total else None


def _tokens(usage: Usage) -> Tokens:
    read, written = usage.cached_input_tokens or 0, usage.cache_write_input_tokens
    return Tokens(max(usage.input_tokens - read - written, 0), read, written, usage.output_tokens)


STREAM_EVENTS = ("thread.started", "turn.started", "turn.completed", "item.completed")
CALLS = ("function_call", "custom_tool_call", "local_shell_call", "web_search_call")
OUTPUTS = ("function_call_output", "custom_tool_call_output")
ENDS = ("exec_command_end", "patch_apply_end")
COMPLETED = ("CommandExecution", "FileChange", "McpToolCall")

NOT_TYPED = re.compile(
    r"# AGENTS\.md instructions|Another language model started to solve|Warning: apply_patch was"
    r"|Warning: The maximum number of unified exec|</?image\b"
    r"|<(?:\w+_(?:context|instructions|notification)|turn_aborted|user_shell_command|user_action"
    r"|skill|hook_prompt|recommended_plugins)[ >]"
)
SPEEDS = {None: "", "default": "", "standard": "", "auto": "", "priority": "fast"}
"""These service tiers have another name as a speed."""
AFTER_EDITOR_CONTEXT = "## My request for Codex:"


def files(env: Mapping[str, str]) -> Iterator[Path]:
    home = describe("codex").folder(env)
    for folder in ("sessions", "archived_sessions"):
        for path in (home / folder).rglob("*.jsonl*"):
            # While Codex compresses a rollout, both files exist.
            if path.suffix == ".jsonl" or (
                path.suffix == ".zst" and not path.with_suffix("").exists()
            ):
                yield path


def header(lines: Lines) -> Header | None:
    for _, record in lines.records(RECORD, OPENING_LINES):
        if record.type in STREAM_EVENTS:
            raise Precondition(
                f"{lines.path} is a Codex event stream, not a transcript",
                hint="`jouet sessions --harness codex` lists the transcripts",
            )
        if record.type == "session_meta" and (meta := record.payload) and meta.id:
            started, commit = epoch(record.timestamp), meta.git.commit_hash if meta.git else None
            return Header(meta.id, "codex", meta.cwd, started, _parent(meta), commit=commit)
    return None


def steps(lines: Lines, header: Header) -> Iterator[Step]:
    rollout, replay = Rollout(header), Replay(header)
    for line, record in lines.records(RECORD):
        kind, payload, at = record.type, record.payload, epoch(record.timestamp)
        if kind in BOOKKEEPING:
            continue
        if payload is None:
            lines.passed_over[UNKNOWN] += 1
        elif replay.holds(kind, payload, at):
            # A fork's count of tokens goes on from its parent's.
            if payload.info:
                rollout.meter.added(payload.info)
        elif kind == "response_item":
            yield from rollout.item(payload, line, at)
        elif kind == "event_msg":
            yield from rollout.event(payload, line, at)
        elif kind in ("session_meta", "turn_context"):
            rollout.settle(payload)
            if payload.git and payload.git.branch:
                yield Branch(line, None, payload.git.branch)
        elif kind == "compacted":
            yield Compaction(line, at)
        else:
            lines.passed_over[UNKNOWN] += 1
    yield from rollout.calls.cells.rest()


def turn_folder(record: Record) -> str | None:
    return record.payload.cwd if record.type == "turn_context" and record.payload else None


def _parent(meta: Payload) -> str | None:
    role = meta.source.subagent if isinstance(meta.source, Source) else None
    spawn = role.thread_spawn if isinstance(role, Subagent) else None
    named = (spawn.parent_thread_id if spawn else None) or meta.parent_thread_id
    return (named or meta.forked_from_id) if role else None


class Rollout:
    """What earlier records have established, by which the next one is read."""

    def __init__(self, header: Header) -> None:
        self.id, self.cwd, self.subagent = header.id, header.cwd, bool(header.parent)
        self.model: str | None = None
        self.speed = ""
        self.requests = 0
        self.meter = Meter()
        self.calls = Calls()
        self.unechoed: tuple[str, str] | None = None
        """The last prompt and the kind of record that it came in, until the other kind has too."""

    @property
    def request(self) -> str:
        """Codex counts a request's tokens after the calls that it made."""
        return f"{self.id}:{self.requests}"

    def settle(self, context: Payload) -> None:
        self.cwd, self.model = context.cwd or self.cwd, context.model or self.model
        self.subagent |= isinstance(context.source, Source) and bool(context.source.subagent)

    def item(self, item: Payload, line: int, at: float | None) -> Iterator[Step]:
        if item.type in CALLS:
            yield from self.calls.call(self._blank_call(line, at), item)
        elif item.type in OUTPUTS:
            yield from self.calls.output(item, line, at)
        elif item.role == "user":
            yield from self._typed(item.content, "item", line, at)
        elif item.role == "assistant" and (text := text_of(item.content)):
            yield Say(line, at, text)

    def event(self, event: Payload, line: int, at: float | None) -> Iterator[Step]:
        item = event.item if event.type == "item_completed" else None
        if event.info:
            if tokens := self.meter.added(event.info):
                cached = self.meter.reports_cache
                made = Request(line, at, self.request, self.model, tokens, cached, self.subagent)
                made.speed = self.speed
                yield made
                self.requests += 1
        elif event.thread_settings:
            if (tier := event.thread_settings.service_tier) != "":
                self.speed = SPEEDS.get(tier, tier or "")
        elif event.type in ENDS:
            yield from self.calls.event(self._blank_call(line, at), event, None)
        elif item and item.type in COMPLETED:
            began = event.started_at_ms / 1000 if event.started_at_ms else None
            yield from self.calls.event(self._blank_call(line, at), item, began)
        elif event.type == "user_message":
            yield from self._typed(event.message, "event", line, at)
        elif item and item.type == "UserMessage":
            yield from self._typed(item.content, "event", line, at)
        elif event.type == "turn_aborted" and event.reason == "interrupted" and not self.subagent:
            yield Interrupt(line, at)

    def _blank_call(self, line: int, at: float | None) -> ToolCall:
        id = f"{self.id}:L{line}"
        return ToolCall(
            line, at, id, "other", "", self.request, cwd=self.cwd, subagent=self.subagent
        )

    def _typed(self, content: object, kind: str, line: int, at: float | None) -> Iterator[Step]:
        parts = [part.text for part in content] if isinstance(content, list) else [text_of(content)]
        own = (part for part in map(str.strip, parts) if part and not NOT_TYPED.match(part))
        text = "\n".join(own).rpartition(AFTER_EDITOR_CONTEXT)[2].strip()
        if self.subagent or not text:
            return
        if self.unechoed and self.unechoed[0] == text and self.unechoed[1] != kind:
            self.unechoed = None
        else:
            self.unechoed = text, kind
            yield Prompt(line, at, text)
