"""Reduce a transcript to the sizes and times that a replay needs. It holds no text."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections import Counter
from pathlib import Path

from msgspec import Struct

from jouet import agents
from jouet.agents.context_parts import Added
from jouet.agents.json_lines import Lines
from jouet.agents.routes import Api
from jouet.agents.transcript import Compaction, Request, Tokens
from jouet.context.measuring.timeline import PromptFacts, files_named
from jouet.context.prices import Tariff
from jouet.sessions import call_categories, reading
from jouet.sessions.store import fingerprint


class ToolUse(Struct, array_like=True, gc=False):
    """Its sizes are in characters, and each file is a hash of the file's name."""

    result: int
    given: int
    is_kept: bool
    reads: list[int]
    edits: list[int]


class ModelCall(Struct, array_like=True, gc=False):
    key: int
    at: float
    model: str
    tokens: Tokens
    cache_write_1h: int
    tariff: Tariff
    uses: list[ToolUse]
    thinking: int = 0
    """In characters, four to a token."""
    starts_turn: bool = False
    follows_compaction: bool = False

    @property
    def input(self) -> int:
        return self.tokens.total - self.tokens.output


class Trace(Struct, array_like=True, gc=False):
    agent: str
    is_subagent: bool
    calls: list[ModelCall]
    api: Api = "anthropic"


def of_file(path: Path) -> Trace:
    reader, header = reading.identify(path)
    agent = agents.find(header.harness)
    if not (agent and (route := agent.route)):
        return Trace(header.harness, False, [])
    facts = PromptFacts(header)
    session = reading.gather(reader, header, Lines(path, facts.watch), texts=False)
    direct = [one for one in session.requests if not one.aside and one.tokens.total]
    requests = [one for one in direct if not one.subagent] or direct
    calls = {request.id: _model_call(request) for request in requests}
    ordered, lines = list(calls.values()), [request.line for request in requests]

    given = Counter[int]()
    for fact in (fact for fact in facts.found if isinstance(fact, Added)):
        made_by = bisect_right(lines, fact.line) - 1
        if fact.kind == "inputs":
            given[fact.line] += fact.characters
        elif fact.kind == "thinking" and route.RECORDS_THINKING and made_by >= 0:
            ordered[made_by].thinking += fact.characters
    for use in session.uses:
        if call := calls.get(use.call.request or ""):
            is_kept = route.keeps(use.call.name, use.command)
            call.uses.append(_tool_use(use, given.pop(use.call.line, 0), is_kept))

    compactions = [*session.compactions, *(f for f in facts.found if isinstance(f, Compaction))]
    after_compaction = {bisect_left(lines, one.line) for one in compactions}
    after_prompt = {bisect_left(lines, one.line) for one in session.prompts}
    for at, call in enumerate(ordered):
        call.follows_compaction, call.starts_turn = at in after_compaction, at in after_prompt
    is_subagent = bool(header.parent) or any(one.subagent for one in requests)
    return Trace(header.harness, is_subagent, ordered, route.API)


def _model_call(request: Request) -> ModelCall:
    key, at, model = fingerprint(request.id), request.at or 0, request.model or ""
    return ModelCall(key, at, model, request.tokens, request.cache_write_1h, Tariff.of(request), [])


def _tool_use(use: reading.Use, given: int, is_kept: bool) -> ToolUse:
    files, kind = list(map(fingerprint, files_named(use.call))), call_categories.of(use)
    reads, edits = (files if kind == one else [] for one in ("reads", "edits"))
    return ToolUse(use.result.size if use.result else 0, given, is_kept, reads, edits)
