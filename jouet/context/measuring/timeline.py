"""Follow a transcript's model calls, and where each part of their input grew or shrank."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from sys import intern

from msgspec import Struct

from jouet import agents
from jouet.agents import context_parts
from jouet.agents.context_parts import Added, Complete, Kind, Loaded, Part, Used
from jouet.agents.transcript import Compaction, Header, Request, ToolCall
from jouet.base.redact import redact
from jouet.base.text import shorten
from jouet.context.prices import Tariff
from jouet.sessions import call_categories
from jouet.sessions.reading import Session, Use

OF_A_SERVER = "mcp:"
FILE_NAME = re.compile(r"(?<![\w.-])[\w-]++(?:\.[A-Za-z]\w*+)++")
COMMAND_CHARACTERS = 300
"""Beyond these, a command is mostly a script or a message, whose dotted words are not files."""


def kind(use: Use, owners: Sequence[Part]) -> str:
    if owners and (owners[0][0] == "server" or use.call.tool == "mcp"):
        return OF_A_SERVER + owners[0][1]
    return call_categories.of(use)


def lives(
    uses: Sequence[Use], index: Mapping[str, int], end_of: Callable[[int], int]
) -> Iterator[tuple[Use, int, int, int]]:
    """Each use, with the prompts that asked for it, last used it, and first did without it.

    An output is used by the next prompt, and by any later one whose call names the same file.
    """
    last: dict[tuple[int, str], int] = {}
    for use in reversed(uses):
        asked, end = index[use.call.request or ""], end_of(use.call.line)
        used = asked + 1
        for name in files_named(use.call):
            used = max(used, last.setdefault((end, name), asked))
        yield use, asked, used, end


def files_named(call: ToolCall) -> list[str]:
    if call.command:
        return FILE_NAME.findall(call.command, 0, COMMAND_CHARACTERS)
    return [path.rpartition("/")[2] for path in call.paths]


SHORT_SECONDS, LONG_SECONDS = 300, 3600


def explain(prompts: list[Prompt], compacted: set[int]) -> None:
    """`prompts` are one conversation's, and `compacted` those that follow a compaction."""
    lifetime = SHORT_SECONDS
    for at, prompt in enumerate(prompts):
        before = prompts[at - 1]
        if at == 0:
            prompt.cause = "first_call"
        elif at in compacted:
            prompt.cause = "compaction"
        elif prompt.model != before.model:
            prompt.cause = "model_change"
        elif (pause := prompt.at - before.at) > lifetime:
            prompt.cause = "long_pause" if pause > LONG_SECONDS else "short_pause"
        if prompt.tokens[2]:
            lifetime = LONG_SECONDS if prompt.cache_write_1h else SHORT_SECONDS


ABOUT_CHARACTERS = 100


class Prompt(Struct, array_like=True, gc=False):
    at: float
    model: str
    tokens: tuple[int, int, int, int]
    cache_write_1h: int
    tariff: Tariff
    growth: dict[int, int]
    """By how many characters each part differs from the prompt before. Parts go by number."""
    need: dict[int, int]
    """The same for the characters of output that the agent has yet to use."""
    used: set[int]
    cause: str = "other"
    branch: str = ""


class Timeline(Struct, array_like=True):
    parts: list[tuple[Kind, str, str]]
    """The kind, name and description of each."""
    prompts: list[Prompt]
    apart: int
    """From here on come the calls of subagents and advisors, which carried none of the parts."""


class PromptFacts:
    """What a transcript's records say of the prompts, collected while its steps are read."""

    def __init__(self, header: Header) -> None:
        self.loader = agents.context_of(header.harness)
        self.finder = self.loader.Facts(header) if self.loader else None
        self.found: list[context_parts.Fact] = []

    def watch(self, line: int, record: object) -> None:
        for fact in self.finder.of(line, record) if self.finder else ():
            if isinstance(fact, Loaded):
                fact.about = intern(fact.about)  # The same tools are described many times.
            self.found.append(fact)


