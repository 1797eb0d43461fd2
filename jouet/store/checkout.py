"""Open the caller's repository, and the records that jouet keeps in its refs."""

from __future__ import annotations

import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import TypeVar

import gitstate
from jouet.base.caller import Caller
from jouet.base.places import GIT_PLACES, NEEDS_PACKING, PRIVATE_STORE
from jouet.base.redact import redact_json
from jouet.store.refs import NAMESPACE as NAMESPACE

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Checkout:
    caller: Caller
    repository: gitstate.Repository

    @classmethod
    def of(cls, caller: Caller) -> Checkout:
        """Open the caller's repository, and bring back any state that a git command removed."""
        git_dir, work_tree = map(caller.env.get, GIT_PLACES)
        found = gitstate.Repository.find(
            caller.cwd, caller.env, git_dir=git_dir, work_tree=work_tree
        )
        repository = found.with_private_store(PRIVATE_STORE)
        gitstate.recover(repository, NAMESPACE)
        checkout = cls(caller, repository)
        if checkout.private_store.needs_packing():
            with suppress(OSError):  # In a sandbox it waits for a hook.
                (repository.common_dir / NEEDS_PACKING).touch()
        return checkout

    @property
    def root(self) -> Path:
        return self.repository.root

    @property
    def private_store(self) -> gitstate.PrivateStore:
        return gitstate.PrivateStore(self.repository)

    def now(self) -> datetime:
        return datetime.fromtimestamp(self.caller.clock(), UTC)

    def worktrees(self) -> list[Path]:
        """List the tops of the repository's worktrees as git knows them, which may be gone."""
        listed = os.fsdecode(self.repository.git("worktree", "list", "--porcelain", "-z"))
        fields = (line.partition(" ") for line in listed.split("\0"))
        return [Path(path).resolve() for key, _, path in fields if key == "worktree"]

    def ignored(self, paths: Iterable[str]) -> set[str]:
        """Return those of these paths that git ignores in this worktree."""
        asked = os.fsencode("".join(f"./{path}\0" for path in paths))
        said = (
            asked and self.repository.attempt("check-ignore", "-z", "--stdin", stdin=asked).stdout
        )
        return {path.removeprefix("./") for path in os.fsdecode(said).split("\0")[:-1]}

    def collection(self, name: str, record: type[T]) -> gitstate.Collection[T]:
        """The one way to jouet's records, so that none is stored without being redacted."""
        ref = f"{NAMESPACE}/{name}"
        return gitstate.Collection(self.repository, ref, record, clean=redact_json)

    def snapshots(self) -> gitstate.Snapshots:
        return gitstate.Snapshots(self.repository, f"{NAMESPACE}/snapshots")
