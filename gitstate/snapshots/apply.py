"""Carry out the plan of a restore: all of it, or none."""

from __future__ import annotations

import errno
import os
import shutil
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import cache
from pathlib import Path

from gitstate.disk import sync_folders
from gitstate.errors import GitStateError, Locked
from gitstate.objects import Objects
from gitstate.repository import Repository
from gitstate.snapshots.manifest import GITLINK, SYMLINK, Item, Staged, parents
from gitstate.snapshots.plan import File, Merger, Plan, RestoreConflict, Restored
from gitstate.snapshots.restore_lock import STAGING, announce, aside, index_locked, restoring
from gitstate.snapshots.worktree import Worktree

UNWATCHED = (
    *("-c", f"core.hooksPath={os.devnull}", "-c", "core.fsmonitor=false"),
    *("-c", "core.fsync=index"),
)
TRIES = 3


def restore(
    id: str,
    items: Sequence[Item],
    repository: Repository,
    stores: Iterable[Path],
    make_plan: Callable[[Sequence[Item], Worktree, Objects, Merger], Plan] = Plan,
    *,
    dry_run: bool = False,
) -> Restored:
    """Bring `items` into the worktree. Their blobs are in the object folders `stores`."""
    stores = tuple(stores)
    try:
        for _ in range(TRIES):
            with restoring(repository, id) as scratch:
                # The project gets only the blobs that its index will name.
                apart = repository.writing_objects_to(scratch / "objects", *stores)
                index = _mark(_stat(repository.git_dir / "index"))
                worktree, merger = Worktree(repository), Merger(apart, scratch)
                with Objects(apart) as objects:
                    plan = make_plan(items, worktree, objects, merger)
                    if dry_run:
                        return plan.outcome()
                    _store_staged(plan, items, objects, repository)
                merger.keep_receipts()
                if _apply(plan, worktree, scratch, index):
                    return plan.outcome()
    except (OSError, ValueError) as error:
        raise GitStateError(f"nothing was restored: {error}") from error
    raise Locked("nothing was restored, because another git keeps changing the index")


def _store_staged(plan: Plan, items: Sequence[Item], source: Objects, target: Repository) -> None:
    with Objects(target) as objects:
        for item in items:
            for version in plan.index.get(item.path, Staged()).stages().values():
                is_intent = plan.index[item.path].intent_to_add
                if version.mode != GITLINK and version != item.base and not is_intent:
                    objects.add_blob(source.blob(version.id))
        objects.flush()


def _apply(plan: Plan, worktree: Worktree, scratch: Path, index_was: object) -> bool:
    """Write everything out of git's sight, then rename. False if the index has changed since."""
    repository = worktree.repository
    index = _new_index(repository, plan.index, scratch) if plan.index else None
    names = _temporary_names(worktree, plan.files, scratch)
    announce(scratch, names)
    for folder in {name.parent for name in names.values()} - {scratch}:
        folder.mkdir(mode=0o700)
        (folder / ".gitignore").write_text("*\n")
    for path, file in plan.files.items():
        if file:
            write(names[path], file)
    # git is locked out only for the renames, so a kill is unlikely to leave its lock behind.
    with index_locked(repository):
        if _mark(_stat(repository.git_dir / "index")) != index_was:
            return False
        worktree.look_again()
        if edited := [p for p in plan.files if _mark(worktree.look(p)) != _mark(plan.seen[p])]:
            raise RestoreConflict(edited)
        _put_in_place(plan, worktree, names, index)
    worktree.look_again()
    emptied = {up for path, file in plan.files.items() if not file for up in parents(path)}
    for up in sorted(emptied, reverse=True):
        with suppress(OSError):
            if worktree.look(up):
                (worktree.root / up).rmdir()
    folders = {worktree.root / up for path in plan.files for up in parents(path)}
    sync_folders({worktree.root, repository.git_dir, *folders})
    return True


def _put_in_place(
    plan: Plan, worktree: Worktree, names: Mapping[str, Path], index: Path | None
) -> None:
    """A failure undoes each step taken."""
    root = worktree.root
    with ExitStack() as undo:

        def move(source: Path, target: Path) -> None:
            source.rename(target)
            undo.callback(target.rename, source)

        def make_folders(paths: list[str]) -> None:
            for path in paths:
                if not worktree.look(path):
                    (root / path).mkdir()
                    undo.callback((root / path).rmdir)
                    worktree.look_again()

        # In this order, a folder that gives way to a file takes its contents with it.
        for path in sorted(plan.files):
            if worktree.look(path):
                move(root / path, aside(names[path]))
                worktree.look_again()
        for path, file in plan.files.items():
            if file:
                make_folders(parents(path))
                move(names[path], root / path)
        worktree.look_again()
        for path, staged in plan.index.items():
            # To git, a submodule without even an empty folder has been deleted.
            if staged.version and staged.version.mode == GITLINK and not worktree.obstacle(path):
                make_folders([*parents(path), path])
        if index:
            index.rename(worktree.repository.git_dir / "index")
        undo.pop_all()


