"""Choosing what a snapshot holds, and reading it."""

from __future__ import annotations

import hashlib
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass

from gitstate.errors import Damaged, TooLarge
from gitstate.objects import Objects
from gitstate.repository import Repository
from gitstate.snapshots.manifest import GITLINK, Item, is_safe, staged_blobs
from gitstate.snapshots.worktree import Worktree
from gitstate.status import Version

LARGEST_NAMED = 5


@dataclass(frozen=True, slots=True)
class Captured:
    """Work that has been read, and is ready to be stored."""

    repository: Repository
    """It has the blobs that the items name, other than those in `files`."""
    head: str | None
    branch: str | None
    items: tuple[Item, ...]
    files: Mapping[str, bytes]
    """The working files, by blob id."""
    left_out: tuple[str, ...] = ()


class Oversized(TooLarge):
    """The rest would fit without the paths in `excess`, which has the largest first."""

    def __init__(self, sizes: Counter[str], max_bytes: int, excess: Iterable[str]) -> None:
        largest = ", ".join(f"{p!r} ({size:,})" for p, size in sizes.most_common(LARGEST_NAMED))
        super().__init__(
            f"the changes take {sizes.total():,} bytes, past the limit of {max_bytes:,}; "
            f"the largest are {largest}"
        )
        self.excess = tuple(excess)


def choose(
    worktree: Worktree, wanted: Callable[[str], bool], also: Iterable[str]
) -> tuple[list[str], list[str]]:
    """The paths to save, and those with work that a snapshot can't hold."""
    paths = set(filter(wanted, {*worktree.changes, *worktree.status.untracked}))
    also = set(also)
    for path in also:
        if not is_safe(path):
            raise ValueError(f"{path!r} is not a path from the top of the worktree")
    no_files = {path for path in also if not worktree.mode(path)}
    paths |= {p for p in also - no_files if p not in worktree.index or worktree.is_hidden(p)}
    # A nested repository is among the unsafe paths, because its name ends in a slash.
    left_out = {path for path in paths if not is_safe(path) or worktree.is_unreadable(path)}
    paths -= left_out
    for path in paths & worktree.changes.keys():
        change = worktree.changes[path]
        if change.submodule is not None and change.code[1] != " " and not worktree.mode(path):
            left_out.add(path)
            if change.code[0] == " ":
                paths.remove(path)
    left_out |= no_files - paths
    left_out |= worktree.edited_unseen(p for p in worktree.hidden if p not in paths and wanted(p))
    return sorted(paths), sorted(path.removesuffix("/") for path in left_out)


def measure(worktree: Worktree, paths: Collection[str]) -> Counter[str]:
    """The bytes that each path would take, as the file system and git report them."""
    blobs = {
        path: staged_blobs(worktree.committed(path), worktree.staged(path))
        for path in worktree.changes.keys() & paths
    }
    ids = "".join(f"{id}\n" for id in set().union(*blobs.values()))
    rows = ids and worktree.repository.git("cat-file", "--batch-check", stdin=ids.encode()).decode()
    blob_sizes = {row[0]: row[-1] for row in map(str.split, rows.splitlines())}
    sizes: Counter[str] = Counter()
    for path in paths:
        if any(blob_sizes[id] == "missing" for id in blobs.get(path, ())):
            raise Damaged(f"what is staged for {path!r} is missing from the repository")
        staged = sum(int(blob_sizes[id]) for id in blobs.get(path, ()))
        on_disk = found.st_size if worktree.mode(path) and (found := worktree.look(path)) else 0
        alike = path in worktree.changes and worktree.changes[path].code[1] == " "
        sizes[path] = max(staged, on_disk) if alike else staged + on_disk
    return sizes


def excess(sizes: Mapping[str, int], room: int, rank: Callable[[str], int]) -> list[str]:
    """What doesn't fit, largest first. The lowest rank gets room first, and in it small files."""
    left = []
    for path in sorted(sizes, key=lambda path: (rank(path), sizes[path])):
        if sizes[path] <= room:
            room -= sizes[path]
        else:
            left.append(path)
    return sorted(left, key=lambda path: -sizes[path])


def capture(worktree: Worktree, paths: Iterable[str], left_out: Iterable[str]) -> Captured:
    repository, status, files, items = worktree.repository, worktree.status, {}, []
    for path in paths:
        staged = worktree.staged(path)
        file, permissions = None, 0o644
        if (mode := worktree.mode(path)) and (found := worktree.look(path)):
            try:
                data = worktree.read(path)
            except FileNotFoundError:  # A build or an editor has just removed it.
                continue
            file, permissions = Version(mode, blob_id(repository, data)), found.st_mode & 0o777
            files[file.id] = data
        elif worktree.is_sparse(path) and staged.version and staged.version.mode != GITLINK:
            file = staged.version
        hidden = worktree.is_hidden(path) and not worktree.is_sparse(path)
        items.append(Item(path, worktree.committed(path), staged, file, permissions, hidden))
    return Captured(repository, status.head, status.branch, tuple(items), files, tuple(left_out))


def blob_id(repository: Repository, data: bytes) -> str:
    digest = hashlib.new(repository.object_format, b"blob %d\0" % len(data))
    digest.update(data)
    return digest.hexdigest()


def copy_blobs(captured: Captured, target: Objects) -> None:
    with Objects(captured.repository) as source:
        for id in {id for item in captured.items for id in item.blobs()}:
            target.add_blob(captured.files[id] if id in captured.files else source.blob(id))
