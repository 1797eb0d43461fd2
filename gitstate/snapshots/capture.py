"""Read the uncommitted work in a worktree, or in an entry of its stash."""

from __future__ import annotations

import hashlib
import os
import tempfile
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from gitstate.errors import Damaged, TooLarge
from gitstate.objects import Objects
from gitstate.repository import Repository
from gitstate.snapshots.manifest import (
    GITLINK,
    SYMLINK,
    Commits,
    Item,
    Staged,
    is_safe,
    staged_blobs,
)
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
    commits: Commits | None = None
    pack: bytes = b""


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
    if captured.pack:
        target.add_blob(captured.pack)
    with Objects(captured.repository) as source:
        for id in {id for item in captured.items for id in item.blobs()}:
            target.add_blob(captured.files[id] if id in captured.files else source.blob(id))


Sides = dict[str, tuple[Version | None, Version | None]]


def capture_stash(repository: Repository, entry: str, max_bytes: int) -> Captured:
    """What doesn't fit in `max_bytes` is in `left_out`."""
    with Objects(repository) as objects:
        head, index, *untracked = objects.commit(entry).parents
        staged, edited = (
            differences(repository, head, index),
            differences(repository, head, entry),
        )
        bases = {path: base for path, (base, _) in (staged | edited).items()}
        in_index = bases | {path: version for path, (_, version) in staged.items()}
        on_disk = bases | {path: version for path, (_, version) in edited.items()}
        for commit in untracked:
            for path, (_, version) in differences(repository, "--root", commit).items():
                on_disk[path] = version
        on_disk = {p: v if v and v.mode != GITLINK else None for p, v in on_disk.items()}
        ids = {p: {v.id for v in (on_disk[p], in_index.get(p)) if v} for p in on_disk}
        blob_sizes = objects.sizes(set().union(*ids.values()))
        sizes = {path: sum(blob_sizes[id] for id in ids[path]) for path in filter(is_safe, ids)}
        kept = sorted(sizes.keys() - excess(sizes, max_bytes, lambda _: 0))
    contents = checked_out(repository, {p: v for p in kept if (v := on_disk[p])})
    items, files = [], {}
    for path in kept:
        if file := on_disk[path]:
            file = Version(file.mode, blob_id(repository, contents[path]))
            files[file.id] = contents[path]
        permissions = file.mode & 0o777 if file else 0
        items.append(Item(path, bases.get(path), Staged(in_index.get(path)), file, permissions))
    return Captured(repository, head, None, tuple(items), files, tuple(sorted(ids.keys() - kept)))


def differences(repository: Repository, *trees: str) -> Sides:
    said = repository.git("diff-tree", "-r", "-z", "--no-renames", "--no-commit-id", *trees)
    fields, found = os.fsdecode(said).split("\0"), {}
    for row, path in zip(fields[:-1:2], fields[1::2], strict=True):
        old_mode, new_mode, old, new, _ = row.removeprefix(":").split()
        found[path] = Version.of(old_mode, old), Version.of(new_mode, new)
    return found


def checked_out(repository: Repository, versions: Mapping[str, Version]) -> dict[str, bytes]:
    """The files as a checkout would write them, with git's filters and line ends applied."""
    rows = "".join(f"{mode:o} {id} 0\t{path}\0" for path, (mode, id) in versions.items())
    with tempfile.TemporaryDirectory(dir=repository.git_dir) as folder:
        apart = replace(repository, env={**repository.env, "GIT_INDEX_FILE": f"{folder}/index"})
        plainly = ("-c", f"core.hooksPath={os.devnull}", "-c", "core.splitIndex=false")
        apart.git(*plainly, "update-index", "-z", "--index-info", stdin=os.fsencode(rows))
        apart.git(
            *plainly, "-c", "core.symlinks=true", "checkout-index", "-a", f"--prefix={folder}/_/"
        )
        return {
            path: os.fsencode(os.readlink(file)) if mode == SYMLINK else file.read_bytes()
            for path, (mode, _) in versions.items()
            for file in [Path(folder, "_", path)]
        }
