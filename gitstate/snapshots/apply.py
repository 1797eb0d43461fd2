"""Carrying out a plan: all of it, or none."""

from __future__ import annotations

import os
import secrets
import shutil
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path

from gitstate.repository import Repository
from gitstate.snapshots.guard import announce, aside, remove
from gitstate.snapshots.manifest import GITLINK, SYMLINK, Staged, parents
from gitstate.snapshots.plan import File, Plan, RestoreConflict
from gitstate.snapshots.worktree import Worktree

TEMPORARY = ".gitstate-"
UNWATCHED = ("-c", f"core.hooksPath={os.devnull}", "-c", "core.fsmonitor=false")


def apply(plan: Plan, worktree: Worktree, scratch: Path) -> None:
    """Write everything under temporary names, then rename. A failure undoes each step taken."""
    root, repository = worktree.root, worktree.repository
    index = _new_index(repository, plan.index, scratch) if plan.index else None
    names = {path: _temporary_name(worktree, path) for path in plan.files}
    announce(scratch, root, names)
    with ExitStack() as undo:

        def move(source: Path, target: Path) -> None:
            source.rename(target)
            undo.callback(target.rename, source)

        def make_folders(paths: list[str]) -> None:
            for path in paths:
                if not worktree.look(path):
                    (root / path).mkdir()
                    undo.callback((root / path).rmdir)

        new = {}
        for path, file in plan.files.items():
            if file:
                new[path] = names[path]
                undo.callback(new[path].unlink, missing_ok=True)
                write(new[path], file)
        if edited := [p for p in plan.files if _mark(worktree.look(p)) != _mark(plan.seen[p])]:
            raise RestoreConflict(edited)
        # In this order, a folder that gives way to a file takes its contents with it.
        for path in sorted(plan.files):
            if worktree.look(path):
                move(root / path, aside(names[path]))
        for path, temporary in new.items():
            make_folders(parents(path))
            move(temporary, root / path)
        for path, staged in plan.index.items():
            # To git, a submodule without even an empty folder has been deleted.
            if staged.version and staged.version.mode == GITLINK and not worktree.obstacle(path):
                make_folders([*parents(path), path])
        if index:
            index.rename(repository.git_dir / "index")
        undo.pop_all()
    _tidy(worktree, names, removed=plan.files.keys() - new.keys())


def _mark(found: os.stat_result | None) -> tuple[int, ...] | None:
    """Enough to notice that an editor saved a file while we were planning."""
    return found and (found.st_ino, found.st_mode, found.st_size, found.st_mtime_ns)


def _temporary_name(worktree: Worktree, path: str) -> Path:
    """A name in the nearest folder that exists, so that no rename crosses file systems."""
    folders = [up for up in parents(path) if worktree.look(up) and up != worktree.obstacle(path)]
    return worktree.root.joinpath(*folders[-1:], TEMPORARY + secrets.token_hex(8))


def write(path: Path, file: File) -> None:
    if file.mode == SYMLINK:
        path.symlink_to(os.fsdecode(file.data))
    else:
        path.touch(0o600, exist_ok=False)
        path.write_bytes(file.data)
        path.chmod(file.permissions)


def _tidy(worktree: Worktree, names: Mapping[str, Path], removed: set[str]) -> None:
    for name in names.values():
        remove(aside(name))
    for folder in sorted({up for path in removed for up in parents(path)}, reverse=True):
        with suppress(OSError):
            if worktree.look(folder):
                (worktree.root / folder).rmdir()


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
