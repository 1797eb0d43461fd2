"""Write a digest as text within a token budget.

No line starts with anything that a transcript said.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from string import ascii_lowercase
from typing import Any, NamedTuple

from jouet.base.text import code, count, duration, some
from jouet.sessions.call_categories import LABELS
from jouet.sessions.costly_habits import PATTERNS
from jouet.wind.digest import record
from jouet.wind.digest.record import Digest, Report, Shared

_PROSE = (ascii_lowercase + " ").encode()


class Cut(NamedTuple):
    items: int
    phases: int
    activities: int
    examples: int


STEPS = (
    Cut(40, 60, 12, 3),
    Cut(25, 40, 8, 1),
    Cut(20, 30, 6, 0),
    Cut(12, 20, 4, 0),
    Cut(8, 12, 4, 0),
    Cut(5, 6, 3, 0),
    Cut(3, 3, 2, 0),
    Cut(2, 0, 0, 0),
    Cut(1, 0, 0, 0),
    Cut(0, 0, 0, 0),
)


def tokens(text: str) -> int:
    """On the high side: one for three lowercase letters or spaces, and one for any other byte."""
    data = text.encode()
    others = len(data.translate(None, _PROSE))
    return others + (len(data) - others + 2) // 3


def fit(write: Callable[[Cut], str], budget: int) -> str | None:
    """The fullest text that fits, with the line end that follows it."""
    return next((text for text in map(write, STEPS) if tokens(text) < budget), None)


TIMES, DASH = "\u00d7", "\u2014"
# Codex's ids start with the time, so fewer characters than this don't tell two apart.
SHORT_ID = 13


def overview(digest: record.Digest) -> Iterator[str]:
    yield f"Transcript: {digest.transcript} ({count(digest.lines, 'line')})"
    if digest.passed_over:
        yield "Passed over: " + ", ".join(f"{n} {why}" for why, n in digest.passed_over.items())
    yield _listed(
        "Ran" + (f" in {code(digest.folder)}" if digest.folder else ""),
        digest.seconds and duration(digest.seconds),
        count(digest.prompts, "prompt"),
        count(digest.calls, "call"),
        count(digest.requests, "request"),
        digest.compactions and count(digest.compactions, "compaction"),
    )
    tokens, split = digest.tokens, digest.cache_split
    parts = f"{_amount(split.cache_read)} cache reads, {_amount(split.other)} other"
    if not split.requests:
        parts = "cache split unavailable"
    elif split.requests < digest.requests:
        parts += f", over {split.requests} of {digest.requests} requests"
    taken, given = _amount(tokens.total - tokens.output), _amount(tokens.output)
    yield f"Tokens: {taken} in ({parts}), {given} out"


def signal(item: record.Signal) -> str:
    return f"{_at(item)} {code(item.command)} {item.detail}"


def correction(item: record.Correction) -> str:
    kind = item.kind + " (after an interrupt)" * (item.after_interrupt and item.kind != "redirect")
    said = f': "{item.text}"' if item.text else ""
    return f"{_at(item)} {kind}{said}" + (f" {DASH} after {code(item.after)}" if item.after else "")


def failure(item: record.Failure) -> str:
    outcome = "never worked" if item.failed == item.attempts else "failed last"
    error = item.error or (item.exit_code and f"exit {item.exit_code}")
    return (
        f"{_at(item)} {code(item.command)} failed {item.failed} of {item.attempts}, "
        f"{'then worked' if item.worked_later else outcome}{f': {error}' if error else ''}"
    )


def long_call(item: record.LongCall) -> str:
    return f"{_at(item)} {duration(item.seconds)} {code(item.command)}"


def category(item: record.Cost) -> str:
    return f"{_at(item)} {LABELS[item.name]}: {_spent(item)}"


def pattern(item: record.Cost) -> str:
    return f"{_at(item)} {PATTERNS[item.name].label}: {_spent(item)}. {item.advice}"


def repeat(item: record.Repeat) -> str:
    return f"{_at(item)} {code(item.what)} {TIMES}{item.count}"


def phase_line(item: record.Phase, cut: Cut) -> str:
    spent = _listed(
        item.seconds and duration(item.seconds),
        count(item.requests, "request"),
        f"{_amount(item.tokens)} tokens",
    )
    said = f'"{item.prompt}"' if item.prompt else "before any prompt"
    calls = [_activity(activity, cut) for activity in item.calls]
    return f"- {_at(item)} {said} ({spent})" + (f": {some(calls, cut.activities)}" if calls else "")


def shared_line(item: record.Shared) -> str:
    seen = some([f"{one.session[:SHORT_ID]} {_at(one)}" for one in item.seen], 3)
    return f"{item.kind} in {len(item.seen)} sessions: {code(item.what)} ({seen})"


def _activity(item: record.Activity, cut: Cut) -> str:
    examples = [code(example) for example in item.examples[: cut.examples] if example != item.name]
    notes = _listed(item.failed and f"{item.failed} failed", *examples)
    return item.name + f" {TIMES}{item.count}" * (item.count > 1) + f" ({notes})" * bool(notes)


def _spent(item: record.Cost) -> str:
    calls = item.count and count(item.count, "call")
    return _listed(f"{_amount(item.tokens)} tokens", item.seconds and duration(item.seconds), calls)


def _at(item: record.Item) -> str:
    first, last = item.lines
    return f"L{first}" if first == last else f"L{first}-{last}"


def _listed(*parts: object) -> str:
    return ", ".join(str(part) for part in parts if part)


def _amount(number: int) -> str:
    if number >= 999_500:
        return f"{number / 1e6:.1f}M"
    return f"{number / 1e3:.0f}k" if number >= 10_000 else str(number)


class Section(NamedTuple):
    title: str
    field: str
    line: Callable[[Any], str]
    most: int | None = None


SECTIONS = (
    Section("jouet itself", "jouet", signal),
    Section("User corrections", "corrections", correction),
    Section("Failures", "failures", failure),
    Section("Long calls", "long_calls", long_call, 8),
    Section("Where tokens and time went", "categories", category),
    Section("Costly patterns", "patterns", pattern),
    Section("Files read repeatedly", "rereads", repeat, 10),
    Section("Commands typed out again", "retyped", repeat, 8),
)


def of(report: Report, budget: int) -> str:
    """What the sessions share has a budget of its own."""
    parts = [one(digest, budget) for digest in report.sessions]
    if report.shared:
        write = partial(_shared, report.shared, report.sessions)
        parts.insert(0, fit(write, budget) or write(Cut(0, 0, 0, 0)))
    return "\n\n".join(parts)


def one(digest: Digest, budget: int) -> str:
    return fit(lambda cut: "\n".join(_digest(digest, cut)), budget) or _least(digest)


def _digest(digest: Digest, cut: Cut) -> Iterator[str]:
    yield _title(digest)
    yield from overview(digest)
    for title, field, line, most in SECTIONS:
        yield from _list(title, getattr(digest, field), line, min(cut.items, most or cut.items))
    yield from _timeline(digest, cut)


def _least(digest: Digest) -> str:
    """What is printed whatever the budget."""
    counts = count(len(digest.corrections), "correction"), count(len(digest.failures), "failure")
    return f"{_title(digest)}\n… {', '.join(counts)} and the rest left out: {digest.transcript}"


def _title(digest: Digest) -> str:
    return f"# Session {digest.id} ({digest.harness}), redacted with {digest.redacted_with}"


def _list(title: str, items: Sequence[Any], line: Callable[[Any], str], most: int) -> Iterator[str]:
    if items:
        yield f"\n## {title} ({len(items)})"
        yield from (f"- {line(item)}" for item in items[:most])
    if len(items) > most:
        yield f"- … {len(items) - most} left out"


def _timeline(digest: Digest, cut: Cut) -> Iterator[str]:
    """The middle goes first: how a session began and ended says the most."""
    phases = digest.timeline
    if not phases:
        return
    yield f"\n## Timeline ({len(phases)})"
    start = (cut.phases + 1) // 2
    end = max(start, len(phases) - cut.phases // 2)
    yield from (phase_line(phase, cut) for phase in phases[:start])
    if gone := phases[start:end]:
        yield f"- … {count(len(gone), 'phase')} left out (L{gone[0].lines[0]}-{gone[-1].lines[1]})"
    yield from (phase_line(phase, cut) for phase in phases[end:])
    if cut.phases and any(len(a.examples) > cut.examples for p in phases for a in p.calls):
        yield f"- … {'further ' if cut.examples else ''}examples of calls left out"


def _shared(shared: Sequence[Shared], digests: Sequence[Digest], cut: Cut) -> str:
    title = f"# {len(digests)} sessions, redacted with {digests[0].redacted_with}"
    return "\n".join([title, *_list("What they share", shared, shared_line, cut.items)])
