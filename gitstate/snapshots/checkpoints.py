"""Take a checkpoint of a worktree, and later find what has changed since.

A checkpoint waits in a plain folder, because most of it will turn out not to have changed, and
only what has changed is worth storing.
"""

from __future__ import annotations

import os
import stat
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from msgspec.structs import replace

from gitstate.errors import Damaged
from gitstate.objects import Objects
from gitstate.repository import Repository
from gitstate.snapshots.capture import (
    Captured,
    blob_id,
    capture,
    checked_out,
    choose,
    excess,
    measure,
)
from gitstate.snapshots.changesets import Changeset
from gitstate.snapshots.manifest import (
    EXECUTABLE,
    GITLINK,
    REGULAR,
    SYMLINK,
    Item,
    Manifest,
    Staged,
    decode,
    encode,
    is_safe,
    parents,
)
from gitstate.snapshots.worktree import Worktree, listing
from gitstate.status import Version

MANIFEST, CONTENTS = "manifest.json", "contents"
LEAST_BYTES = 4096  # What a small file counts for, so that the size limit bounds their number too.

Copies = Mapping[str, tuple[int, bytes] | None]
"""Files that were read just before they changed: each one's `st_mode` and bytes, or None."""


@dataclass
class Checkpoint:
    manifest: Manifest
    files: dict[str, bytes]
    """The working files, by blob id."""

    @classmethod
    def take(cls, worktree: Worktree, now: datetime, max_bytes: int) -> Checkpoint:
        """Read all that differs from HEAD. What doesn't fit in `max_bytes` is in `left_out`."""
        worktree.narrow(worktree.changes)
        captured = _read(worktree, {*worktree.changes, *worktree.status.untracked}, max_bytes, ())
        return cls(_manifest(captured, now), dict(captured.files))

    def write(self, folder: Path) -> None:
        """The manifest comes last, so a folder without one holds no checkpoint."""
        with (folder / CONTENTS).open("wb") as contents:
            for data in self.files.values():
                contents.writelines((len(data).to_bytes(8), data))
        (folder / MANIFEST).write_bytes(encode(self.manifest))

    @classmethod
    def read(cls, folder: Path, repository: Repository) -> Checkpoint:
        manifest, files = decode((folder / MANIFEST).read_bytes()), {}
        with (folder / CONTENTS).open("rb") as contents:
            most = os.fstat(contents.fileno()).st_size
            while size := contents.read(8):
                data = contents.read(min(int.from_bytes(size), most))
                files[blob_id(repository, data)] = data
        if any(item.file and item.file.id not in files for item in manifest.items):
            raise Damaged("some of its files were not written whole")
        return cls(manifest, files)

    def compare(
        self,
        worktree: Worktree,
        now: datetime,
        max_bytes: int,
        *,
        also: Iterable[str],
        copies: Copies,
        ignored: Collection[str],
    ) -> Changeset:
        """Find the paths that have changed. Those that can't be compared are in `after.left_out`.

        `also` adds paths that status is silent about, such as those committed since. `ignored` is
        what was ignored at the checkpoint, whose earlier content only `copies` can give.
        """
        repository, status = worktree.repository, worktree.status
        known = {item.path: item for item in self.manifest.items}
        paths = {*known, *also, *copies, *worktree.changes, *status.untracked}
        paths = {path.removesuffix("/") for path in paths}
        unseen = {*self.manifest.left_out, *ignored}
        unknown = {
            path
            for path in paths - known.keys()
            if not is_safe(path)
            or any(worktree.look(f"{up}/.git") for up in parents(path))
            or (path not in copies and not unseen.isdisjoint((path, *parents(path))))
        }
        paths -= unknown
        worktree.narrow(paths)
        before = self._earlier(repository, paths, known, copies, 2 * max_bytes)
        captured = _read(worktree, before.keys(), 2 * max_bytes, known)
        after = {item.path: item for item in captured.items}
        changed = {}
        for path, old in sorted(before.items()):
            new = after.get(path)
            if new and path not in known and not copies.get(path):
                old = _with_permissions_of(new, old)
            if new is None or _is_submodule(old, new) or worktree.is_sparse(path):
                unknown.add(path)
            elif _state(old) != _state(new):
                changed[path] = old
        unknown |= (paths - before.keys()) | set(self.manifest.left_out)
        # What a file was is worth keeping even where what it has become is too large.
        outgrown = [old for p, old in before.items() if old.file and p not in after]
        return Changeset(
            replace(self.manifest, items=(*changed.values(), *outgrown), left_out=()),
            replace(
                _manifest(captured, now),
                items=tuple(after[path] for path in changed),
                left_out=tuple(sorted(unknown - changed.keys())),
            ),
            repository,
            {**self.files, **captured.files},
        )

    def _earlier(
        self,
        repository: Repository,
        paths: set[str],
        known: Mapping[str, Item],
        copies: Copies,
        max_bytes: int,
    ) -> dict[str, Item]:
        """Each path as it was, unless that is too large. One that wasn't read was as in HEAD."""
        clean, head, bases = paths - known.keys(), self.manifest.head, {}
        for path, rows in (
            listing(repository, ("ls-tree", "-rz", head), clean) if head else {}
        ).items():
            if path in clean:
                mode, _, id = rows[0].split()
                bases[path] = Version(int(mode, 8), id)
        wanted = {p: v for p, v in bases.items() if v.mode != GITLINK and not copies.get(p)}
        with Objects(repository) as objects:
            sizes = objects.sizes(version.id for version in wanted.values())
        too_large = set(excess({p: sizes[v.id] for p, v in wanted.items()}, max_bytes, lambda _: 0))
        wanted = {path: version for path, version in wanted.items() if path not in too_large}
        contents = checked_out(repository, wanted) if wanted else {}
        items = {path: item for path, item in known.items() if path in paths}
        for path in clean - too_large:
            base, file, permissions = bases.get(path), None, 0o644
            if copy := copies.get(path) or (path in wanted and (wanted[path].mode, contents[path])):
                st_mode, data = copy
                file = Version(_git_mode(st_mode), blob_id(repository, data))
                permissions = st_mode & 0o777
                self.files[file.id] = data
            items[path] = Item(path, base, Staged(base), file, permissions)
        return items


