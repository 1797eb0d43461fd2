"""Choosing what a snapshot holds, and reading it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable

from gitstate.errors import Damaged, TooLarge
from gitstate.objects import Objects
from gitstate.snapshots.manifest import GITLINK, Item, is_safe, staged_blobs
from gitstate.snapshots.worktree import Worktree
from gitstate.status import Version

LARGEST_NAMED = 5


class Oversized(TooLarge):
    """The rest would fit without the paths in `excess`, which has the largest first."""

    def __init__(self, message: str, excess: Iterable[str]) -> None:
        super().__init__(message)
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
    hidden = [p for p in worktree.index if worktree.is_hidden(p) and p not in paths and wanted(p)]
    left_out |= _edited(worktree, hidden)
    return sorted(paths), sorted(path.removesuffix("/") for path in left_out)


def _edited(worktree: Worktree, hidden: list[str]) -> set[str]:
    """Status is silent about these files, so we compare them ourselves."""
    files = [path for path in hidden if worktree.mode(path) and not worktree.is_unreadable(path)]
    cleaned = worktree.cleaned(files)
    return {
        path
        for path in files
        if (staged := worktree.staged(path).version) != cleaned.get(path)
        and staged != worktree.raw(path)
    }


def check_size(worktree: Worktree, paths: list[str], max_bytes: int) -> None:
    """Judge by the sizes that the file system and git report, without reading any file."""
    blobs = {path: staged_blobs(worktree.committed(path), worktree.staged(path)) for path in paths}
    ids = "".join(f"{id}\n" for id in set().union(*blobs.values()))
    rows = worktree.repository.git("cat-file", "--batch-check", stdin=ids.encode())
    blob_sizes = {row[0]: row[-1] for row in map(str.split, rows.decode().splitlines())}
    sizes: Counter[str] = Counter()
    for path in paths:
        if any(blob_sizes[id] == "missing" for id in blobs[path]):
            raise Damaged(f"what is staged for {path!r} is missing from the repository")
        staged = sum(int(blob_sizes[id]) for id in blobs[path])
        on_disk = found.st_size if worktree.mode(path) and (found := worktree.look(path)) else 0
        alike = path in worktree.changes and worktree.changes[path].code[1] == " "
        sizes[path] = max(staged, on_disk) if alike else staged + on_disk
    if sizes.total() > max_bytes:
        largest = ", ".join(f"{p!r} ({size:,})" for p, size in sizes.most_common(LARGEST_NAMED))
        raise Oversized(
            f"the changes take {sizes.total():,} bytes, past the limit of {max_bytes:,}; "
            f"the largest are {largest}",
            _excess(worktree, sizes, max_bytes),
        )


def _excess(worktree: Worktree, sizes: Counter[str], room: int) -> list[str]:
    """Small files get room first, and ignored ones only what the others leave."""
    work = {*worktree.changes, *worktree.status.untracked}
    excess = []
    for path in sorted(sizes, key=lambda path: (path not in work, sizes[path])):
        if sizes[path] <= room:
            room -= sizes[path]
        else:
            excess.append(path)
    return sorted(excess, key=lambda path: -sizes[path])


def capture(worktree: Worktree, objects: Objects, path: str) -> Item:
    """Describe `path`, and add its working file to `objects`."""
    staged = worktree.staged(path)
    file, permissions = None, 0o644
    if (mode := worktree.mode(path)) and (found := worktree.look(path)):
        file = Version(mode, objects.add_blob(worktree.read(path)))
        permissions = found.st_mode & 0o777
    elif worktree.is_sparse(path) and staged.version and staged.version.mode != GITLINK:
        file = staged.version
    return Item(path, worktree.committed(path), staged, file, permissions)
