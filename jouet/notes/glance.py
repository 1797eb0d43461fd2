"""Telling at a glance that most notes are fresh, where each file's outline would cost too much.

The hashes that the notes asked for last time are kept as one entry, beside their files' stamps.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import filterfalse

from jouet import symbols
from jouet.notes.code import Code
from jouet.notes.freshness import version
from jouet.notes.record import Dep, Note

Hashes = dict[str, tuple[str, dict[str, str]]]
"""For each path, its stamp and the hash of each symbol. The whole file's has an empty name."""


def doubtful(code: Code, notes: Sequence[Note]) -> dict[str, tuple[Dep, ...]]:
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
