"""Store the items that wait for a model, and who is working on each.

They are one small file, changed under a lock and replaced whole, so a killed process leaves either
the old queue or the new one. Readers take no lock.
"""

from __future__ import annotations

import hashlib
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec.structs import replace

from jouet.base import files
from jouet.base.caller import Caller
from jouet.base.errors import NotFound, Precondition
from jouet.base.locks import locked
from jouet.base.records import Record
from jouet.base.redact import redact

PATIENCE_SECONDS = 10

T = TypeVar("T")


def folder(caller: Caller) -> Path:
    return caller.places.state / "work"


def read(path: Path, shape: type[T]) -> T | None:
    """A damaged file is an error, since taking it as empty would lose leases or lift the cap."""
    return files.read_state(path, shape, "delete it to start anew")


def write(path: Path, value: object) -> None:
    files.replace(path, msgspec.json.encode(value))


MAX_ITEMS = 500
MAX_UNASKED = 50
UNASKED_VARIABLE = "JOUET_UNASKED"  # Set in the process that queues on behalf of hooks.
MAX_SUBJECT_BYTES = 4096
LEASE_SECONDS = 3600
FIRST_BACKOFF_SECONDS = 300
MAX_BACKOFF_SECONDS = 86_400
UNTOUCHED_SECONDS = 30 * 86_400
CLOCK_SLACK_SECONDS = 60


class Item(Record, frozen=True):
    id: str
    kind: str
    subject: dict[str, Any] = msgspec.field(default_factory=dict)
    project: str | None = None
    estimated_tokens: int = 0


class Lease(Record, frozen=True):
    token: str
    item: Item  # As it was when it was claimed.
    expires: float
    refusals: int = 0


class Period(Record, frozen=True):
    start: float
    seconds: float

    def covers(self, now: float) -> bool:
        """A period that starts in the future is over, or a clock set back would prolong it."""
        return -CLOCK_SLACK_SECONDS <= now - self.start < self.seconds


class Entry(Record, frozen=True):
    item: Item
    added: float
    lease: Lease | None = None
    failures: int = 0
    failure: str | None = None
    backoff: Period | None = None
    refusals: int = 0
    transient: bool = False
    """Nobody queued it: it is here only to carry its lease, and goes when that ends."""
    unasked: bool = False
    """Only a hook queued it, so it makes way for newer ones."""

    def held(self, now: float) -> bool:
        if self.lease is None:
            return False
        return Period(self.lease.expires - LEASE_SECONDS, LEASE_SECONDS).covers(now)

    def resting(self, now: float) -> bool:
        return self.backoff is not None and self.backoff.covers(now)


def backoff(now: float, earlier_failures: int) -> Period:
    return Period(now, min(FIRST_BACKOFF_SECONDS << earlier_failures, MAX_BACKOFF_SECONDS))


def item_id(kind: str, key: str) -> str:
    return hashlib.sha256(f"{kind}\0{key}".encode(errors="surrogatepass")).hexdigest()[:12]


