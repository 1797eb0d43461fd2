"""The seconds that each call of a session took, with none counted twice or spent on the user."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Sequence

from jouet.sessions.categories import ASKS_USER
from jouet.sessions.session import Session, Use

# The time from a call to its result includes any wait for the user's permission, which no agent
# records. So a call that the agent didn't time counts for no more than its kind plausibly takes.
PLAUSIBLE_SECONDS = {"reads": 5, "edits": 5, "git": 30, "web": 60, "pr_status": 60}
LONGEST_COMMAND = 600


def of(session: Session, categories: Sequence[str]) -> list[float]:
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
