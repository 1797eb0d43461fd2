"""Find the base of a merge among the earlier versions of a remote's collection.

They are the commits of its history, and the outline in `past.json` of any history that was
compacted or lost. An outline names blobs and doesn't keep them, which is enough to tell a stale
copy from a new record.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import NamedTuple

import msgspec

from gitstate.errors import Damaged
from gitstate.layout import RECORD_ID, Table
from gitstate.objects import FILE, Entry, Objects
from gitstate.transport.clocks import PAST, Clock, Stamp, covers
from gitstate.transport.validate import sift

Blobs = Mapping[str, str | None]


class Base(NamedTuple):
    clock: Clock
    table: Table


class Step(NamedTuple):
    """A version, as its changes from the step before."""

    clock: Clock
    changes: Blobs


def newest_within(clock: Clock, objects: Objects, tip: str, near: Table) -> Iterator[Base]:
    """The newest versions up to `tip` that `clock` includes, each built from `near`."""
    latest = Table.at(objects, tip)
    for table in _history(objects, tip):
        if covers(clock, then := Stamp.of(table).clock):
            sifted = sift(table, near)
            yield Base(then, near.with_changes(sifted.changes | dict.fromkeys(sifted.refused)))
            if table.root.get(PAST) == latest.root.get(PAST):
                return
            break
    steps = _read(latest)
    newest: dict[int, Clock] = {}
    for n, (then, _) in reversed(list(enumerate(steps))):
        if covers(clock, then) and not any(covers(one, then) for one in newest.values()):
            newest[n] = then
    blobs: dict[str, str | None] = dict.fromkeys(near.changes_since(Table(near.objects)))
    for n, (then, changes) in enumerate(steps):
        blobs.update(changes)
        if n in newest:
            yield Base(then, near.with_changes(blobs))


def with_outline(table: Table, tips: Iterable[str]) -> Table:
    """With an outline of every version up to those commits.

    None is ever dropped, since a copy as old as that one would bring deleted records back.
    """
    steps: dict[frozenset[object], Step] = {}
    before: dict[str, str | None] = {}
    for tip in tips:
        blobs: dict[str, str | None] = {}
        touched = set(before)
        # git may have collected a history that its remote no longer has.
        with suppress(Damaged):
            for clock, changes in _steps(table.objects, tip):
                blobs.update(changes)
                touched.update(changes)
                if (key := frozenset(clock.items())) not in steps:
                    differing = {
                        id: blobs.get(id) for id in touched if blobs.get(id) != before.get(id)
                    }
                    steps[key], touched = Step(clock, differing), set()
                    before |= differing
    outline = msgspec.json.encode(list(steps.values()), order="sorted") + b"\n"
    return table.with_root({PAST: Entry(FILE, table.objects.add_blob(outline))})


def _steps(objects: Objects, tip: str) -> Iterator[Step]:
    outlined = _read(Table.at(objects, tip))
    yield from outlined
    gone: Blobs = {id: None for step in outlined for id in step.changes}
    before = Table(objects)
    for table in reversed(list(_history(objects, tip))):
        yield Step(Stamp.of(table).clock, {**gone, **sift(table, before).changes})
        gone, before = {}, table


def _history(objects: Objects, tip: str) -> Iterator[Table]:
    commits: tuple[str, ...] = (tip,)
    while commits:
        commit = objects.commit(commits[0])
        yield Table(objects, commit.tree)
        commits = commit.parents


def _read(table: Table) -> list[Step]:
    """A damaged outline counts as none, since an older base loses nothing."""
    if entry := table.root.get(PAST):
        is_blob = re.compile(f"[0-9a-f]{{{len(entry.id)}}}").fullmatch
        with suppress(Damaged, msgspec.DecodeError, UnicodeError, RecursionError):
            steps = msgspec.json.decode(table.objects.blob(entry.id), type=list[Step])
            changes = (change for step in steps for change in step.changes.items())
            if all(RECORD_ID.fullmatch(id) and (not blob or is_blob(blob)) for id, blob in changes):
                return steps
    return []
