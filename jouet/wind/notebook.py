"""Add wind notes under the daily limits, look them up by id and record decisions."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from typing import Any

from msgspec.structs import replace

from jouet.base.caller import Caller
from jouet.base.errors import NotFound, Precondition
from jouet.base.locks import locked
from jouet.base.records import redacted
from jouet.wind import note_storage, session_start_lines
from jouet.wind.kinds import KINDS, can_be_adopted
from jouet.wind.note import Note, State, TaskDraft
from jouet.wind.note_storage import Pages

DAILY_CAP = 2  # New notes of each kind.
DAY = timedelta(days=1)
PATIENCE_SECONDS = 10
FORGOTTEN = "this note quoted a session that has been forgotten"


class Notebook:
    def __init__(
        self, caller: Caller, daily_cap: int | None = DAILY_CAP, *, catches_up: bool = True
    ) -> None:
        """Unless it `catches_up` with the repository's refs, reading it writes nothing."""
        self.catches_up = catches_up
        self.caller = caller
        self.daily_cap = daily_cap
        self.repository = note_storage.repository_here(caller)
        self._folder = session_start_lines.folder(caller.places)
        self._pages = Pages(self._folder)

    def all(self, *, everywhere: bool = False) -> list[Note]:
        """The user-wide notes and this repository's, in the order that sessions hear of them."""
        self._catch_up()
        notes = (self._as_it_stands(id) for id in self._in_order())
        return [n for n in notes if everywhere or n.repository in (None, self.repository)]

    def is_suggested(self, note: Note) -> bool:
        return note.state == "pending" and can_be_adopted(self.caller, note)

    def get(self, id: str) -> Note:
        """A note about any repository."""
        self._catch_up()
        return self._as_it_stands(id)

    def id_of(self, note: Note) -> str:
        if id := self._pages.id_of(note) or Pages(self._folder).id_of(note):
            return id
        raise NotFound(f"the notebook has no note with the key {note.key}")

    def damaged(self) -> list[str]:
        return [f"note {id} is damaged: {path}" for id, path in self._pages.damaged().items()]

    def add(self, candidates: Iterable[Note]) -> list[Note]:
        """Keep those that were never noted, best first, while the day has room for their kind."""
        added: list[Note] = []
        consulted = set()
        with self._writing():
            for candidate in candidates:
                if self._is_noted(candidate) or not self._has_room_for(candidate.kind):
                    continue
                if candidate.repository not in consulted:  # A clone may have noted it already.
                    consulted.add(candidate.repository)
                    self._exchange(candidate.repository)
                if not self._is_noted(candidate):
                    added.append(self._write(replace(candidate, created=self._now())))
            for repository in {note.repository for note in added}:
                self._exchange(repository)
        return added

    def decide(self, id: str, state: State, *, adopted_as: str | None = None) -> Note:
        return self._change(id, state=state, decided=self._now(), adopted_as=adopted_as)

    def withdraw(self, disproved: Callable[[Note], bool]) -> None:
        """Take back the undecided notes that no longer hold. Their patterns may be noted again."""

        def due() -> list[Note]:
            return [n for n in self._pages.notes.values() if n.state == "pending" and disproved(n)]

        if due():  # Asked again under the lock, since someone may be deciding on one.
            with self._writing():
                for note in due():
                    self._write(replace(note, state="withdrawn", revision=note.revision + 1))

    def forget_session(self, session: str) -> None:
        """Erase the text of each note that quotes a session. A decision about it still holds."""
        with self._writing():
            for note in [note for note in self._pages.notes.values() if note.quotes(session)]:
                state = "withdrawn" if note.state == "pending" else note.state
                blank = replace(note, noticed=FORGOTTEN, proposal=None, review=None, state=state)
                self._write(replace(blank, revision=note.revision + 1))

    def attach(self, id: str, task: TaskDraft) -> Note:
        """Give a note the task that was drafted for it. Its state stays as it is."""
        return self._change(id, task=task)

    def refresh(self) -> None:
        """Take in what a sync brought to this repository, and post the lines anew."""
        with self._writing():
            self._exchange(self.repository)

    def _catch_up(self) -> None:
        self._pages = Pages(self._folder)
        if self.catches_up:
            with suppress(OSError):  # A sandbox may let us read the notes but not write them.
                self.refresh()

    @contextmanager
    def _writing(self) -> Iterator[None]:
        with locked(self._folder / "notes.flock", PATIENCE_SECONDS):
            self._pages = Pages(self._folder)
            try:
                yield
            finally:
                session_start_lines.post(self.caller.places, self._lines())

    def _change(self, id: str, **fields: Any) -> Note:
        with self._writing():
            self._exchange(self.repository)
            before = self._stored(id)
            if (changed := replace(before, **fields)) != before:
                self._write(replace(changed, revision=before.revision + 1))
                self._exchange(before.repository)
        return self._as_it_stands(id)

    def _write(self, note: Note) -> Note:
        # A folder's name may look like a secret, and the note must still find its repository.
        clean = replace(redacted(note), repository=note.repository)
        self._pages.write(clean)
        return clean

    def _exchange(self, repository: str | None) -> None:
        if repository:
            ours = [note for note in self._pages.notes.values() if note.repository == repository]
            theirs = note_storage.exchange(self.caller, repository, ours)
            for note in sorted(theirs, key=lambda note: (note.created, note.key)):
                self._pages.write(note)

    def _is_noted(self, candidate: Note) -> bool:
        id = self._pages.id_of(candidate)
        known = self._pages.notes.get(id or "")
        return known.state != "withdrawn" if known else id is not None

    def _stored(self, id: str) -> Note:
        if id in self._pages.notes:
            return self._pages.notes[id]
        if path := self._pages.damaged().get(id):
            hint = "remove it to let its pattern be noticed again"
            raise Precondition(f"note {id} is damaged: {path}", hint=hint)
        raise NotFound(f"there is no note {id}", hint="`jouet wind --all` lists them")

    def _as_it_stands(self, id: str) -> Note:
        note = self._stored(id)
        lapsed = note.state == "pending" and session_start_lines.has_lapsed(self.caller.places, id)
        return replace(note, state="lapsed") if lapsed else note

    def _in_order(self) -> list[str]:
        notes, kinds = self._pages.notes, list(KINDS)
        return sorted(notes, key=lambda id: (kinds.index(notes[id].kind), int(id[1:])))

    def _lines(self) -> Iterator[session_start_lines.Line]:
        for id in self._in_order():
            if self.is_suggested(note := self._as_it_stands(id)):
                yield session_start_lines.Line(id, note.repository, KINDS[note.kind].line(id, note))

    def _has_room_for(self, kind: str) -> bool:
        if self.daily_cap is None:
            return True
        # A day either way, so that setting the clock back neither lifts the cap nor jams it.
        now, notes = self._now(), self._pages.notes.values()
        return sum(n.kind == kind and abs(now - n.created) < DAY for n in notes) < self.daily_cap

    def _now(self) -> datetime:
        return datetime.fromtimestamp(self.caller.clock(), UTC)
