"""Plan a restore, merging files that have changed since."""

from __future__ import annotations

import hashlib
import os
import stat
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from gitstate.errors import GitStateError
from gitstate.objects import Objects
from gitstate.repository import Repository
from gitstate.snapshots.manifest import EXECUTABLE, GITLINK, REGULAR, Item, Staged, parents
from gitstate.snapshots.worktree import Worktree
from gitstate.status import Version

RECEIPTS = "gitstate-merged"

Value = TypeVar("Value")


class Clash(Exception):
    """This path can't be restored without losing something."""


def pick(base: Value, ours: Value, theirs: Value) -> Value:
    """The side that changed, if only one did or both agree."""
    if theirs in (base, ours):
        return ours
    if ours == base:
        return theirs
    raise Clash


class Merger:
    """Merges a saved change at most once.

    Among repeated lines, git may apply a change again to a text that already has it. So each
    merge leaves a receipt in the worktree's git dir: a hash of the change and its result.
    """

    def __init__(self, repository: Repository, scratch: Path) -> None:
        self._repository = repository
        self._scratch = scratch
        self._book = repository.git_dir / RECEIPTS
        self._receipts = set(self._book.read_bytes().split() if self._book.exists() else ())
        self._new: list[bytes] = []

    def keep_receipts(self) -> None:
        """Call before the merges are put in place. Failing here is no reason to stop."""
        if self._new:
            with suppress(OSError), self._book.open("ab") as book:
                book.writelines(receipt + b"\n" for receipt in self._new)

    def blobs(self, base: str, ours: str, theirs: str) -> str:
        """Merge three blobs into a new one."""
        if _receipt(base, ours.encode(), theirs.encode()) in self._receipts:
            return ours
        merged = self._blobs(base, ours, theirs)
        self._new.append(_receipt(base, merged.encode(), theirs.encode()))
        return merged

    def files(self, path: str, base: str, ours: bytes, theirs: bytes) -> bytes:
        """Merge two working files that grew from the blob `base`."""
        if _receipt(base, ours, theirs) in self._receipts:
            return ours
        merged = self._files(path, base, ours, theirs)
        self._new.append(_receipt(base, merged, theirs))
        return merged

    def exact_files(self, base: str, ours: bytes, theirs: bytes) -> bytes:
        """As `files`, where the blob `base` is a working file's own bytes."""
        if _receipt(base, ours, theirs) in self._receipts:
            return ours
        merged = self._texts(self._git("cat-file", "blob", base), ours, theirs)
        self._new.append(_receipt(base, merged, theirs))
        return merged

    def holds(self, path: str, base: str, ours: bytes, theirs: bytes) -> bool:
        """Tell whether `ours` has each change that `theirs` made to the blob `base`.

        A change of the same lines counts too, since it is what became of theirs.
        """
        try:
            return self._texts(self._smudged(path, base), ours, theirs, options=["--ours"]) == ours
        except Clash:
            return False

    def _blobs(self, base: str, ours: str, theirs: str) -> str:
        try:
            return pick(base, ours, theirs)
        except Clash:
            texts = (self._git("cat-file", "blob", id) for id in (base, ours, theirs))
            return self._store(self._texts(*texts), "--no-filters")

    def _files(self, path: str, base: str, ours: bytes, theirs: bytes) -> bytes:
        # Raw bytes come first, since a clean filter may drop something. Where they clash, the
        # cause may be only line endings, so we merge what git would store.
        try:
            return self._texts(self._smudged(path, base), ours, theirs)
        except Clash:
            our_id, their_id = (self._store(data, f"--path={path}") for data in (ours, theirs))
            merged = self._blobs(base, our_id, their_id)
            return ours if merged == our_id else self._smudged(path, merged)

    def _texts(
        self, base: bytes, ours: bytes, theirs: bytes, *, options: Sequence[str] = ()
    ) -> bytes:
        try:
            return pick(base, ours, theirs)
        except Clash:
            sides = {"ours": ours, "base": base, "theirs": theirs}
            for name, data in sides.items():
                (self._scratch / name).write_bytes(data)
            files = (str(self._scratch / name) for name in sides)
            return self._git("merge-file", "-p", *options, *files)

    def _smudged(self, path: str, id: str) -> bytes:
        return self._git("cat-file", "--filters", f"--path={path}", id)

    def _store(self, data: bytes, option: str) -> str:
        command = ("-c", "core.safecrlf=false", "hash-object", "-w", "--stdin", option)
        return self._repository.git(*command, stdin=data).decode().strip()

    def _git(self, *args: str) -> bytes:
        """A failure is a conflict, a binary file or a blob that we don't have."""
        done = self._repository.attempt(*args)
        if done.returncode:
            raise Clash
        return done.stdout


