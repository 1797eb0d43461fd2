"""Add up where the tokens and time of many sessions went."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from pathlib import Path

import msgspec
from msgspec import Raw, Struct

from jouet import agents
from jouet.agents.transcript import Header, Request, Tokens
from jouet.base.caller import Caller
from jouet.sessions import catalog, costs, store
from jouet.sessions.costs import Category, Charge, Pattern
from jouet.sessions.reading import read
from jouet.sessions.store import fingerprint


class Entry(Struct, array_like=True, gc=False):
    """A request and its calls, or a call whose request isn't recorded."""

    at: float
    tokens: tuple[int, int, int, int]
    charges: list[Charge]
    model_calls: int


class Counts(Struct, array_like=True, gc=False):
    keys: list[int]
    """One for each entry, and the same in every transcript that holds it."""
    whole: Entry
    """The sum of the entries, at the time of the earliest."""
    entries: Raw
    """Decoded only when some must be left out."""
    lines_passed_over: int
    header: Header
    ended: float

    def unseen(self, seen: set[int], since: float) -> list[Entry]:
        """What is not in `seen` and no older than `since`. It is added to `seen`."""
        if self.keys and self.whole.at >= since and seen.isdisjoint(self.keys):
            seen.update(self.keys)
            return [self.whole]
        entries = zip(self.keys, _ENTRIES.decode(self.entries), strict=True)
        fresh = [entry for key, entry in entries if entry.at >= since and key not in seen]
        seen.update(self.keys)
        return fresh


_ENTRIES = msgspec.msgpack.Decoder(list[Entry])


def of_file(path: Path) -> Counts:
    session = read(path, texts=False)
    ended = session.ended or session.path.stat().st_mtime
    keys, entries = [], []
    for payer, charges in costs.attribute(session):
        if isinstance(payer, Request):
            key, at, tokens = payer.id, payer.at, payer.tokens
        else:
            key, at, tokens = f"{session.header.id} {payer.call.id}", payer.call.at, Tokens()
        if session.header.parent:
            # The parent's call took this time already.
            for charge in charges:
                charge.seconds = 0
        keys.append(fingerprint(key))
        model_calls = int(isinstance(payer, Request))
        entries.append(Entry(at or ended, msgspec.structs.astuple(tokens), charges, model_calls))
    packed = Raw(msgspec.msgpack.encode(entries))
    return Counts(
        keys,
        add(entries),
        packed,
        sum(session.passed_over.values()),
        session.header,
        ended,
    )


def add(entries: Sequence[Entry]) -> Entry:
    return Entry(
        min((entry.at for entry in entries), default=0),
        tuple(map(sum, zip((0, 0, 0, 0), *(entry.tokens for entry in entries), strict=True))),  # type: ignore[arg-type]
        _merged(charge for entry in entries for charge in entry.charges),
        sum(entry.model_calls for entry in entries),
    )


def _merged(charges: Iterable[Charge]) -> list[Charge]:
    sums: dict[tuple[str | None, str | None], Charge] = {}
    for charge in charges:
        kind = charge.category, charge.pattern
        if kind not in sums:
            sums[kind] = Charge(charge.category, 0, pattern=charge.pattern)
        merged = sums[kind]
        merged.tokens += charge.tokens
        merged.seconds += charge.seconds
        merged.calls += charge.calls
    return list(sums.values())


class Audit(Struct):
    sessions: int
    subagents: int
    tokens: Tokens
    seconds: float
    calls: int
    """These are calls of tools."""
    categories: list[Category]
    patterns: list[Pattern]
    unreadable: list[str]
    """Each names a file and says what is wrong with it."""
    lines_passed_over: int
    model_calls: int


def run(
    caller: Caller,
    *,
    since: float | None = None,
    project: Path | None = None,
    progress: store.Progress = store.no_progress,
) -> Audit:
    unreadable: list[str] = []
    paths = catalog.paths(caller, since, project)
    found = store.summaries(caller, "audit", Counts, of_file, paths, progress, unreadable.append)
    # The first file to hold a request answers for it: a subagent's own, and a fork's original.
    counted = sorted(found.values(), key=lambda one: (not one.header.parent, one.ended))
    seen: set[int] = set()
    entries, used = [], []
    for one in counted:
        fresh = one.unseen(seen, since or 0)
        entries += fresh
        if fresh or one.ended >= (since or 0):
            used.append(one)
    whole = add(entries)
    spent = costs.total(whole.charges)
    return Audit(
        *catalog.Headcount.of([one.header for one in used]),
        Tokens(*whole.tokens),
        round(sum(category.seconds for category in spent.categories), 3),
        sum(category.calls for category in spent.categories),
        spent.categories,
        spent.patterns,
        unreadable,
        sum(one.lines_passed_over for one in used),
        whole.model_calls,
    )


def folders(caller: Caller) -> list[Path]:
    """Where transcripts are looked for."""
    theirs = [agent.folder(caller.env) for agent in agents.every()]
    return [*theirs, caller.places.state]
