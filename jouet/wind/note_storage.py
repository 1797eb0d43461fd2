"""Store wind notes, in files on this machine and in a repository's refs."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

import gitstate
from jouet import ledger
from jouet.base import files
from jouet.base.caller import Caller
from jouet.store.checkout import Checkout
from jouet.wind.kinds import KINDS
from jouet.wind.note import Note, key_of, prevailing

NAME = re.compile(r"(?P<id>[a-z]\d+)\.(?P<subject>[0-9a-f]+)\.json")


class Pages:
    """This machine's notes, one to a file, as they were when this was made.

    A file's name holds the note's id and what it is about. So a damaged file frees neither its id
    for another note nor its pattern for a second draft. Writing needs the notebook's lock.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        names = filter(None, (NAME.fullmatch(path.name) for path in folder.glob("*.json")))
        self._ids = {name["subject"]: name["id"] for name in names}
        self.notes: dict[str, Note] = dict(self._readable())

    def id_of(self, note: Note) -> str | None:
        return self._ids.get(_subject(note))

    def damaged(self) -> dict[str, Path]:
        return {id: self._path(s) for s, id in self._ids.items() if id not in self.notes}

    def write(self, note: Note) -> None:
        """A note that is new here gets the next number of its kind."""
        subject, letter = _subject(note), KINDS[note.kind].letter
        if subject not in self._ids:
            last = max((int(id[1:]) for id in self._ids.values() if id[0] == letter), default=0)
            self._ids[subject] = f"{letter}{last + 1}"
        if self.notes.get(self._ids[subject]) != note:
            files.replace(self._path(subject), msgspec.json.format(msgspec.json.encode(note)))
            self.notes[self._ids[subject]] = note

    def _path(self, subject: str) -> Path:
        return self._folder / f"{self._ids[subject]}.{subject}.json"

    def _readable(self) -> Iterator[tuple[str, Note]]:
        for subject, id in self._ids.items():
            with suppress(ValueError, msgspec.DecodeError):
                note = msgspec.json.decode(self._path(subject).read_bytes(), type=Note)
                if note.kind in KINDS:
                    yield id, note


def _subject(note: Note) -> str:
    return key_of(note.kind, note.key, note.repository or "")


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
