"""Add a transcript up by day and model, in the form that is cached."""

from __future__ import annotations

import time
from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import date
from itertools import groupby
from pathlib import Path

import msgspec
from msgspec import Raw, Struct

from jouet.agents.context_parts import Kind
from jouet.agents.json_lines import Lines
from jouet.agents.transcript import Header, Tokens
from jouet.base.redact import for_folder, redact
from jouet.context.measuring.measured import Carried, Day
from jouet.context.measuring.timeline import Builder, Prompt, PromptFacts, Timeline
from jouet.context.prices import Tariff
from jouet.sessions import reading
from jouet.sessions.store import fingerprint


class Level:
    """The area under a number that changes at some prompts and holds between them."""

    def __init__(self) -> None:
        self.value = self.since = self.area = self.prompts = 0

    def change(self, index: int, by: int = 0) -> None:
        if self.value > 0:
            self.area += self.value * (index - self.since)
            self.prompts += index - self.since
        self.value += by
        self.since = index

    def take(self, index: int) -> tuple[int, int]:
        """The area since it was last taken, and over how many prompts."""
        self.change(index)
        taken, self.area, self.prompts = (self.area, self.prompts), 0, 0
        return taken


class Sums:
    def __init__(self) -> None:
        self.prompts: list[Prompt] = []
        self.characters: Counter[int] = Counter()
        self.carrying: Counter[int] = Counter()
        self.needed: Counter[int] = Counter()


def of(timeline: Timeline, counted: Sequence[bool] | None = None) -> list[Day]:
    """Sizes are only in characters, and a part that was used but never seen has no prompts."""
    prompts = timeline.prompts
    keys = [
        (date.fromtimestamp(prompt.at), prompt.model, prompt.tariff, prompt.branch)
        if counted is None or counted[at]
        else None
        for at, prompt in enumerate(prompts)
    ]
    sizes: dict[int, Level] = defaultdict(Level)
    needs: dict[int, Level] = defaultdict(Level)
    days: dict[tuple[date, str, Tariff, str], Sums] = defaultdict(Sums)
    for (key, own), run in groupby(range(len(keys)), lambda at: (keys[at], at < timeline.apart)):
        sums = days[key] if key else Sums()
        for at in run:
            sums.prompts.append(prompt := prompts[at])
            for number, by in prompt.growth.items():
                sizes[number].change(at, by)
            for number, by in prompt.need.items():
                needs[number].change(at, by)
            for number in prompt.used:
                sums.needed[number] += 1
        if own:
            for number, level in sizes.items():
                characters, carrying = level.take(at + 1)
                sums.characters[number] += characters
                sums.carrying[number] += carrying
            for number, level in needs.items():
                sums.needed[number] += level.take(at + 1)[0]
    return [_day(*key, days[key], timeline) for key in sorted(days)]


def _day(
    when: date, model: str, tariff: Tariff, branch: str, sums: Sums, timeline: Timeline
) -> Day:
    carried = []
    for number in sorted(+sums.characters | +sums.needed):
        kind, name, about = timeline.parts[number]
        characters, prompts = sums.characters[number], sums.carrying[number]
        needed = sums.needed[number]
        if kind == "output":
            needed = round(prompts * needed / characters)
        carried.append(Carried(kind, name, prompts, 0, needed, about=about, characters=characters))
    tokens = Tokens(*map(sum, zip(*(prompt.tokens for prompt in sums.prompts), strict=True)))
    for_an_hour = sum(prompt.cache_write_1h for prompt in sums.prompts)
    written = Counter[str]()
    for prompt in sums.prompts:
        written[prompt.cause] += prompt.tokens[2]
    calls, rewrites = len(sums.prompts), dict(+written)
    return Day(when, model, calls, tokens, for_an_hour, carried, rewrites, tariff, branch)


TIMELINE = msgspec.msgpack.Decoder(Timeline)


class Tally(Struct, array_like=True, gc=False):
    header: Header
    ended: float
    worked: bool
    """The agent said or did something."""
    complete: set[Kind]
    """The kinds of which the transcript names every part."""
    keys: list[int]
    """One for each prompt, and the same in every transcript that holds it."""
    first: float
    last: float
    zone: int
    """The offset from UTC by which `days` were told apart."""
    days: list[Day]
    timeline: Raw
    """Decoded only when some prompts must be left out."""
    title: str = ""
    branch: str = ""
    """The last that it was on."""

    def unseen(self, seen: set[int], since: float, until: float) -> list[Day]:
        """The days of the prompts that are in the period and not in `seen`. They join `seen`."""
        if self.last < since or self.first >= until:
            return []
        inside = since <= self.first and self.last < until
        if inside and self.zone == _zone(self.ended) and seen.isdisjoint(self.keys):
            seen.update(self.keys)
            return self.days
        timeline = TIMELINE.decode(self.timeline)
        pairs = zip(self.keys, timeline.prompts, strict=True)
        counted = [since <= prompt.at < until and key not in seen for key, prompt in pairs]
        seen.update(self.keys)
        return of(timeline, counted)


def of_file(path: Path) -> Tally:
    reader, header = reading.identify(path)
    facts = PromptFacts(header)
    session = reading.gather(reader, header, Lines(path, facts.watch), texts=False)
    ended = session.ended or path.stat().st_mtime
    with for_folder(header.cwd):
        built = Builder(session, facts, ended)
        timeline = built.timeline()
        title, branch = session.title, redact(session.branch_at(session.lines))
    times = [prompt.at for prompt in timeline.prompts] or [ended]
    return Tally(
        session.header,
        ended,
        bool(session.uses or session.says),
        built.complete,
        [fingerprint(request.id) for request in built.requests],
        min(times),
        max(times),
        _zone(ended),
        of(timeline),
        Raw(msgspec.msgpack.encode(timeline)),
        title,
        branch,
    )


def _zone(at: float) -> int:
    return time.localtime(at).tm_gmtoff