class Queue:
    def __init__(self, caller: Caller) -> None:
        self._clock = caller.clock
        self._unasked = UNASKED_VARIABLE in caller.env
        self._path = folder(caller) / "queue.json"

    def add(
        self,
        kind: str,
        key: str,
        subject: Mapping[str, Any],
        *,
        project: str | None = None,
        estimated_tokens: int = 0,
    ) -> Item:
        """Adding a key again updates its item, which keeps its place, lease and backoff."""
        item = Item(item_id(kind, key), kind, dict(subject), project, estimated_tokens)
        with self._changing() as entries:
            entry = self._entry_for(item, entries)
            unasked = self._unasked and (entry.transient or entry.unasked)
            entries[item.id] = replace(entry, transient=False, unasked=unasked)
            spare = [id for id, one in entries.items() if one.unasked and not one.held(entry.added)]
            for id in spare[:-MAX_UNASKED]:
                del entries[id]
        return item

    def take(self, item: Item) -> Lease:
        """Claim an item, whether or not it waits. That never makes it work for a runner."""
        with self._changing() as entries:
            return self._grant(self._entry_for(item, entries), entries)

    def entries(self) -> list[Entry]:
        """Every item with its state, oldest first."""
        now = self._clock()
        return [
            entry
            for entry in read(self._path, list[Entry]) or []
            if entry.held(now) or (now - entry.added < UNTOUCHED_SECONDS and not entry.transient)
        ]

    def waiting(self, kind: str | None = None, among: Sequence[Item] | None = None) -> list[Item]:
        """The items that nobody holds: oldest first, or in the order of `among`."""
        now = self._clock()
        free = {entry.item.id: entry.item for entry in self.entries() if not entry.held(now)}
        ids = free if among is None else dict.fromkeys(item.id for item in among)
        return [free[id] for id in ids if id in free and kind in (None, free[id].kind)]

    def claim(self, id: str, *, after_backoff: bool = False) -> Lease:
        """Only a runner waits out a backoff. Someone who asks for the item may have it at once."""
        with self._changing() as entries:
            entry, now = entries.get(id), self._clock()
            if entry is None:
                raise NotFound(f"no item {id} waits", hint="`jouet work list` shows those that do")
            if after_backoff and entry.resting(now):
                raise Precondition(f"{entry.item.kind} {id} has just failed")
            return self._grant(entry, entries)

    def lease(self, token: str) -> Lease:
        """Looking a lease up doesn't use it, so a reply that is refused can be sent again."""
        return self._holding(token, self.entries())[1]

    def release(self, token: str, *, failure: str | None = None, refused: bool = False) -> None:
        """Give the item back. Each `failure` doubles the time for which runners leave it alone."""
        with self._changing() as entries:
            entry, _ = self._holding(token, list(entries.values()))
            if failure is not None:
                entry = replace(
                    entry,
                    failures=entry.failures + 1,
                    refusals=entry.refusals + refused,
                    failure=redact(failure),
                    backoff=backoff(self._clock(), entry.failures),
                )
            entries[entry.item.id] = replace(entry, lease=None)

    def set_aside(self, token: str, why: str) -> None:
        """Give the item back with the reason that it waits, which is no fault of its own."""
        with self._changing() as entries:
            entry, _ = self._holding(token, list(entries.values()))
            entries[entry.item.id] = replace(entry, lease=None, failure=redact(why))

    def finish(self, token: str) -> None:
        """Remove the item. If its subject changed while it was held, it waits again instead."""
        with self._changing() as entries:
            entry, lease = self._holding(token, list(entries.values()))
            if entry.item.subject == lease.item.subject:
                del entries[entry.item.id]
            else:
                entries[entry.item.id] = Entry(entry.item, entry.added, unasked=entry.unasked)

    def remove(self, id: str) -> None:
        """Forget an item that was done another way or is no longer wanted, if it is there."""
        with self._changing() as entries:
            entries.pop(id, None)

    def forget_session(self, session: str) -> None:
        """Remove every item about a session, even one that is held, whose reply is then refused."""
        with self._changing() as entries:
            for id, entry in list(entries.items()):
                if entry.item.subject.get("session") == session:
                    del entries[id]

    def _entry_for(self, item: Item, entries: dict[str, Entry]) -> Entry:
        if len(msgspec.json.encode(item.subject)) > MAX_SUBJECT_BYTES:
            raise Precondition(f"the subject of a {item.kind} is over {MAX_SUBJECT_BYTES} bytes")
        if item.id in entries:
            return replace(entries[item.id], item=item, added=self._clock())
        if len(entries) >= MAX_ITEMS:
            hint = "`jouet work list` shows them"
            raise Precondition(f"{MAX_ITEMS} items already wait for a model", hint=hint)
        return Entry(item, self._clock(), transient=True)

    def _grant(self, entry: Entry, entries: dict[str, Entry]) -> Lease:
        item, now = entry.item, self._clock()
        if entry.held(now):
            raise Precondition(f"{item.kind} {item.id} is already claimed")
        lease = Lease(os.urandom(12).hex(), item, now + LEASE_SECONDS, entry.refusals)
        entries[item.id] = replace(entry, lease=lease)
        return lease

    def _holding(self, token: str, entries: list[Entry]) -> tuple[Entry, Lease]:
        for entry in entries:
            if entry.lease and entry.lease.token == token and entry.held(self._clock()):
                return entry, entry.lease
        raise Precondition("that lease is unknown, used or expired", hint="claim the work again")

    @contextmanager
    def _changing(self) -> Iterator[dict[str, Entry]]:
        with locked(self._path.with_suffix(".lock"), PATIENCE_SECONDS):
            entries = {entry.item.id: entry for entry in self.entries()}
            yield entries
            write(self._path, list(entries.values()))
