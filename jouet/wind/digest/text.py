"""A digest as text within a budget. No line starts with anything that a transcript said."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

from jouet.text import count
from jouet.wind.digest import lines
from jouet.wind.digest.budget import Cut, fit
from jouet.wind.digest.model import Digest, Report, Shared


class Section(NamedTuple):
    title: str
    field: str
    line: Callable[[Any], str]
    most: int | None = None


SECTIONS = (
    Section("jouet itself", "jouet", lines.signal),
    Section("User corrections", "corrections", lines.correction),
    Section("Failures", "failures", lines.failure),
    Section("Long calls", "long_calls", lines.long_call, 8),
    Section("Where tokens and time went", "categories", lines.category),
    Section("Costly patterns", "patterns", lines.pattern),
    Section("Files read repeatedly", "rereads", lines.repeat, 10),
    Section("Commands typed out again", "retyped", lines.repeat, 8),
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
    yield from lines.overview(digest)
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
    yield from (lines.phase(phase, cut) for phase in phases[:start])
    if gone := phases[start:end]:
        yield f"- … {count(len(gone), 'phase')} left out (L{gone[0].lines[0]}-{gone[-1].lines[1]})"
    yield from (lines.phase(phase, cut) for phase in phases[end:])
    if cut.phases and any(len(a.examples) > cut.examples for p in phases for a in p.calls):
        yield f"- … {'further ' if cut.examples else ''}examples of calls left out"


def _shared(shared: Sequence[Shared], digests: Sequence[Digest], cut: Cut) -> str:
    title = f"# {len(digests)} sessions, redacted with {digests[0].redacted_with}"
    return "\n".join([title, *_list("What they share", shared, lines.shared, cut.items)])
