"""Codex's rollouts: what the model saw and said, among events that repeat much of it."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from jouet.agents.codex.calls import Calls
from jouet.agents.codex.forks import Replay
from jouet.agents.codex.records import BOOKKEEPING, RECORD, Payload, Source, Subagent, text_of
from jouet.agents.codex.usage import Meter
from jouet.agents.lines import OPENING_LINES, UNKNOWN, Lines
from jouet.agents.transcript import (
    Compaction,
    Header,
    Interrupt,
    Prompt,
    Request,
    Say,
    Step,
    ToolCall,
    epoch,
)
from jouet.agents.wiring import wiring
from jouet.errors import Precondition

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
AFTER_EDITOR_CONTEXT = "## My request for Codex:"


def files(env: Mapping[str, str]) -> Iterator[Path]:
    home = wiring("codex", env).folder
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
            return Header(meta.id, "codex", meta.cwd, epoch(record.timestamp), _parent(meta))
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
        elif kind == "compacted":
            yield Compaction(line, at)
        else:
            lines.passed_over[UNKNOWN] += 1
    yield from rollout.calls.cells.rest()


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
                yield Request(line, at, self.request, self.model, tokens, cached, self.subagent)
                self.requests += 1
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
