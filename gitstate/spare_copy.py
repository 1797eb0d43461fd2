"""Keep a spare copy of a collection, for when a git command deletes or rewrites it.

Every write moves the collection's ref and then its spare. So a ref that is neither at its spare
nor ahead of it was moved by something else, such as `git filter-repo` or a fetch of `refs/*`.
"""

from __future__ import annotations

from contextlib import suppress
from typing import Any

from gitstate import refs
from gitstate.disk import pack_of, store_pack
from gitstate.errors import Damaged, GitFailed, GitStateError, NewerFormat
from gitstate.layout import Table
from gitstate.merge import Merger
from gitstate.objects import Objects
from gitstate.private_store import PrivateStore, copy, spare_of
from gitstate.records import Codec
from gitstate.repository import AS_STORED


class Spare:
    """Of one collection. Use it while holding the project's writers' lock."""

    def __init__(self, writer: refs.Writer, ref: str) -> None:
        self._writer, self._project, self._ref = writer, writer.repository, ref
        self._store = PrivateStore(self._project)

    def reconcile(self) -> None:
        """Bring the collection back if it was lost, or the spare up to date if it is behind."""
        spare = self._tip()
        try:
            tip = refs.read(self._project, self._ref)
        except Damaged:
            if not spare:
                raise
            (self._project.common_dir / self._ref).unlink(missing_ok=True)
            tip = None
        if tip == spare:
            return
        if tip and (not spare or self._follows(tip, spare) or self._is_edited_copy(tip, spare)):
            self.keep(tip)
        elif spare:
            self._restore(tip, spare)

    def keep(self, tip: str) -> None:
        """Move the spare to `tip`. Where that fails, having none is better than a stale one."""
        spare, name = self._tip(), spare_of(self._ref)
        erases = spare is not None and not self._descends(tip, spare)
        try:
            with self._store.writing() as writer:
                copy(self._project, writer.repository, tip, beyond=None if erases else spare)
                writer.swap(name, spare, tip)
                if erases:
                    self._store.note_deletion()
            if erases:
                self._store.pack()
        except (GitStateError, OSError):
            if erases and self._tip() != tip:
                with suppress(GitStateError, OSError):
                    self._store.delete(name)

    def _tip(self) -> str | None:
        with suppress(OSError):
            spares = refs.on_disk(self._store.repository, spare_of("refs/").rstrip("/"))
            return spares.get(self._ref.removeprefix("refs/"))
        return None

    def _follows(self, tip: str, spare: str) -> bool:
        try:
            Table.at(Objects(self._project), tip)
        except NewerFormat:  # It is not ours to judge.
            return True
        except Damaged:
            return False
        return self._descends(tip, spare)

    def _descends(self, tip: str, spare: str) -> bool:
        with suppress(Damaged), Objects(self._project) as objects:
            if spare in objects.commit(tip).parents:
                return True
        question = (AS_STORED, "merge-base", "--is-ancestor", spare, tip)
        return self._project.offline().attempt(*question).returncode == 0

    def _is_edited_copy(self, tip: str, spare: str) -> bool:
        """Someone may have replaced a text throughout the history, and then it must not return."""
        with suppress(Damaged), Objects(self._project) as project:
            kept = Objects(self._store.repository)
            now, then = project.commit(tip), kept.commit(spare)
            theirs = Table.at(project, tip).changes_since(Table(project))
            ours = Table.at(kept, spare).changes_since(Table(kept))
            had = kept.sizes(filter(None, theirs.values()))
            is_alike = (now.generation, now.message) == (then.generation, then.message)
            return is_alike and theirs.keys() == ours.keys() and not all(had.values())
        return False

    def _restore(self, tip: str | None, spare: str) -> None:
        try:
            pack = pack_of(self._store.repository, spare)
        except GitFailed:  # A damaged spare must block no write.
            return
        store_pack(self._project, pack)
        with Objects(self._project) as objects:
            restored = spare
            with suppress(Damaged):  # Then what took its place holds no records.
                restored = self._with_records_of(objects, tip, spare) if tip else spare
            objects.flush()
        if self._writer.swap(self._ref, tip, restored):
            self._store.record("restored", self._ref)
            if restored != spare:
                self.keep(restored)

    def _with_records_of(self, objects: Objects, tip: str, spare: str) -> str:
        """Add the records in the history that took ours' place, unless we have had them before."""
        ours, theirs, empty = Table.at(objects, spare), Table.at(objects, tip), Table(objects)
        blobs = {id: blob for id, blob in theirs.changes_since(empty).items() if blob}
        had = Objects(self._store.repository).sizes(blobs.values())
        new = {id: blob for id, blob in blobs.items() if not had[blob]}
        if not new:
            return spare
        merger: Merger[Any] = Merger(self._project, objects, Codec(object, None), None)
        merged, _ = merger.merge(empty, ours, empty.with_changes(new))
        return objects.add_commit(merged.tree or "", [spare], "Merge")
