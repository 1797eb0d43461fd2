"""The notes in a repository's refs, which are what its clones have in common."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

import gitstate
from jouet import ledger
from jouet.caller import Caller
from jouet.checkout import Checkout
from jouet.wind.kinds import KINDS
from jouet.wind.note import Note, prevailing

COLLECTION = "wind"


def repository_here(caller: Caller) -> str | None:
    return ledger.repository_of(caller.worktree) if caller.worktree else None


def exchange(caller: Caller, repository: str, ours: Iterable[Note]) -> list[Note]:
    """Store what the repository lacks of `ours`, and return the prevailing version of its notes.

    One that is gone or can't be written is left as it is: a later exchange brings it up to date.
    """
    if repository != repository_here(caller):
        caller = caller.at(Path(repository))
    if repository != repository_here(caller):
        return []
    # A repository's path means nothing in its clones, so it is not stored.
    mine = {note.key: replace(note, repository=None) for note in ours if _travels(note)}

    def news(stored: Mapping[str, Note]) -> dict[str, Note]:
        best = {key: prevailing(note, stored.get(key, note)) for key, note in mine.items()}
        return {key: note for key, note in best.items() if note != stored.get(key)}

    theirs: dict[str, Note] = {}
    with suppress(gitstate.GitStateError):
        collection = Checkout.of(caller).collection(COLLECTION, Note)
        theirs = collection.read().readable()[0]
        if news(theirs):
            collection.update(lambda records: news(records.readable()[0]), "Update wind notes")
    return [
        replace(prevailing(note, mine.get(key, note)), repository=repository)
        for key, note in theirs.items()
        if _travels(note) and note.key == key
    ]


def _travels(note: Note) -> bool:
    return note.kind in KINDS and not KINDS[note.kind].private


def resolve(conflict: gitstate.Conflict[Any]) -> dict[str, Any] | None:
    """Settle a note that two clones changed. Its JSON is kept whole, with any newer fields."""
    sides = [side for side in (conflict.ours, conflict.theirs) if side is not None]
    sides.sort(key=lambda side: msgspec.json.encode(side, order="sorted"))
    try:
        notes = [msgspec.convert(side, Note) for side in sides]
    except msgspec.ValidationError:
        return None
    return {conflict.id: sides[notes.index(prevailing(*notes))]}
