"""Where one session's tokens and time went.

A model request is paid for once, so its tokens are shared equally among the calls that it made,
and a request that made none is a reply.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator

from msgspec import Struct

from jouet.agents.transcript import Request
from jouet.sessions import categories, patterns, timeshare
from jouet.sessions.session import Session, Use


class Charge(Struct, array_like=True, gc=False):
    """One call's share, or a whole reply."""

    category: str | None
    """None for a pattern's claim on tokens that other charges have put in their categories."""
    tokens: int
    seconds: float = 0
    calls: int = 0
    pattern: str | None = None
    line: int = 0


class Category(Struct):
    name: str
    tokens: int = 0
    seconds: float = 0
    calls: int = 0


class Pattern(Struct):
    name: str
    advice: str
    count: int = 0
    tokens: int = 0
    seconds: float = 0
    lines: list[int] = []


class Costs(Struct):
    """Both lists have the most tokens first, and nothing that didn't occur."""

    categories: list[Category]
    patterns: list[Pattern]


def of(session: Session) -> Costs:
    return total(charge for _, charges in attribute(session) for charge in charges)


def total(charges: Iterable[Charge]) -> Costs:
    spent = {name: Category(name) for name in categories.LABELS}
    habits = {name: Pattern(name, known.advice) for name, known in patterns.PATTERNS.items()}
    for charge in charges:
        if charge.category:
            category = spent[charge.category]
            category.tokens += charge.tokens
            category.seconds += charge.seconds
            category.calls += charge.calls
        if charge.pattern:
            habit = habits[charge.pattern]
            habit.count += charge.calls
            habit.tokens += charge.tokens
            habit.seconds += charge.seconds
            if charge.line:
                habit.lines.append(charge.line)
    for category in spent.values():
        category.seconds = round(category.seconds, 3)
    for habit in habits.values():
        habit.seconds = round(habit.seconds, 3)
    return Costs(
        sorted((c for c in spent.values() if c.tokens or c.calls), key=lambda c: -c.tokens),
        sorted((habit for habit in habits.values() if habit.count), key=lambda p: -p.tokens),
    )


def attribute(session: Session) -> Iterator[tuple[Request | Use, list[Charge]]]:
    """Each request with its charges, and then each call whose request isn't recorded."""
    calls = [patterns.Seen(use, categories.of(use)) for use in session.uses]
    habits = patterns.find(calls, session)
    seconds = timeshare.of(session, [call.category for call in calls])
    made: defaultdict[str | None, list[Charge]] = defaultdict(list)
    requests = {request.id for request in session.requests}
    unclaimed = []
    for place, (use, category) in enumerate(calls):
        charge = Charge(category, 0, seconds[place], 1, habits.get(place), use.call.line)
        if use.call.request in requests:
            made[use.call.request].append(charge)
        else:
            unclaimed.append((use, [charge]))
    for request in session.requests:
        charges = made.get(request.id) or [Charge("replies", 0)]
        share, rest = divmod(request.tokens.total, len(charges))
        for charge in charges:
            charge.tokens = share
        charges[0].tokens += rest
        if excess := patterns.excess_context(request):
            charges.append(Charge(None, excess, 0, 1, "large_context", request.line))
        yield request, charges
    yield from unclaimed
