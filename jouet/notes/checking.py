"""Check the status of many notes at once, quickly ruling out the fresh ones."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import filterfalse

from msgspec.structs import replace

from jouet.base.records import Record
from jouet.notes import symbols
from jouet.notes.code import Code, version
from jouet.notes.freshness import Change, Status, judge
from jouet.notes.index import Index
from jouet.notes.record import Dep, Note

# Telling at a glance that most notes are fresh, where each file's outline would cost too much.
#
# The hashes that the notes asked for last time are kept as one entry, beside their files' stamps.

Hashes = dict[str, tuple[str, dict[str, str]]]
"""For each path, its stamp and the hash of each symbol. The whole file's has an empty name."""


def doubtful_deps(code: Code, notes: Sequence[Note]) -> dict[str, tuple[Dep, ...]]:
    """Of each note, the deps that may not be in place and as verified. `code` must be unused."""
    key = f"glance {symbols.VERSION} {code.worktree.root}"
    kept: Hashes = code.cache.get(key, Hashes) or {}
    now: Hashes = {}
    for path in {dep.path for note in notes for dep in note.deps}:
        if stamp := code.stamp(path):
            then, hashes = kept.get(path, (None, {}))
            now[path] = stamp, dict(hashes) if then == stamp else {}

    def holds(dep: Dep) -> bool:
        if dep.path not in now:
            return False
        hashes, name = now[dep.path][1], dep.symbol or ""
        if name not in hashes:
            if (outline := code.outline(dep.path)) is None:
                return False
            hashes[name] = version(outline, name)
        return hashes[name] in dep.hashes

    doubted = {note.id: tuple(filterfalse(holds, note.deps)) for note in notes}
    if now != kept:
        code.cache.put(key, now)
    return doubted


class Moved(Record, frozen=True):
    path: str
    symbol: str | None
    to: str


class Checked(Record, frozen=True):
    id: str
    title: str
    status: Status
    changed: tuple[Change, ...] = ()
    moved: tuple[Moved, ...] = ()
    objection: str | None = None


def check_notes(index: Index, ids: Sequence[str] = ()) -> list[Checked]:
    """The notes with those ids, or else all but the archived ones and the drafts."""
    named = {note.id: note for note in map(index.get, ids)}
    notes = [*named.values()] or [n for n in index.notes() if not (n.archived or n.proposed)]
    doubtful = {} if named else doubtful_deps(index.code, notes)
    checked = []
    for note in notes:
        # An objection is to one version of all the deps together.
        deps = note.deps if note.objections else doubtful.get(note.id, note.deps)
        if note.deps and not (deps or note.retired or note.objections):
            checked.append(Checked(note.id, note.title, "fresh"))
            continue
        verdict = judge(index.code, replace(note, deps=deps or note.deps))
        moved = tuple(Moved(move.dep.path, move.dep.symbol, move.path) for move in verdict.moved)
        why = verdict.objection.why if verdict.objection else None
        checked.append(Checked(note.id, note.title, verdict.status, verdict.changed, moved, why))
    return checked
