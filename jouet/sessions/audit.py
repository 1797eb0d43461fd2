"""Add up where the tokens and time of many sessions went."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import msgspec
from msgspec import Raw, Struct

from jouet import agents
from jouet.agents.transcript import Request, Tokens
from jouet.base.caller import Caller
from jouet.base.errors import Failed, describe
from jouet.sessions import catalog, costs, parallel
from jouet.sessions.cache import Cache, fingerprint
from jouet.sessions.costs import Category, Charge, Pattern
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


Progress = Callable[[Iterable[Counts | str], int], Iterable[Counts | str]]


class Audit(Struct):
    sessions: int
    subagents: int
    tokens: Tokens
    seconds: float
    calls: int
    categories: list[Category]
    patterns: list[Pattern]
    unreadable: list[str]
    """Each names a file and says what is wrong with it."""
    lines_passed_over: int


def run(
    caller: Caller,
    *,
    since: float | None = None,
    project: Path | None = None,
    progress: Progress = lambda answers, _: answers,
) -> Audit:
    cache = Cache(caller.places.cache / "audit", Counts)
    answers = _count(_transcripts(caller, since, project), cache, progress)
    if since is None and project is None:
        cache.forget_the_rest()
    cache.save()

    counted = [answer for answer in answers if isinstance(answer, Counts)]
    # The first file to hold a request answers for it: a subagent's own, and a fork's original.
    counted.sort(key=lambda one: (not one.subagent, one.ended))
    seen: set[int] = set()
    entries, used = [], []
    for one in counted:
        if fresh := one.unseen(seen, since or 0):
            entries += fresh
            used.append(one)
    whole = add(entries)
    spent = costs.total(whole.charges)
    return Audit(
        sum(not one.subagent for one in used),
        sum(one.subagent for one in used),
        Tokens(*whole.tokens),
        round(sum(category.seconds for category in spent.categories), 3),
        sum(category.calls for category in spent.categories),
        spent.categories,
        spent.patterns,
        [answer for answer in answers if isinstance(answer, str)],
        sum(one.lines_passed_over for one in used),
    )


def folders(caller: Caller) -> list[Path]:
    """Where transcripts are looked for."""
    theirs = [agent.folder(caller.env) for agent in agents.every()]
    return [*theirs, caller.places.state]


def _transcripts(caller: Caller, since: float | None, project: Path | None) -> list[Path]:
    if project:
        return [
            one.path for one in catalog.find(caller, since=since, project=project, subagents=True)
        ]
    # The catalog would open every file, and leave out those that it can't read.
    paths = sorted(
        (
            path
            for reader in agents.transcript_readers().values()
            for path in reader.files(caller.env)
        ),
        key=str,
    )
    return [path for path in paths if since is None or _written_since(path, since)]


def _written_since(path: Path, since: float) -> bool:
    try:
        return path.stat().st_mtime >= since
    except OSError:
        return True  # Reading it will say what is wrong.


def _count(paths: Sequence[Path], cache: Cache[Counts], progress: Progress) -> list[Counts | str]:
    counted: dict[Path, Counts | str | None] = {path: cache.get(path) for path in paths}
    unread = [path for path, kept in counted.items() if kept is None]
    answers = progress(parallel.each(of_file, unread), len(unread))
    for path, answer in zip(unread, answers, strict=True):
        counted[path] = answer
        if isinstance(answer, Counts):
            cache.put(path, answer)
    return [answer for answer in counted.values() if answer]