class Builder:
    def __init__(self, session: Session, facts: PromptFacts, ended: float) -> None:
        direct = [request for request in session.requests if not request.aside]
        own = [request for request in direct if not request.subagent] or direct
        self.index = {request.id: index for index, request in enumerate(own)}
        self.requests = own + [one for one in session.requests if one.id not in self.index]
        self.prompts = [_prompt(request, ended) for request in self.requests]
        names = {branch.name: redact(branch.name) for branch in session.branches}
        for prompt, request in zip(self.prompts, self.requests, strict=True):
            prompt.branch = names.get(session.branch_at(request.line), "")
        self.lines = [request.line for request in own]
        self.compactions = [compaction.line for compaction in session.compactions]
        self.complete: set[Kind] = set()
        self.numbers: dict[Part, int] = defaultdict(lambda: len(self.numbers))
        self.about: dict[Part, str] = {}
        self.owners: dict[str, list[Part]] = {}

        loader = facts.loader
        self._take(facts.found)
        uses = [use for use in session.uses if use.call.request in self.index]
        for use, asked, used, end in lives(uses, self.index, self._end):
            owners = self.owners.get(use.call.id) or (loader.owners(use.call) if loader else [])
            self.prompts[asked].used.update([self.numbers[part] for part in owners])
            if use.result:
                part: Part = "output", kind(use, owners)
                self._carry(part, use.result.size, asked + 1, end, used + 1)

    def timeline(self) -> Timeline:
        parts = [(*part, brief(self.about.get(part, ""))) for part in self.numbers]
        explain(self.prompts[: len(self.lines)], set(map(self._next, self.compactions)))
        return Timeline(parts, self.prompts, len(self.lines))

    def _take(self, facts: Iterable[context_parts.Fact]) -> None:
        sizes: dict[tuple[Part, str], int] = {}
        added: list[Added] = []
        for fact in facts:
            if isinstance(fact, Added):
                added.append(fact)
            elif isinstance(fact, Loaded):
                before = sizes.get((fact.part, fact.piece), 0)
                sizes[fact.part, fact.piece] = fact.characters
                self._carry(fact.part, fact.characters - before, self._next(fact.line))
                self.about[fact.part] = self.about.get(fact.part) or fact.about
            elif isinstance(fact, Used):
                self._use(fact)
            elif isinstance(fact, Complete):
                self.complete.update(fact.kinds)
            elif isinstance(fact, Compaction):
                self.compactions.append(fact.line)
        self.compactions.sort()
        for one in added:
            first = self._next(one.line) + one.early
            self._carry((one.kind, ""), one.characters, first, self._end(one.line))

    def _use(self, used: Used) -> None:
        if used.call:
            self.owners[used.call] = [used.part]
        elif (index := self._next(used.line)) < len(self.lines):
            self.prompts[index].used.add(self.numbers[used.part])

    def _next(self, line: int) -> int:
        """The first prompt after a line."""
        return bisect_right(self.lines, line)

    def _end(self, line: int) -> int:
        """The first prompt that a compaction has relieved of what is on a line."""
        later = bisect_right(self.compactions, line)
        if later == len(self.compactions):
            return len(self.lines)
        return self._next(self.compactions[later])

    def _carry(
        self, part: Part, characters: int, first: int, end: int | None = None, unused: int = 0
    ) -> None:
        """From the prompt `first` until `end`. It is needed until `unused`."""
        count = len(self.lines)
        end = count if end is None else end
        if not characters or first >= end:
            return
        number = self.numbers[part]
        _add(self.prompts[first].growth, number, characters)
        if end < count:
            _add(self.prompts[end].growth, number, -characters)
        if unused > first:
            _add(self.prompts[first].need, number, characters)
            if (unused := min(unused, end)) < count:
                _add(self.prompts[unused].need, number, -characters)


def _add(sums: dict[int, int], number: int, characters: int) -> None:
    sums[number] = sums.get(number, 0) + characters


def _prompt(request: Request, ended: float) -> Prompt:
    used = request.tokens
    tokens = used.input, used.cache_read, used.cache_write, used.output
    hour, tariff = min(request.cache_write_1h, used.cache_write), Tariff.of(request)
    return Prompt(request.at or ended, request.model or "", tokens, hour, tariff, {}, {}, set())


@lru_cache(1024)
def brief(about: str) -> str:
    return shorten(redact(about.strip().partition("\n")[0]), ABOUT_CHARACTERS)
