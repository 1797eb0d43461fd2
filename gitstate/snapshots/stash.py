"""Reading an entry of git's stash as the uncommitted work that it was made from."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from gitstate.objects import Objects
from gitstate.repository import Repository
from gitstate.snapshots.capture import Captured, blob_id, excess
from gitstate.snapshots.manifest import GITLINK, SYMLINK, Item, Staged, is_safe
from gitstate.status import Version

Sides = dict[str, tuple[Version | None, Version | None]]


def capture_stash(repository: Repository, entry: str, max_bytes: int) -> Captured:
    """What doesn't fit in `max_bytes` is in `left_out`."""
    with Objects(repository) as objects:
        head, index, *untracked = objects.commit(entry).parents
        staged, edited = (
            _differences(repository, head, index),
            _differences(repository, head, entry),
        )
        bases = {path: base for path, (base, _) in (staged | edited).items()}
        in_index = bases | {path: version for path, (_, version) in staged.items()}
        on_disk = bases | {path: version for path, (_, version) in edited.items()}
        for commit in untracked:
            for path, (_, version) in _differences(repository, "--root", commit).items():
                on_disk[path] = version
        on_disk = {p: v if v and v.mode != GITLINK else None for p, v in on_disk.items()}
        ids = {p: {v.id for v in (on_disk[p], in_index.get(p)) if v} for p in on_disk}
        blob_sizes = objects.sizes(set().union(*ids.values()))
        sizes = {path: sum(blob_sizes[id] for id in ids[path]) for path in filter(is_safe, ids)}
        kept = sorted(sizes.keys() - excess(sizes, max_bytes, lambda _: 0))
    contents = _checked_out(repository, {p: v for p in kept if (v := on_disk[p])})
    items, files = [], {}
    for path in kept:
        if file := on_disk[path]:
            file = Version(file.mode, blob_id(repository, contents[path]))
            files[file.id] = contents[path]
        permissions = file.mode & 0o777 if file else 0
        items.append(Item(path, bases.get(path), Staged(in_index.get(path)), file, permissions))
    return Captured(repository, head, None, tuple(items), files, tuple(sorted(ids.keys() - kept)))


def _differences(repository: Repository, *trees: str) -> Sides:
    said = repository.git("diff-tree", "-r", "-z", "--no-renames", "--no-commit-id", *trees)
    fields, found = os.fsdecode(said).split("\0"), {}
    for row, path in zip(fields[:-1:2], fields[1::2], strict=True):
        old_mode, new_mode, old, new, _ = row.removeprefix(":").split()
        found[path] = Version.of(old_mode, old), Version.of(new_mode, new)
    return found


def _checked_out(repository: Repository, versions: Mapping[str, Version]) -> dict[str, bytes]:
    """The stash holds files as git stores them, so git has to apply its filters and line ends."""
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