def _read(
    worktree: Worktree, paths: Collection[str], max_bytes: int, first: Collection[str]
) -> Captured:
    """Capture `paths`, absent and unchanged ones too. Those in `first` get room first."""
    _, unfit = choose(worktree, paths.__contains__, ())
    unfit += (p for p in paths if is_safe(p) and worktree.is_unreadable(p))
    unfit += (p for p, change in worktree.changes.items() if change.submodule is not None)
    unfit += (
        p for p in paths if is_safe(p) and not worktree.mode(p) and worktree.look(f"{p}/.git")
    )
    kept = set(filter(is_safe, paths)).difference(unfit)
    sizes = measure(worktree, kept)
    sizes.update({p: LEAST_BYTES - n for p, n in sizes.items() if 0 < n < LEAST_BYTES})
    too_large = excess(sizes, max_bytes, lambda p: p not in first and p not in worktree.changes)
    return capture(worktree, sorted(kept.difference(too_large)), sorted({*unfit, *too_large}))


def _manifest(captured: Captured, now: datetime) -> Manifest:
    return Manifest("", now, now, captured.head, captured.branch, captured.items, captured.left_out)


def _git_mode(st_mode: int) -> int:
    return SYMLINK if stat.S_ISLNK(st_mode) else EXECUTABLE if st_mode & stat.S_IXUSR else REGULAR


def _with_permissions_of(new: Item, old: Item) -> Item:
    """git keeps only whether a file is executable, so the rest is taken not to have changed."""
    if not (old.file and new.file) or SYMLINK in (old.file.mode, new.file.mode):
        return old
    bits = new.permissions
    if old.file.mode != new.file.mode:
        bits = bits | (bits & 0o444) >> 2 if old.file.mode == EXECUTABLE else bits & ~0o111
    return replace(old, permissions=bits)


def _is_submodule(*items: Item) -> bool:
    return any(v.mode == GITLINK for item in items for v in item.staged.stages().values())


def _state(item: Item) -> tuple[object, ...]:
    is_regular = item.file and item.file.mode != SYMLINK
    return item.file, item.staged, is_regular and item.permissions
