"""Tell a new user what jouet would have stopped or saved in their own recent sessions."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from jouet.agents.transcript import ToolCall
from jouet.base.caller import Caller
from jouet.base.errors import Failed
from jouet.base.text import count, printable, shorten
from jouet.rules import library, replay
from jouet.rules.cache import Cache
from jouet.rules.judge import judge
from jouet.rules.verdict import Verdict
from jouet.sessions.catalog import Headcount, Listed

SECONDS = 15
WEEK_SECONDS = 7 * 86_400
RULES_SHOWN = 4
MOST_SHOWN = 48
SAVING_RULES = frozenset({"discard-work", "files.delete-unsaved"})
# Nobody knows what was uncommitted then. With these facts, a rule that saves work always speaks.
SOME_WORK = {"uncommitted": ["a"], "untracked": ["b"], "stashes": ["c"], "unsaved": ["d"]}


@dataclass(slots=True)
class Look:
    read: list[Listed] = field(default_factory=list)
    calls: int = 0
    saved: int = 0
    stopped: Counter[str] = field(default_factory=Counter)
    """The calls, by the first rule that would have denied each or asked about it."""
    examples: dict[str, str] = field(default_factory=dict)

    def add(self, call: ToolCall, verdict: Verdict) -> None:
        self.calls += 1
        names = [firing.name for firing in verdict.firings if firing.mode != "warn"]
        if rule := next((name for name in names if name not in SAVING_RULES), None):
            self.stopped[rule] += 1
            text = call.command or " ".join((call.name, *call.paths))
            self.examples[rule] = min(self.examples.get(rule, text), text, key=len)
        elif any(firing.name in SAVING_RULES for firing in verdict.firings):
            self.saved += 1


def take(caller: Caller, transcripts: Sequence[Listed]) -> Look:
    """Judge the calls of as many transcripts as there is time for, in the order given."""
    look, deadline = Look(), time.monotonic() + SECONDS
    rules, cache = library.in_force(caller, write_cache=True), Cache(caller)
    seen: set[tuple[str, float | None]] = set()  # A resumed session repeats earlier calls.
    for listed in transcripts:
        if time.monotonic() > deadline:
            break
        look.read.append(listed)
        with suppress(Failed):  # The import has named the files that can't be read.
            for _, call, case in replay.cases_in(caller, listed.path):
                if (call.id, call.at) not in seen:
                    seen.add((call.id, call.at))
                    likely = cache.candidates(case.line)
                    likely = list(rules) if likely is None else likely
                    look.add(call, judge(case, likely, SOME_WORK, as_configured=True))
    return look


def lines(look: Look, hide: Callable[[str], str]) -> Iterator[str]:
    whose = Headcount.of([one.header for one in look.read])
    calls_read = f"{count(look.calls, 'tool call')} in your latest {whose}"
    if not (look.stopped or look.saved):
        yield from [f"jouet's rules found nothing risky in the {calls_read}."] * bool(look.calls)
        return
    yield f"Of {calls_read}, jouet would have"
    if look.stopped:
        yield f"- stopped {look.stopped.total():,}, or asked you first"
    for rule, calls in look.stopped.most_common(RULES_SHOWN):
        example = shorten(printable(" ".join(hide(look.examples[rule]).split())), MOST_SHOWN)
        yield f"    {calls:>3} {rule}: {example}"
    if look.saved:
        yield f"- saved your work before {look.saved:,} that delete or discard files"


def weeks_covering(transcripts: Sequence[Listed], now: float) -> int:
    """Count the weeks back to the start of the oldest, and the one that is under way."""
    oldest = min(one.header.started or one.modified for one in transcripts)
    return int((now - oldest) // WEEK_SECONDS) + 2
