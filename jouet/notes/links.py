"""Link notes that depend on the same definition, or on several of the same files."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable

from msgspec.structs import replace

from jouet.base.caller import Caller
from jouet.notes.index import using
from jouet.notes.record import Note

MAX_LINKS = 8
SEVERAL_FILES = 2
HUB_NOTES = 24
"""What more notes than this rest on says nothing of any two of them."""


class Neighbours:
    """Finds a note's links in a time that doesn't grow with the number of notes."""

    def __init__(self, notes: Iterable[Note]) -> None:
        self._on_symbol: dict[str, set[str]] = defaultdict(set)
        self._in_file: dict[str, set[str]] = defaultdict(set)
        for note in notes:
            for dep in () if note.proposed else note.deps:
                self._in_file[dep.path].add(note.id)
                if dep.symbol:
                    self._on_symbol[dep.pointer].add(note.id)

    def of(self, note: Note) -> tuple[str, ...]:
        """The closest first."""
        if note.proposed:
            return ()
        symbols = _shared(self._on_symbol, {dep.pointer for dep in note.deps if dep.symbol})
        files = _shared(self._in_file, {dep.path for dep in note.deps})
        close = {*symbols, *(id for id in files if files[id] >= SEVERAL_FILES)} - {note.id}
        return tuple(sorted(close, key=lambda id: (-symbols[id], -files[id], id))[:MAX_LINKS])


def linked(caller: Caller, note: Note) -> Note:
    """`note` with links to the stored notes."""
    paths = {dep.path for dep in note.deps}
    near = using(caller, lambda index: [one for path in paths for one in index.resting_on(path)])
    others = (other for other in near if other.id != note.id)
    return replace(note, links=Neighbours([note, *others]).of(note))


def _shared(resting: dict[str, set[str]], keys: set[str]) -> Counter[str]:
    groups = (resting.get(key, ()) for key in keys)
    return Counter(id for group in groups if len(group) <= HUB_NOTES for id in group)
