"""Work out where one session's tokens and time went.

A model request is paid for once, so its tokens are shared equally among the calls that it made,
and a request that made none is a reply.
"""

from __future__ import annotations

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from msgspec import Struct

from jouet.agents.transcript import Request
from jouet.sessions import call_categories, costly_habits
from jouet.sessions.call_categories import ASKS_USER
from jouet.sessions.reading import Session, Use

# The time from a call to its result includes any wait for the user's permission, which no agent
# records. So a call that the agent didn't time counts for no more than its kind plausibly takes.
PLAUSIBLE_SECONDS = {"reads": 5, "edits": 5, "git": 30, "web": 60, "pr_status": 60}
LONGEST_COMMAND = 600


def call_durations(session: Session, categories: Sequence[str]) -> list[float]:
    """Calls that overlap share those seconds, and a wait yields them to what it waits for."""
    seconds = [0.0] * len(session.uses)
    pauses = _pauses(session)
    edges = []
    for place, use in enumerate(session.uses):
        length = (
            _length(use, categories[place]) if session.header.parent or not use.call.subagent else 0
        )
        start = use.call.at
        if start is None:
            seconds[place] = length
        elif length:
            # A server left running doesn't take time once the agent has handed back to the user.
            end = min(start + length, pauses[bisect_right(pauses, start)])
            edges += [(start, place), (end, place)]
    waits = [use.call.purpose == "wait" for use in session.uses]
    working: dict[int, float] = {}
    waiting: dict[int, float] = {}
    # What one call of each kind has been given so far. A call's share is the rise while it ran.
    worked = waited = before = 0.0
    for now, place in sorted(edges):
        if working:
            worked += (now - before) / len(working)
        elif waiting:
            waited += (now - before) / len(waiting)
        before = now
        running, given = (waiting, waited) if waits[place] else (working, worked)
        if place in running:
            seconds[place] = given - running.pop(place)
        else:
            running[place] = given
    return seconds


def _length(use: Use, category: str) -> float:
    call = use.call
    if use.result is None or use.result.ending in ("refused", "denied"):
        return 0
    if call.tool == "other" and ASKS_USER.search(call.name):
        return 0
    seconds = use.seconds or 0
    if use.result.seconds is not None or call.purpose in ("wait", "subagent"):
        return seconds
    if "sleep " in (call.command or ""):
        return min(seconds, LONGEST_COMMAND)
    return min(seconds, PLAUSIBLE_SECONDS.get(category, LONGEST_COMMAND))


def _pauses(session: Session) -> list[float]:
    """When the agent last spoke before each prompt, and then a moment that never comes."""
    said = sorted(say.at for say in session.says if say.at is not None)
    places = {bisect_right(said, prompt.at) for prompt in session.prompts if prompt.at is not None}
    return [*(said[place - 1] for place in sorted(places) if place), float("inf")]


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
    spent = {name: Category(name) for name in call_categories.LABELS}
    habits = {name: Pattern(name, known.advice) for name, known in costly_habits.PATTERNS.items()}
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
    calls = [costly_habits.Seen(use, call_categories.of(use)) for use in session.uses]
    habits = costly_habits.find(calls, session)
    seconds = call_durations(session, [call.category for call in calls])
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
        if excess := costly_habits.excess_context(request):
            charges.append(Charge(None, excess, 0, 1, "large_context", request.line))
        yield request, charges
    yield from unclaimed
