"""How each kind of item reads."""

from __future__ import annotations

from collections.abc import Iterator

from jouet.figures import duration
from jouet.sessions.categories import LABELS
from jouet.sessions.patterns import PATTERNS
from jouet.text import code, count, some
from jouet.wind.digest import model
from jouet.wind.digest.budget import Cut

TIMES, DASH = "\u00d7", "\u2014"
# Codex's ids start with the time, so fewer characters than this don't tell two apart.
SHORT_ID = 13


def overview(digest: model.Digest) -> Iterator[str]:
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


def signal(item: model.Signal) -> str:
    return f"{_at(item)} {code(item.command)} {item.detail}"


def correction(item: model.Correction) -> str:
    kind = item.kind + " (after an interrupt)" * (item.after_interrupt and item.kind != "redirect")
    said = f': "{item.text}"' if item.text else ""
    return f"{_at(item)} {kind}{said}" + (f" {DASH} after {code(item.after)}" if item.after else "")


def failure(item: model.Failure) -> str:
    outcome = "never worked" if item.failed == item.attempts else "failed last"
    error = item.error or (item.exit_code and f"exit {item.exit_code}")
    return (
        f"{_at(item)} {code(item.command)} failed {item.failed} of {item.attempts}, "
        f"{'then worked' if item.worked_later else outcome}{f': {error}' if error else ''}"
    )


def long_call(item: model.LongCall) -> str:
    return f"{_at(item)} {duration(item.seconds)} {code(item.command)}"


def category(item: model.Cost) -> str:
    return f"{_at(item)} {LABELS[item.name]}: {_spent(item)}"


def pattern(item: model.Cost) -> str:
    return f"{_at(item)} {PATTERNS[item.name].label}: {_spent(item)}. {item.advice}"


def repeat(item: model.Repeat) -> str:
    return f"{_at(item)} {code(item.what)} {TIMES}{item.count}"


def phase(item: model.Phase, cut: Cut) -> str:
    spent = _listed(
        item.seconds and duration(item.seconds),
        count(item.requests, "request"),
        f"{_amount(item.tokens)} tokens",
    )
    said = f'"{item.prompt}"' if item.prompt else "before any prompt"
    calls = [_activity(activity, cut) for activity in item.calls]
    return f"- {_at(item)} {said} ({spent})" + (f": {some(calls, cut.activities)}" if calls else "")


def shared(item: model.Shared) -> str:
    seen = some([f"{one.session[:SHORT_ID]} {_at(one)}" for one in item.seen], 3)
    return f"{item.kind} in {len(item.seen)} sessions: {code(item.what)} ({seen})"


def _activity(item: model.Activity, cut: Cut) -> str:
    examples = [code(example) for example in item.examples[: cut.examples] if example != item.name]
    notes = _listed(item.failed and f"{item.failed} failed", *examples)
    return item.name + f" {TIMES}{item.count}" * (item.count > 1) + f" ({notes})" * bool(notes)


def _spent(item: model.Cost) -> str:
    calls = item.count and count(item.count, "call")
    return _listed(f"{_amount(item.tokens)} tokens", item.seconds and duration(item.seconds), calls)


def _at(item: model.Item) -> str:
    first, last = item.lines
    return f"L{first}" if first == last else f"L{first}-{last}"


def _listed(*parts: object) -> str:
    return ", ".join(str(part) for part in parts if part)


def _amount(number: int) -> str:
    if number >= 999_500:
        return f"{number / 1e6:.1f}M"
    return f"{number / 1e3:.0f}k" if number >= 10_000 else str(number)