def _receipt(base: str, result: bytes, theirs: bytes) -> bytes:
    parts = b"".join(hashlib.sha256(part).digest() for part in (base.encode(), result, theirs))
    return hashlib.sha256(parts).hexdigest().encode()


class RestoreConflict(GitStateError):
    """Restoring would overwrite other work at `paths`, so nothing was changed."""

    def __init__(self, paths: Iterable[str]) -> None:
        self.paths = tuple(sorted(paths))
        names = ", ".join(map(repr, self.paths))
        super().__init__(f"nothing was restored, because other changes are in the way: {names}")


@dataclass(frozen=True, slots=True)
class Restored:
    written: tuple[str, ...]
    """Set to their saved state, which may be a deletion."""
    merged: tuple[str, ...]
    """Combined with other changes."""
    unchanged: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class File:
    mode: int
    permissions: int
    data: bytes


class Plan:
    """The index entries and files that must change. Building one raises `RestoreConflict`."""

    def __init__(
        self, items: Sequence[Item], worktree: Worktree, objects: Objects, merger: Merger
    ) -> None:
        self.index: dict[str, Staged] = {}
        self.files: dict[str, File | None] = {}
        """None removes the file."""
        self.seen = {item.path: worktree.look(item.path) for item in items}
        self._worktree, self._objects, self._merger = worktree, objects, merger
        self._merged: set[str] = set()
        self._were_hidden = {item.path for item in items if item.hidden}

        refused = {path for path in self.seen if worktree.is_unreadable(path)}
        self._cleaned = worktree.cleaned(self.seen.keys() - refused)
        for item in items:
            try:
                if item.path in refused:
                    continue
                if item.file and self._is_only_deleted(item):
                    self._plan_revival(item, item.file)
                else:
                    self._plan_index(item)
                    self._plan_file(item)
            except Clash:
                refused.add(item.path)
        refused.update(self._blocked_in_index(), filter(self._blocked_on_disk, self.files))
        if refused:
            raise RestoreConflict(refused)

    def outcome(self) -> Restored:
        changed = self.index.keys() | self.files.keys()
        groups = (changed - self._merged, changed & self._merged, self.seen.keys() - changed)
        return Restored(*(tuple(sorted(group)) for group in groups))

    def _is_only_deleted(self, item: Item) -> bool:
        """A deletion that isn't committed holds no content, so undoing it loses none."""
        worktree, path = self._worktree, item.path
        return (
            item.base is not None
            and not (self.seen[path] or worktree.is_sparse(path))
            and worktree.committed(path) == item.base
            and worktree.staged(path) in (Staged(), Staged(item.base), item.staged)
        )

    def _plan_revival(self, item: Item, file: Version) -> None:
        self.files[item.path] = self._file(item, file.mode, self._objects.blob(file.id))
        if self._worktree.staged(item.path) != item.staged:
            self.index[item.path] = item.staged

    def _index_started_from(self, item: Item) -> Staged:
        return Staged(item.base)

    def _plan_index(self, item: Item) -> None:
        ours, start = self._worktree.staged(item.path), self._index_started_from(item)
        try:
            result = pick(start, ours, item.staged)
        except Clash:
            if ours.intent_to_add or item.staged.intent_to_add:
                raise
            modes, ids = regular(start.version, ours.version, item.staged.version)
            result = Staged(Version(pick(*modes), self._merger.blobs(*ids)))
            self._merged.add(item.path)
        if result != ours:
            self.index[item.path] = result

    def _plan_file(self, item: Item) -> None:
        worktree, path, theirs = self._worktree, item.path, item.file
        ours = worktree.staged(path).version if worktree.is_sparse(path) else worktree.raw(path)
        if ours == theirs:
            return
        base = None if item.base and item.base.mode == GITLINK else item.base
        # The saved file grew from what was staged too, so that version is no other change.
        staged = None if item.staged.intent_to_add else item.staged.version
        if {ours, self._cleaned.get(path, ours)} & {base, staged or base}:
            self.files[path] = (
                self._file(item, theirs.mode, self._objects.blob(theirs.id)) if theirs else None
            )
        elif theirs != base:
            if worktree.is_sparse(path):
                raise Clash
            modes, (base_id, _, their_id) = regular(base, ours, theirs)
            mode, before = pick(*modes), worktree.read(path)
            after = self._merger.files(path, base_id, before, self._objects.blob(their_id))
            if (mode, after) != (modes[1], before):
                self.files[path] = self._file(item, mode, after)
                self._merged.add(path)

    def _file(self, item: Item, mode: int, data: bytes) -> File:
        """A file that either side keeps private stays so."""
        bits = item.permissions
        if (found := self.seen[item.path]) and stat.S_ISREG(found.st_mode):
            bits &= found.st_mode | 0o111
        if mode != EXECUTABLE:
            bits &= ~0o111
        elif not bits & stat.S_IXUSR:
            bits |= (bits & 0o444) >> 2
        return File(mode, bits, data)

    def _blocked_in_index(self) -> Iterator[str]:
        """git would settle a clash of a file with a folder by dropping the older entries."""
        worktree = self._worktree
        yield from filter(worktree.is_hidden, self.index)
        # An edit that git can't see may only come back where it was hidden when it was saved.
        yield from (p for p in self.files if worktree.is_hidden(p) and p not in self._were_hidden)
        if added := {path for path, staged in self.index.items() if staged.version}:
            tracked = (worktree.index.keys() - self.index.keys()) | added
            folders = {parent for path in tracked for parent in parents(path)}
            yield from (p for p in added if p in folders or not tracked.isdisjoint(parents(p)))

    def _blocked_on_disk(self, path: str) -> bool:
        worktree, found = self._worktree, self.seen[path]
        # A git dir may lie in the worktree under any name.
        if any(worktree.root / up == worktree.repository.common_dir for up in parents(path)):
            return True
        if any(map(self._is_submodule, parents(path))):
            return True
        if obstacle := worktree.obstacle(path):
            return not self._removes(obstacle)
        if found and stat.S_ISDIR(found.st_mode):
            return not all(map(self._removes, self._below(path)))
        return found is not None and self._may_be_only_copy(path)

    def _may_be_only_copy(self, path: str) -> bool:
        """An untracked or ignored file may have no other copy."""
        return path not in self._worktree.index

    def _is_submodule(self, path: str) -> bool:
        version = self.index.get(path, self._worktree.staged(path)).version
        return version is not None and version.mode == GITLINK

    def _removes(self, path: str) -> bool:
        return path in self.files and self.files[path] is None

    def _below(self, folder: str) -> Iterator[str]:
        for entry in list(os.scandir(self._worktree.root / folder)):
            path = f"{folder}/{entry.name}"
            yield from self._below(path) if entry.is_dir(follow_symlinks=False) else (path,)


def regular(*versions: Version | None) -> tuple[list[int], list[str]]:
    """The modes and the ids, if all are regular files: nothing else can be merged."""
    files = [version for version in versions if version and version.mode in (REGULAR, EXECUTABLE)]
    if len(files) < len(versions):
        raise Clash
    return [file.mode for file in files], [file.id for file in files]
