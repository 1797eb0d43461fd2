"""Choose the suggestions that a session starts with, within one budget of tokens.

A source counts what it gives as shown. So it is asked only while there is room for its answer, and
otherwise waits for a later session. To add a suggestion, add a function and a row to `SOURCES`.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from jouet.agents.events import Reply
from jouet.base import settings
from jouet.base.text import tokens_in
from jouet.context.weekly import session_start
from jouet.hook.invocation import Invocation
from jouet.wind import session_start as wind

BUDGET_TOKENS = 330  # With the primer, a session starts with under 600.


def wind_notes(invocation: Invocation, told: list[str]) -> list[str]:
    return wind.tell(invocation.caller, invocation.event.session)


def idea_to_share(invocation: Invocation, told: list[str]) -> list[str]:
    """An idea takes one of wind's lines, if the notes have left one."""
    from jouet.wind.share import suggestion

    return suggestion.tell(invocation.caller) if len(told) < wind.LINES_PER_SESSION else []


def context_to_cut(invocation: Invocation, told: list[str]) -> list[str | None]:
    if invocation.event.source == "compact":  # The user is in the middle of something.
        return []
    return [session_start.tell(invocation.caller, invocation.agent)]


class Source(NamedTuple):
    lines: Callable[[Invocation, list[str]], Sequence[str | None]]
    """This is also given the lines that the session is getting already."""
    tokens: int
    """The room that it needs."""
    switches: tuple[settings.Setting[bool], ...]


SOURCES = (
    Source(wind_notes, 200, (settings.WIND,)),
    Source(idea_to_share, 80, (settings.WIND, settings.SHARE_CONTRIBUTE)),
    Source(context_to_cut, 320, (settings.CONTEXT_SUGGEST,)),
)


def offer(invocation: Invocation) -> Reply | None:
    if invocation.event.source == "resume":  # The model still has what it was given.
        return None
    told: list[str] = []
    for source in SOURCES:
        has_room = sum(map(tokens_in, told)) + source.tokens <= BUDGET_TOKENS
        if has_room and invocation.caller.settings.all_on(*source.switches):
            try:
                told += filter(None, source.lines(invocation, told))
            except Exception as error:  # The other sources don't depend on it.
                invocation.fault(error)
    return Reply(context="\n".join(told) or None)
