"""Replay all of the user's transcripts, and add up what the proxy would have saved."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from jouet.base.caller import Caller
from jouet.base.records import Record
from jouet.base.text import unicode
from jouet.context import measuring
from jouet.context.clearing import trace
from jouet.context.clearing.policy import Choices
from jouet.context.clearing.replay import Replayed, replay
from jouet.context.prices import Price, Prices
from jouet.sessions import catalog, store

DEARER = 1.02
"""A session counts as dearer once it costs this many times what it did."""
STAND_IN = Price(input=3, output=15, cache_read=0.3, cache_write=3.75, cache_write_1h=6)
"""The price of a model that has none. It has the usual ratios, so that shares stay right."""


class Group(Record, frozen=True):
    """One agent's main sessions, or its subagents. Costs are dollars at list prices."""

    agent: str
    subagents: bool
    sessions: int
    cost: float
    saved: float
    saved_share: float
    dearer_sessions: int
    dearer_share: float
    clearings: int
    files_read_again: int


class Estimate(Record, frozen=True):
    groups: list[Group]
    cost: float
    saved: float
    saved_share: float
    unpriced: tuple[str, ...] = ()
    """Models that were counted at the stand-in price."""
    unread: tuple[str, ...] = ()


@dataclass(slots=True)
class _Session:
    cost: float = 0
    behind_proxy: float = 0
    clearings: int = 0
    files_read_again: int = 0


def estimate(
    caller: Caller, choices: Choices, progress: store.Progress = store.no_progress
) -> Estimate:
    unread: list[str] = []
    paths, prices, factors = catalog.paths(caller), Prices(caller), measuring.calibration(caller)
    traces = store.summaries(
        caller, "traces", trace.Trace, trace.of_file, paths, progress, unread.append
    )
    seen, unpriced = set[int](), set[str]()
    sessions: dict[tuple[str, bool], list[_Session]] = defaultdict(list)
    # A fork or a resumed session repeats calls, which count for the transcript that ends first.
    for one in sorted(filter(lambda one: one.calls, traces.values()), key=lambda t: t.calls[-1].at):
        replayed = replay(one, choices, prices, factors)
        session = _add_up((r for r in replayed if r.call.key not in seen), prices, unpriced)
        seen.update(call.key for call in one.calls)
        if session.cost:
            sessions[one.agent, one.is_subagent].append(session)
    groups = [_group(*key, sessions[key]) for key in sorted(sessions)]
    cost, saved = sum(group.cost for group in groups), sum(group.saved for group in groups)
    share = saved / cost if cost else 0
    return Estimate(groups, cost, saved, share, tuple(sorted(unpriced)), (*map(unicode, unread),))


def _add_up(calls: Iterable[Replayed], prices: Prices, unpriced: set[str]) -> _Session:
    session = _Session()
    for one in calls:
        call, price = one.call, prices.of(one.call.model)
        if price is None:
            unpriced.add(call.model)
        # Both sides keep the call's tariff, so a drop below a long context's price earns nothing.
        for_an_hour = one.tokens.cache_write * one.writes_for_an_hour
        if one.tokens == call.tokens:
            for_an_hour = call.cache_write_1h
        then = (price or STAND_IN).cost(call.tokens, call.cache_write_1h, call.tariff)
        now = (price or STAND_IN).cost(one.tokens, for_an_hour, call.tariff)
        if then and now:
            session.cost += then.total
            session.behind_proxy += now.total
        session.clearings += one.clears
        session.files_read_again += one.files_read_again
    return session


def _group(agent: str, subagents: bool, sessions: list[_Session]) -> Group:
    cost = sum(one.cost for one in sessions)
    saved = cost - sum(one.behind_proxy for one in sessions)
    dearer = sum(one.behind_proxy > one.cost * DEARER for one in sessions)
    return Group(
        agent,
        subagents,
        len(sessions),
        cost,
        saved,
        saved / cost,
        dearer,
        dearer / len(sessions),
        sum(one.clearings for one in sessions),
        sum(one.files_read_again for one in sessions),
    )
