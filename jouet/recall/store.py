"""Keep the remembered sessions in a git repository of their own, a collection for each project."""

from __future__ import annotations

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

import gitstate
from gitstate import refs
from gitstate.repository import ALWAYS, REDIRECTING
from jouet.base import files, locks
from jouet.base.caller import Caller
from jouet.recall import NAMESPACE, STORE, cache_folder, data_folder
from jouet.recall.record import Remembered

TITLES = "measured"  # The cache of costs, which has each session's title.

Flag = Literal["synced", "erase-here", "erase-there"]
"""A collection has been on the personal remote, or its history is to be erased here or there."""


class Store:
    """Only `condense` makes records, and it redacts them by the rules of the session's folder."""

    def __init__(self, caller: Caller) -> None:
        self._caller = caller
        folder = data_folder(caller)
        env = {name: value for name, value in caller.env.items() if name not in REDIRECTING}
        self._env = env | ALWAYS
        owner = gitstate.Repository(None, folder, folder, "sha1", self._env)
        self.private = gitstate.PrivateStore(owner.with_private_store(STORE))
        self.repository = self.private.repository

    @classmethod
    @contextmanager
    def writing(cls, caller: Caller, patience: float) -> Iterator[Store]:
        """Keep out every other writer of the store and of its index. Raises `locks.Busy`."""
        with locks.locked(data_folder(caller) / "writing.lock", patience):
            store = cls(caller)
            if not store.private.exists():
                with store.private.writing():
                    pass
            store.erase_history()  # A writer may have been killed before it got there.
            yield store

    def collection(self, repository_id: str) -> gitstate.Collection[Remembered]:
        return gitstate.Collection(self.repository, f"{NAMESPACE}/{repository_id}", Remembered)

    def tips(self) -> dict[str, str]:
        """Return the commit of each collection, by its repository's id."""
        found = refs.on_disk(self.repository, NAMESPACE) if self.private.exists() else {}
        return {id: commit for id, commit in found.items() if "/" not in id}

    def holding(self, key: str) -> Iterator[tuple[str, gitstate.Records[Remembered]]]:
        """Yield each collection that has this record, with its repository's id."""
        for id, tip in self.tips().items():
            if key in (records := self.collection(id).read(tip)):
                yield id, records

    def flag(self, kind: Flag, repository_id: str) -> Path:
        return data_folder(self._caller) / kind / repository_id

    def raise_flag(self, kind: Flag, repository_id: str) -> None:
        files.replace(self.flag(kind, repository_id), b"")

    def erase_history(self) -> None:
        """Leave only the present records of the collections flagged `erase-here`, and no cache."""
        flags = list(self.flag("erase-here", "").glob("[!.]*"))
        if not flags:
            return
        shutil.rmtree(cache_folder(self._caller), ignore_errors=True)
        (self._caller.places.cache / TITLES).unlink(missing_ok=True)
        for flag in flags:
            gitstate.forget_remotes(self.repository, NAMESPACE, flag.name)
            self.collection(flag.name).compact()
        self.private.pack()
        for flag in flags:
            flag.unlink()

    def with_credentials(self) -> gitstate.Repository:
        """Return the same repository, in which git reads the user's own settings for remotes."""
        folder = self.private.folder
        env = self._env | {"GIT_DIR": str(folder)}
        return gitstate.Repository(None, folder, folder, "sha1", env)
