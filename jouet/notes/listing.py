"""Stored notes for a person to read, each with its status in this worktree."""

from __future__ import annotations

from typing import NamedTuple

from jouet.caller import Caller
from jouet.notes import index
from jouet.notes.freshness import Status, Verdict, judge
from jouet.notes.index import Index
from jouet.notes.record import Kind, Note


class Judged(NamedTuple):
    note: Note
    verdict: Verdict


class Listing(NamedTuple):
    notes: list[Judged]
    damaged: list[str]


class Shown(NamedTuple):
    note: Note
    verdict: Verdict
    linked: list[Note]


def listing(
    caller: Caller,
    *,
    kind: Kind | None = None,
    status: Status | None = None,
    archived: bool = False,
) -> Listing:
    """The notes in use, or else the archived ones. Oldest first."""

    def work(mirror: Index) -> Listing:
        accepted = (note for note in mirror.notes() if note.archived or not note.proposed)
        notes = (n for n in accepted if bool(n.archived) == archived and kind in (None, n.kind))
        judged = (Judged(note, judge(mirror.code, note)) for note in notes)
        wanted = [one for one in judged if status in (None, one.verdict.status)]
        return Listing(wanted, mirror.damaged())

    return index.using(caller, work)


def shown(caller: Caller, id: str) -> Shown:
    def work(mirror: Index) -> Shown:
        note = mirror.get(id)
        near = {other.id: other for dep in note.deps for other in mirror.resting_on(dep.path)}
        linked = [near[link] for link in note.links if link in near]
        return Shown(note, judge(mirror.code, note), linked)

    return index.using(caller, work)
