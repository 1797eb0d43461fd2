"""Read the transcripts that have changed into the store, and the store into the index."""

from __future__ import annotations

import os
import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from functools import cache, partial
from pathlib import Path

import msgspec
from msgspec.structs import replace

import gitstate
from jouet.agents.transcript import Header
from jouet.base.caller import Caller
from jouet.base.errors import Failed
from jouet.base.redact import redact
from jouet.base.settings import RECALL
from jouet.recall import index as indexes
from jouet.recall import is_excluded, repositories, seen
from jouet.recall.checkpoints import Checkpoints
from jouet.recall.condense import Transcripts, condense
from jouet.recall.index import Index
from jouet.recall.record import Remembered, join, key_of
from jouet.recall.store import Store
from jouet.sessions import catalog, reading
from jouet.sessions import store as summaries
from jouet.sessions.store import Progress, no_progress

BATCH_TURNS = 1500  # This bounds the memory, and what an interrupted run has to do again.
PATIENCE_SECONDS = 600


def in_background(caller: Caller) -> None:
    with Store.writing(caller, PATIENCE_SECONDS) as store:
        run(caller, store)
        if store.private.needs_packing():
            store.private.pack()


def run(
    caller: Caller, store: Store, *, only_seen: bool = False, progress: Progress = no_progress
) -> list[str]:
    """Catch up, while holding `Store.writing`. Returns a line for each thing that was left out."""

    def attempt() -> list[str]:
        with closing(Index(indexes.place(caller), writable=True)) as index:
            return CatchUp(caller, store, index).run(only_seen, progress)

    try:
        return attempt()
    except (sqlite3.DatabaseError, msgspec.DecodeError) as error:
        if not indexes.is_damage(error):
            raise
    indexes.place(caller).unlink()
    return attempt()


