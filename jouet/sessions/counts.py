"""A transcript reduced to numbers, which can be cached and added to those of others."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from pathlib import Path

import msgspec
from msgspec import Raw, Struct

from jouet.agents.transcript import Request, Tokens
from jouet.errors import Failed, describe
from jouet.sessions import costs
from jouet.sessions.cache import fingerprint
from jouet.sessions.costs import Charge
from jouet.sessions.reading import read
from jouet.sessions.session import Session


class Entry(Struct, array_like=True, gc=False):
    """A request and its calls, or a call whose request isn't recorded."""

    at: float
    tokens: tuple[int, int, int, int]
    charges: list[Charge]


class Counts(Struct, array_like=True, gc=False):
    keys: list[int]
    """One for each entry, and the same in every transcript that holds it."""
    whole: Entry
    """The sum of the entries, at the time of the earliest."""
    entries: Raw
    """Decoded only when some must be left out."""
    lines_passed_over: int
    subagent: bool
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


def of_file(path: Path) -> Counts | str:
    """Its counts, or why it can't be read."""
    try:
        return of(read(path, texts=False))
    except Failed as error:
        return error.message
    except OSError as error:
        return f"{path}: {error.strerror}"
    except Exception as error:  # One strange file must not cost the audit of all the others.
        return f"{path}: this is a bug in jouet: {describe(error)}"


def of(session: Session) -> Counts:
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
        entries.append(Entry(at or ended, msgspec.structs.astuple(tokens), charges))
    packed = Raw(msgspec.msgpack.encode(entries))
    return Counts(
        keys,
        add(entries),
        packed,
        sum(session.passed_over.values()),
        bool(session.header.parent),
        ended,
    )


def add(entries: Sequence[Entry]) -> Entry:
    return Entry(
        min((entry.at for entry in entries), default=0),
        tuple(map(sum, zip((0, 0, 0, 0), *(entry.tokens for entry in entries), strict=True))),  # type: ignore[arg-type]
        _merged(charge for entry in entries for charge in entry.charges),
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