def _stat(path: Path) -> os.stat_result | None:
    return path.stat() if path.exists() else None


def _mark(found: os.stat_result | None) -> tuple[int, ...] | None:
    """Enough to notice that a file was saved while we were planning."""
    return found and (found.st_ino, found.st_mode, found.st_size, found.st_mtime_ns)


def _temporary_names(worktree: Worktree, paths: Iterable[str], scratch: Path) -> dict[str, Path]:
    """Each is on the same file system as its path, so that it can be renamed to it."""

    @cache
    def staging(folder: Path) -> Path:
        if _can_rename(scratch, folder):
            return scratch
        if folder != worktree.root and _can_rename(folder.parent, folder):
            return staging(folder.parent)
        return folder / STAGING

    names = {}
    for number, path in enumerate(paths):
        there = [up for up in parents(path) if worktree.look(up) and up != worktree.obstacle(path)]
        names[path] = staging(worktree.root.joinpath(*there[-1:])) / str(number)
    return names


def _can_rename(source: Path, target: Path) -> bool:
    """Two mounts of one device are apart too, which Linux says before it looks for the file."""
    try:
        os.rename(source / f"{STAGING}-none", target / f"{STAGING}-none")
    except OSError as error:
        return error.errno != errno.EXDEV and source.stat().st_dev == target.stat().st_dev
    return True


def write_out(items: Iterable[Item], blob: Callable[[str], bytes], folder: Path) -> tuple[str, ...]:
    """Write the working files into a new or empty folder, and return their paths."""
    if folder.is_dir() and any(folder.iterdir()):
        raise FileExistsError(errno.ENOTEMPTY, os.strerror(errno.ENOTEMPTY), str(folder))
    folder.mkdir(parents=True, exist_ok=True)
    written = []
    for item in items:
        if item.file:
            (folder / item.path).parent.mkdir(parents=True, exist_ok=True)
            write(folder / item.path, File(item.file.mode, item.permissions, blob(item.file.id)))
            written.append(item.path)
    return tuple(written)


def write(path: Path, file: File) -> None:
    if file.mode == SYMLINK:
        path.symlink_to(os.fsdecode(file.data))
        return
    with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as stream:
        stream.write(file.data)
        stream.flush()
        os.fchmod(stream.fileno(), file.permissions)
        os.fsync(stream.fileno())


def _new_index(repository: Repository, changes: Mapping[str, Staged], scratch: Path) -> Path:
    index = scratch / "index"
    with suppress(FileNotFoundError):
        # The date must come along: git uses it to tell which entries it can't trust.
        shutil.copy2(repository.git_dir / "index", index)
    env = {**repository.env, "GIT_INDEX_FILE": str(index)}
    nothing = "0" * (64 if repository.object_format == "sha256" else 40)
    rows = [f"0 {nothing} 0\t{path}\0" for path in changes] + [
        f"{mode:o} {id} {stage}\t{path}\0"
        for path, staged in changes.items()
        for stage, (mode, id) in staged.stages().items()
        if not staged.intent_to_add
    ]
    replace(repository, env=env).git(
        *UNWATCHED, "update-index", "-z", "--index-info", stdin=os.fsencode("".join(rows))
    )
    intents = {p: s.version.mode for p, s in changes.items() if s.intent_to_add and s.version}
    if intents:
        # Only `git add` records an intent, and only for a file, so we show it stand-ins.
        stand_ins = scratch / "worktree"
        for path, mode in intents.items():
            (stand_ins / path).parent.mkdir(parents=True, exist_ok=True)
            write(stand_ins / path, File(mode, mode & 0o777 | 0o600, b"-"))
        env |= {"GIT_DIR": str(repository.git_dir), "GIT_WORK_TREE": str(stand_ins)}
        replace(repository, worktree=stand_ins, env=env).git(
            *(*UNWATCHED, "--literal-pathspecs", "add", "--intent-to-add", "--force", "--sparse"),
            *("--pathspec-from-file=-", "--pathspec-file-nul"),
            stdin=os.fsencode("\0".join(intents)),
        )
    return index