class CatchUp:
    def __init__(self, caller: Caller, store: Store, index: Index) -> None:
        self.caller, self.store, self.index = caller, store, index
        self.problems: list[str] = []
        self.waiting = seen.Waiting(caller)
        self.stamps: dict[Path, tuple[str, str, str | None]] = {}
        """Each transcript's stamp, its own id and its parent's."""
        self.folders: dict[str, str | None] = {}
        """Where each changed session ran. The folder in its record is redacted."""
        self.ids_of = cache(partial(repositories.ids, caller))
        self.common_dir_of = cache(partial(repositories.common_dir_of, caller))
        self.checkpoints_of = cache(partial(Checkpoints, caller))

    def run(self, only_seen: bool, progress: Progress) -> list[str]:
        self._mirror()
        is_first = not self.index.rows("SELECT 1 FROM caught_up")
        if self.caller.settings.all_on(RECALL):
            changed = self._changed()
            if only_seen and not is_first:
                changed = [each for each in changed if each.id in self.waiting.marks]
            self._read(changed, progress)
            self.waiting.clear()
        elif is_first:  # The first reading is still to come.
            return self.problems
        stamp = indexes.store_stamp(self.caller)
        self.index.db.execute("REPLACE INTO caught_up(rowid, stamp) VALUES (1, ?)", [stamp])
        self.index.db.commit()
        return self.problems

    def _mirror(self) -> None:
        """Take in what the index lacks, as it does after a sync or once the cache was deleted."""
        tips = self.store.tips()
        mirrored = dict(self.index.rows("SELECT repository, tip FROM mirrored"))
        for id in {*tips, *mirrored}:
            if tips.get(id) != mirrored.get(id):
                with self._passing_over_damage():
                    self._mirror_one(id, mirrored.get(id))

    def _mirror_one(self, id: str, mirrored: str | None) -> None:
        collection = self.store.collection(id)
        records, keys = collection.read(), None
        with suppress(gitstate.Damaged):  # A compaction has erased that commit.
            keys = records.changed_since(collection.read(mirrored)) if mirrored else None
        if keys is None:
            held = self.index.rows("SELECT key FROM sessions WHERE repository = ?", id)
            keys = {*records, *(key for (key,) in held)}
        for key in keys:
            if session := self._stored(records, key):
                self.index.put(key, id, session)
            else:
                self.index.drop(key)
                # Its transcript may bring it back, so all of them are read as at first.
                self.index.db.execute("DELETE FROM transcripts")
                self.index.db.execute("DELETE FROM caught_up")
        self._mirrored(id, records)

    @contextmanager
    def _passing_over_damage(self) -> Iterator[None]:
        """One repository's collection must not cost all the others their answers."""
        try:
            yield
        except (gitstate.Damaged, gitstate.NewerFormat) as error:
            self.problems.append(f"{error}, in {self.store.private.folder}")

    def _mirrored(self, id: str, records: gitstate.Records[Remembered]) -> None:
        self.index.db.execute("DELETE FROM mirrored WHERE repository = ?", [id])
        if records.commit:
            self.index.db.execute("INSERT INTO mirrored VALUES (?, ?)", [id, records.commit])
        self.index.db.commit()

    def _stored(self, records: gitstate.Records[Remembered], key: str) -> Remembered | None:
        try:
            return records.get(key)
        except gitstate.Damaged as error:
            self.problems.append(str(error))
            return None

    def _changed(self) -> list[Transcripts]:
        rows = self.index.rows("SELECT path, stamp, id, parent FROM transcripts")
        known = {os.fsdecode(path): rest for path, *rest in rows}
        forgotten = {id for (id,) in self.index.rows("SELECT id FROM sessions WHERE forgotten")}
        fresh = set()
        for path in catalog.paths(self.caller):
            # The stamp is taken before reading, so that a write meanwhile outdates it.
            stamp, before = summaries.file_stamp(path), known.pop(str(path), None)
            if before and before[0] == stamp:
                self.stamps[path] = stamp, before[1], before[2]
            elif (header := _header(path)) and not is_excluded(self.caller, self._cwd(header)):
                self.stamps[path] = (
                    stamp,
                    _plain(header.id),
                    header.parent and _plain(header.parent),
                )
                self.folders[header.id] = header.cwd
                fresh.add(path)
        gone = [(os.fsencode(path),) for path in known]
        self.index.db.executemany("DELETE FROM transcripts WHERE path = ?", gone)
        self.index.db.commit()
        parents = {id: parent for _, id, parent in self.stamps.values() if parent}
        families = defaultdict(list)
        for path, (_, id, _) in self.stamps.items():
            families[_first_ancestor(id, parents)].append(path)
        return [
            Transcripts(id, tuple(paths))
            for id, paths in families.items()
            # A turn's checkpoint may be stored after the last line of its transcript.
            if id not in forgotten and (id in self.waiting.marks or not fresh.isdisjoint(paths))
        ]

    def _cwd(self, header: Header) -> str | None:
        """Some agents record no folder, and then only a hook knows it."""
        mark = self.waiting.marks.get(header.id)
        return header.cwd or (mark.folder if mark else None)

    def _read(self, changed: list[Transcripts], progress: Progress) -> None:
        batch: dict[Transcripts, Remembered | None] = {}
        turns = 0
        for files, session in summaries.read_each(
            condense, changed, progress, self.problems.append
        ):
            batch[files] = session
            turns += len(session.turns) if session else 0
            if turns >= BATCH_TURNS:
                self._keep(batch)
                batch, turns = {}, 0
        self._keep(batch)

    def _keep(self, batch: dict[Transcripts, Remembered | None]) -> None:
        by_repository: dict[str, list[Remembered]] = defaultdict(list)
        for session in map(self._with_mark, filter(None, batch.values())):
            by_repository[self._repository(session)].append(session)
        written = {files.id for files, session in batch.items() if session is None}
        for id, sessions in by_repository.items():
            with self._passing_over_damage():
                self._write(id, sessions)
                written.update(session.id for session in sessions)
        paths = (path for files in batch if files.id in written for path in files.paths)
        rows = [(os.fsencode(path), *self.stamps[path]) for path in paths]
        self.index.db.executemany("REPLACE INTO transcripts VALUES (?, ?, ?, ?)", rows)
        self.index.db.commit()

    def _with_mark(self, session: Remembered) -> Remembered:
        """Add the folder and the branch that a hook saw, where the transcript has none."""
        if (mark := self.waiting.marks.get(session.id)) is None:
            return session
        last = session.turns[-1]
        last = replace(last, branch=last.branch or redact(_plain(mark.branch)))
        cwd = session.cwd or redact(_plain(mark.folder))
        return replace(session, cwd=cwd, turns=(*session.turns[:-1], last))

    def _common_dir(self, session: Remembered) -> Path | None:
        mark = self.waiting.marks.get(session.id)
        folder = self.folders.get(session.id) or session.cwd
        return self.common_dir_of(folder, mark)

    def _repository(self, session: Remembered) -> str:
        """A session stays where it was first filed, whatever is at its folder now."""
        for (id,) in self.index.rows(
            "SELECT repository FROM sessions WHERE key = ?", key_of(session.id)
        ):
            return str(id)
        common_dir = self._common_dir(session)
        ids = self.ids_of(common_dir) if common_dir else []
        return ids[-1] if ids else repositories.of_folder(session.cwd)

    def _write(self, id: str, sessions: list[Remembered]) -> None:
        collection = self.store.collection(id)
        stored, joined = collection.read(), {}
        for session in sessions:
            key, common_dir = key_of(session.id), self._common_dir(session)
            whole = join(self._stored(stored, key), session)
            joined[key] = self.checkpoints_of(common_dir).add_to(whole) if common_dir else whole
        records = collection.update(lambda _: joined, "Remember sessions")
        for key, session in joined.items():
            self.index.put(key, id, session)
        self._mirrored(id, records)


def _header(path: Path) -> Header | None:
    try:
        return reading.identify(path)[1]
    except Failed:  # It is empty as yet, or it is another of the agent's files.
        return None


def _plain(name: str) -> str:
    return name.encode(errors="replace").decode()


def _first_ancestor(id: str, parents: dict[str, str]) -> str:
    passed = set()
    while id in parents and id not in passed:
        passed.add(id)
        id = parents[id]
    return id
