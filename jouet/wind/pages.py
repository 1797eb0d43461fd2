"""This machine's copy of each note that it has seen, one to a file.

A file's name holds the note's id and what it is about. So a damaged file frees neither its id for
another note nor its pattern for a second draft.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import msgspec

from jouet import files
from jouet.wind.kinds import KINDS
from jouet.wind.note import Note, key_of

NAME = re.compile(r"(?P<id>[a-z]\d+)\.(?P<subject>[0-9a-f]+)\.json")


class Pages:
    """The folder as it was when this was made. Writing needs the notebook's lock."""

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
