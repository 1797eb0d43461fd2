"""Where a session's time and tokens went."""

from __future__ import annotations

from jouet.agents.transcript import Tokens
from jouet.sessions import costs as session_costs
from jouet.sessions.session import Session
from jouet.wind.digest.calls import Calls, span
from jouet.wind.digest.model import CacheSplit, Cost, LongCall

LONG_CALL_SECONDS = 30


def between(start: float | None, end: float | None) -> float | None:
    return None if start is None or end is None else round(max(end - start, 0), 3)


def long_calls(calls: Calls) -> list[LongCall]:
    """The time until a refusal is the user's, and is left out."""
    found = [
        LongCall(span([call]), calls.label(call), round(seconds, 3))
        for call in calls.all
        if (seconds := call.use.seconds or 0) >= LONG_CALL_SECONDS
        and not (call.use.result and call.use.result.ending == "refused")
    ]
    return sorted(found, key=lambda call: -call.seconds)


def costs(session: Session) -> tuple[list[Cost], list[Cost]]:
    """The audit's categories and its patterns."""
    charges = []
    lines: dict[str | None, list[int]] = {}
    for payer, its_charges in session_costs.attribute(session):
        charges += its_charges
        for charge in its_charges:
            lines.setdefault(charge.category, []).append(charge.line or getattr(payer, "line", 0))
    total = session_costs.total(charges)
    return (
        [
            Cost(_ends(lines[c.name]), c.name, c.calls, c.tokens, c.seconds)
            for c in total.categories
        ],
        [
            Cost(_ends(p.lines), p.name, p.count, p.tokens, p.seconds, p.advice)
            for p in total.patterns
        ],
    )


def cache_split(session: Session) -> CacheSplit:
    reported = [request.tokens for request in session.requests if request.cache_reported]
    total = sum(reported, Tokens())
    return CacheSplit(len(reported), total.cache_read, total.input + total.cache_write)


def _ends(lines: list[int]) -> tuple[int, int]:
    return min(lines), max(lines)
