"""Store which versions of a repository's rules and routines the user has agreed to run.

Each agreement is an empty file, named for the hash of the content and dated when it was given. It
is in the repository's folder of the user's state, so all worktrees share it.

jouet 0.2.0 named its agreements for the path of the git dir. They count until they have been moved.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from jouet.base import files
from jouet.base.caller import Caller
from jouet.base.errors import Precondition
from jouet.rules import trust_location
from jouet.rules.rule import Rule

Kind = Literal["rule", "routine"]
NAMED_BY_PATH = re.compile(r"[0-9a-f]{32}(\.routine)?-([0-9a-f]{64})")


class ByPath(NamedTuple):
    """An agreement in the form of 0.2.0."""

    file: Path
    name: str
    """Its name in today's form."""
    common_dir: str


class Agreements:
    """With `write`, it also keeps the state up to date. Failing to do so costs no agreement."""

    def __init__(self, caller: Caller, *, write: bool = False) -> None:
        self.caller, self.write = caller, write
        self.worktree = trust_location.worktree_of(caller)
        for common_dir in {each.common_dir for each in _by_path(caller)} if write else ():
            if os.path.exists(f"{common_dir}/HEAD"):
                self._move(common_dir, Path(common_dir))
        self._by_path = [each for each in _by_path(caller) if self._may_be_ours(each)]
        self.folder = trust_location.find(caller, self.worktree) if self.worktree else None
        here = caller.worktree and caller.worktree.common_dir
        if write and here and self.folder and not trust_location.is_settled(self.folder, here):
            with suppress(OSError, Precondition), trust_location.locked(caller):
                self.folder = trust_location.settle(caller, here)

    def exist(self, kind: Kind = "rule") -> bool:
        return bool(self._files(kind)) or any(
            each.name.startswith(f"{kind}-") for each in self._by_path
        )

    def since(self, digest: str, kind: Kind = "rule") -> float | None:
        """When the user last agreed to this content, if they ever did."""
        name = f"{kind}-{digest}"
        if self.folder and (when := _date(self.folder / name)) is not None:
            return when
        for each in self._by_path:
            if each.name == name and (when := _date(each.file)) is not None:
                if self.write and self.caller.worktree:
                    moved = self._move(each.common_dir, self.caller.worktree.common_dir)
                    self.folder = moved or self.folder
                return when
        return None

    def open(self) -> Path:
        """The repository's folder, which is made if there is none."""
        with trust_location.locked(self.caller):
            self.folder = trust_location.settle(self.caller, self.repository())
        return self.folder

    def give(self, digest: str, kind: Kind = "rule") -> None:
        agreement, now = self.open() / f"{kind}-{digest}", self.caller.clock()
        files.replace(agreement, b"")
        os.utime(agreement, (now, now))
        self.outdate_caches()

    def withdraw(self, kind: Kind = "rule") -> bool:
        """Withdraw trust from every version of a kind in this repository. False if it had none."""
        here = trust_location.real(self.repository())
        unmoved = (each for each in self._by_path if each.common_dir == here)
        withdrawn = self._files(kind) + [e.file for e in unmoved if e.name.startswith(f"{kind}-")]
        for path in withdrawn:
            path.unlink(missing_ok=True)
            self.outdate_caches()
        return bool(withdrawn)

    def repository(self) -> Path:
        """Outside one, a change of trust is an error and not merely nothing to do."""
        if self.caller.worktree is None:
            raise Precondition(f"{self.caller.cwd} is not in a git repository")
        return self.caller.worktree.common_dir

    def _files(self, kind: Kind) -> list[Path]:
        return list(self.folder.glob(f"{kind}-*")) if self.folder else []

    def outdate_caches(self) -> None:
        os.utime(trust_location.trust_folder(self.caller))

    def _may_be_ours(self, agreement: ByPath) -> bool:
        """Its path is ours, or is gone while this git dir is older than it: a renamed folder."""
        if self.worktree is None:
            return False
        here = trust_location.real(self.worktree.common_dir)
        if agreement.common_dir == here:
            return True
        with suppress(OSError):
            # Unlike other dates, a change time can't come from an archive. A rename keeps them.
            oldest = min((entry.lstat().st_ctime for entry in Path(here).iterdir()), default=None)
            is_older = oldest is not None and oldest <= agreement.file.stat().st_mtime
            return is_older and not os.path.exists(f"{agreement.common_dir}/HEAD")
        return False

    def _move(self, named: str, common_dir: Path) -> Path | None:
        """Move the agreements that name this path to the folder of the repository that had it."""
        with suppress(OSError, Precondition), trust_location.locked(self.caller):
            folder = trust_location.settle(self.caller, common_dir)
            for each in _by_path(self.caller):
                if each.common_dir == named:
                    each.file.replace(folder / each.name)
            return folder
        return None


def cover(caller: Caller, rule: Rule) -> bool:
    return rule.source != "repository" or Agreements(caller).since(rule.digest) is not None


def _by_path(caller: Caller) -> Iterator[ByPath]:
    for file in list(trust_location.trust_folder(caller).glob("*-*")):
        if found := NAMED_BY_PATH.fullmatch(file.name):
            with suppress(OSError):
                name = f"{'routine' if found[1] else 'rule'}-{found[2]}"
                yield ByPath(file, name, os.fsdecode(file.read_bytes().removesuffix(b"\n")))


def _date(path: Path) -> float | None:
    try:
        return path.stat().st_mtime
    except OSError:
        return None
